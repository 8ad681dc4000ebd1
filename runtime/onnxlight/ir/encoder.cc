#include "onnxlight/ir/encoder.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "onnxlight/ir/names.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

using utils::Quoted;

class Encoder {
 public:
  // If it `consumes`, the model is not really const, and is left without its protos. Otherwise the
  // lists of the main graph only borrow theirs from the model, as copies would take most of the
  // time.
  explicit Encoder(bool consumes) : consumes_(consumes) {}
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder() {
    if (borrower_ == nullptr) return;
    GiveBack(*borrower_->mutable_node());
    GiveBack(*borrower_->mutable_value_info());
    GiveBack(*borrower_->mutable_initializer());
  }

  // Unless the encoder consumes, the result is only to be read, and only while the encoder lives.
  ModelProto& EncodeModel(const Model& model) {
    ModelProto& proto = result_ = model.details();
    for (const Function* function : model.functions()) {
      functions_.emplace(function->domain(), function->name());
    }
    if (!consumes_) borrower_ = proto.mutable_graph();
    EncodeGraph(model.graph(), *proto.mutable_graph());
    for (const Function* function : model.functions()) {
      try {
        EncodeFunction(*function, *proto.add_functions());
      } catch (const std::runtime_error& error) {
        wire::Fail(wire::BlameOf(error), {function->Describe(), ": ", error.what()});
      }
    }
    EncodeMetadata(model.metadata(), proto);
    return proto;
  }

  std::unique_ptr<NodeProto> EncodeNode(const Node& node) {
    Check(node);
    std::unique_ptr<NodeProto> proto = Obtain(node.details_);
    proto->clear_input();
    proto->clear_output();
    for (const Value* value : node.inputs_) proto->add_input(NameOf(value));
    for (const Value* value : node.outputs_) proto->add_output(NameOf(value));
    if (node.whole_) return proto;
    for (const Attribute& attribute : node.attributes_) {
      std::unique_ptr<AttributeProto> encoded = Obtain(attribute.owned_);
      for (size_t i = 0; i < attribute.graphs_.size(); ++i) {
        EncodeGraph(*attribute.graphs_[i],
                    i == 0 && attribute.has_g_ ? *encoded->mutable_g() : *encoded->add_graphs(),
                    proto.get());
      }
      proto->mutable_attribute()->AddAllocated(encoded.release());
    }
    return proto;
  }

 private:
  template <class T>
  using List = utils::RepeatedPtrField<T>;

  static void Check(const Node& node) {
    if (node.op_is_new_ && node.opset() == 0) {
      wire::Fail({node.Describe(), " is of the domain ", Quoted(node.domain()),
                  ", for which no opset is imported"});
    }
    for (const Value* value : node.inputs_) {
      if (value != nullptr && !value->is_defined()) {
        wire::Fail({node.Describe(), " reads ", Quoted(value->name_), ", which nothing defines"});
      }
    }
  }

  // Whether its own proto says what the node is now.
  bool IsCurrent(const Node& node, bool edited) const {
    if (!node.whole_) return false;
    if (edited || node.op_is_new_) Check(node);
    const auto is_named = [&](const Value* value, const std::string& name) {
      return NameOf(value) == name;
    };
    return !edited || (std::ranges::equal(node.inputs_, node.details_->input(), is_named) &&
                       std::ranges::equal(node.outputs_, node.details_->output(), is_named));
  }

  template <class T>
  std::unique_ptr<T> Obtain(const std::unique_ptr<T>& source) const {
    if (consumes_) return std::move(const_cast<std::unique_ptr<T>&>(source));
    return std::make_unique<T>(*source);
  }

  template <class T>
  static void Lend(List<T>& list, T* element) {
    list.Reserve(list.size() + 1);  // Where AddAllocated fails, it deletes the element.
    list.AddAllocated(element);
  }

  template <class T>
  static void GiveBack(List<T>& list) {
    while (!list.empty()) static_cast<void>(list.ReleaseLast());
  }

  // These three append to a list of `graph`.
  template <class T>
  void AddMade(const GraphProto& graph, List<T>& list, std::unique_ptr<T> made) {
    if (&graph != borrower_) return list.AddAllocated(made.release());
    T* element = made.get();
    made_.push_back(std::move(made));
    Lend(list, element);
  }

  template <class T>
  void AddAsItIs(const GraphProto& graph, List<T>& list, const std::unique_ptr<T>& source) {
    &graph == borrower_ ? Lend(list, source.get()) : list.AddAllocated(Obtain(source).release());
  }

  template <class T>
  void AddNamed(const GraphProto& graph, List<T>& list, const std::unique_ptr<T>& source,
                const std::string& name) {
    if (source->name() == name) return AddAsItIs(graph, list, source);
    std::unique_ptr<T> renamed = Obtain(source);
    renamed->set_name(name);
    AddMade(graph, list, std::move(renamed));
  }

  // A field is set only where it changed, which keeps an empty one as present or absent as it was.
  void EncodeMetadata(const ModelMetadata& metadata, ModelProto& proto) const {
    proto.set_ir_version(metadata.ir_version != 0 ? metadata.ir_version : DEFAULT_IR_VERSION);
    if (needs_ir_version_4_ && proto.ir_version() < 4) proto.set_ir_version(4);
    if (proto.producer_name() != metadata.producer_name) {
      proto.set_producer_name(metadata.producer_name);
    }
    if (proto.producer_version() != metadata.producer_version) {
      proto.set_producer_version(metadata.producer_version);
    }
    if (proto.domain() != metadata.domain) proto.set_domain(metadata.domain);
    if (proto.model_version() != metadata.model_version) {
      proto.set_model_version(metadata.model_version);
    }
    if (proto.doc_string() != metadata.doc_string) proto.set_doc_string(metadata.doc_string);
    proto.mutable_opset_import()->MergeFrom(metadata.opset_imports);
    proto.mutable_metadata_props()->MergeFrom(metadata.metadata_props);
  }

  void EncodeFunction(const Function& function, FunctionProto& proto) {
    proto = function.details();
    GraphProto body;
    EncodeGraph(function.body(), body);
    for (const ValueInfoProto& info : body.input()) proto.add_input(info.name());
    for (const ValueInfoProto& info : body.output()) proto.add_output(info.name());
    proto.mutable_node()->Swap(body.mutable_node());
    proto.mutable_value_info()->Swap(body.mutable_value_info());
  }

  // `owner` is the node around a subgraph, as far as it is encoded.
  void EncodeGraph(const Graph& graph, GraphProto& proto, const NodeProto* owner = nullptr) {
    const bool edited = graph.root_->edited_;
    proto = graph.details_;
    if (edited && owner != nullptr) RenameHidingValues(graph, *owner);
    for (const Value* value : graph.inputs_) *proto.add_input() = Declare(*value, nullptr);
    for (const Graph::Declaration& output : graph.outputs_) {
      if (!output.value->is_defined()) {
        wire::Fail({"nothing defines the output ", Quoted(output.value->name_)});
      }
      *proto.add_output() = Declare(*output.value, output.own.get());
    }
    List<NodeProto>& list = *proto.mutable_node();
    list.Reserve(static_cast<int>(graph.node_count_));
    const auto add = [&](const auto& nodes) {
      for (const Node* node : nodes) {
        IsCurrent(*node, edited) ? AddAsItIs(proto, list, node->details_)
                                 : AddMade(proto, list, EncodeNode(*node));
      }
    };
    edited ? add(graph.TopologicalOrder()) : add(graph.nodes());
    EncodeValueInfo(graph, proto);
    // Last, since taking a tensor leaves its value undefined.
    for (const Value* value : graph.initializers()) {
      needs_ir_version_4_ |= edited && !value->is_input_;
      if (value->tensor_) {
        AddNamed(proto, *proto.mutable_initializer(), value->tensor_, NameOf(value));
      } else {
        std::unique_ptr<SparseTensorProto> tensor = Obtain(value->sparse_);
        tensor->mutable_values()->set_name(NameOf(value));
        proto.mutable_sparse_initializer()->AddAllocated(tensor.release());
      }
    }
  }

  ValueInfoProto Declare(const Value& value, const ValueInfoProto* own) const {
    ValueInfoProto info = own != nullptr ? *own : value.info_ ? *value.info_ : ValueInfoProto();
    if (own != nullptr && value.retyped_ && value.type() != nullptr) {
      *info.mutable_type() = *value.type();
    }
    info.set_name(NameOf(&value));
    return info;
  }

  void EncodeValueInfo(const Graph& graph, GraphProto& proto) {
    List<ValueInfoProto>& list = *proto.mutable_value_info();
    const auto add_copy = [&](ValueInfoProto info) {
      AddMade(proto, list, std::make_unique<ValueInfoProto>(std::move(info)));
    };
    std::unordered_set<const Value*> outputs;
    for (const Graph::Declaration& output : graph.outputs_) outputs.insert(output.value);
    const auto add = [&](const Value& value) {
      if (!value.info_ || !value.is_defined()) return;
      const bool in_signature = value.is_input_ || (value.is_output() && outputs.contains(&value));
      if (in_signature && !graph.is_function_body_) return;
      // A later entry for the same value may need its type.
      if (value.retyped_) return add_copy(Declare(value, nullptr));
      AddNamed(proto, list, value.info_, NameOf(&value));
    };
    for (const auto& [value, own] : graph.value_info_) {
      if (value == nullptr) {
        // Unless a value has since taken the name, and so would get a wrong type.
        if (graph.FindValue(own->name()) == nullptr) add_copy(*own);
      } else if (!own) {
        add(*value);
      } else if (value->is_defined()) {
        add_copy(Declare(*value, own.get()));
      }
    }
    for (const Value& value : graph.value_storage_) {
      if (value.pinned_ && !value.is_defined()) {
        wire::Fail({"nothing defines the pinned value ", Quoted(value.name_)});
      }
      if (!value.in_value_info_) add(value);
    }
  }

  // ONNX forbids a subgraph to define a name that it can see, and the name would catch the uses of
  // the outer value. Only positions bind a subgraph to ONNX's operators, so there its names are
  // free to change. Another operator may look for the inputs and outputs by name.
  void RenameHidingValues(const Graph& graph, const NodeProto& owner) {
    const bool keeps_signature = IsForeign(owner);
    std::unordered_set<std::string_view> outer_names;
    if (keeps_signature) outer_names = OuterNamesIn(graph);
    for (const Value& value : graph.value_storage_) {
      if (value.removed_) continue;
      if (graph.parent()->FindValue(value.name_) == nullptr && !new_names_.contains(value.name_)) {
        continue;
      }
      if (keeps_signature && (value.is_input_ || value.is_output())) {
        if (!outer_names.contains(value.name_)) continue;
        wire::Fail({"a subgraph of ", ops::Describe(owner), " reads the outer value ",
                    Quoted(value.name_), ", and has an input or output of that name"});
      }
      if (value.pinned_) {
        wire::Fail({"the pinned value ", Quoted(value.name_), " hides an outer one of that name"});
      }
      std::string name;
      do {
        name = wire::Concat({value.name_, "_inner", ++counter_});
      } while (graph.IsNameTaken(name) || !new_names_.insert(name).second);
      renamed_[&value] = std::move(name);
    }
  }

  bool IsForeign(const NodeProto& node) const {
    return !NormalDomain(node.domain()).empty() &&
           !functions_.contains({node.domain(), node.op_type()});
  }

  // Of the values around a graph that it reads, at any depth.
  std::unordered_set<std::string_view> OuterNamesIn(const Graph& graph) const {
    std::unordered_set<std::string_view> names;
    const auto note = [&](const std::vector<Value*>& values) {
      for (const Value* value : values) {
        if (value != nullptr && value->graph_ != &graph) names.insert(NameOf(value));
      }
    };
    note(graph.outputs());
    for (const Node* node : graph.nodes()) {
      note(node->inputs_);
      note(node->captures());
    }
    return names;
  }

  const std::string& NameOf(const Value* value) const {
    if (value == nullptr) return wire::EmptyString();
    if (renamed_.empty()) return value->name_;
    const auto found = renamed_.find(value);
    return found != renamed_.end() ? found->second : value->name_;
  }

  bool consumes_;
  ModelProto result_;
  GraphProto* borrower_ = nullptr;
  std::vector<std::unique_ptr<Message>> made_;  // What the borrower has that the model has not.
  bool needs_ir_version_4_ = false;             // Before it, every initializer had to be an input.
  std::unordered_map<const Value*, std::string> renamed_;
  std::set<std::string> new_names_;
  std::set<std::pair<std::string_view, std::string_view>> functions_;  // Their domains and names.
  uint64_t counter_ = 0;
};

ModelProto encode_model_proto(const Model& model) { return Encoder(false).EncodeModel(model); }

ModelProto encode_model_proto(Model&& model) {
  const Model taken = std::move(model);
  return std::move(Encoder(true).EncodeModel(taken));
}

std::string encode_model(const Model& model) {
  ModelProto proto = encode_model_proto(model);
  InlineExternalData(proto);
  std::string bytes;
  proto.SerializeToString(&bytes, wire::DefaultSerializeOptions());
  return bytes;
}

bool write_model(const Model& model, const utils::PathRef& path, const SerializeOptions& options,
                 std::string_view external_location) {
  return SaveModel(Encoder(false).EncodeModel(model), path, options, external_location);
}

NodeProto encode_node_proto(const Node& node) {
  return std::move(*Encoder(false).EncodeNode(node));
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir
