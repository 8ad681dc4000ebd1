#include "onnxlight/ir/decoder.h"

#include <algorithm>

#include "onnxlight/ir/names.h"
#include "onnxlight/ir/subgraph_attributes.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ir {
namespace {

using utils::Quoted;

// Empties the field, and returns its elements.
template <class T>
std::vector<std::unique_ptr<T>> Take(utils::RepeatedPtrField<T>& field) {
  std::vector<std::unique_ptr<T>> elements(field.size());
  for (size_t i = elements.size(); i-- > 0;) elements[i].reset(field.ReleaseLast());
  return elements;
}

// Runs `work`, and puts `place()` before the message of its error.
template <class Place, class Work>
auto Within(const Place& place, const Work& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    wire::Fail(wire::BlameOf(error), {place(), ": ", error.what()});
  }
}

}  // namespace

// Takes the protos apart. What it does not know stays in them, and so comes back when encoding.
class Decoder {
 public:
  static Model DecodeModel(ModelProto proto) {
    if (!proto.has_graph()) wire::Fail({"the model has no graph"});
    Model model;
    ModelMetadata& metadata = model.metadata();
    metadata.ir_version = proto.ir_version();
    metadata.opset_imports.Swap(proto.mutable_opset_import());
    metadata.producer_name = proto.producer_name();
    metadata.producer_version = proto.producer_version();
    metadata.domain = proto.domain();
    metadata.model_version = proto.model_version();
    metadata.doc_string = proto.doc_string();
    metadata.metadata_props.Swap(proto.mutable_metadata_props());
    DecodeGraph(std::move(*proto.mutable_graph()), model.graph());
    proto.clear_graph();
    for (const auto& source : Take(*proto.mutable_functions())) {
      model.functions_.push_back(std::unique_ptr<Function>(new Function()));
      Function& function = *model.functions_.back();
      function.details_ = std::move(*source);
      Within([&] { return function.Describe(); }, [&] { DecodeBody(function); });
    }
    for (const TrainingInfoProto& stage : proto.training_info()) PinTrained(stage, model.graph());
    model.details_ = std::move(proto);
    return model;
  }

  static void DecodeSubgraphs(Node& node, Attribute& attribute) {
    AttributeProto& proto = *attribute.proto_;
    if (!proto.has_g() && proto.graphs().empty()) return;
    const auto add = [&](GraphProto& source) {
      Graph& graph = node.graph_->NewSubgraph(node);
      attribute.graphs_.push_back(&graph);
      Within([&] { return Quoted(proto.name()) + " of " + node.Describe(); },
             [&] { DecodeGraph(std::move(source), graph); });
    };
    attribute.has_g_ = proto.has_g();
    if (proto.has_g()) add(*proto.mutable_g());
    for (GraphProto& source : *proto.mutable_graphs()) add(source);
    proto.clear_g();
    proto.clear_graphs();
  }

 private:
  static void DecodeBody(Function& function) {
    FunctionProto& proto = function.details_;
    GraphProto body;
    for (const std::string& name : proto.input()) body.add_input()->set_name(name);
    for (const std::string& name : proto.output()) body.add_output()->set_name(name);
    proto.clear_input();
    proto.clear_output();
    body.mutable_node()->Swap(proto.mutable_node());
    body.mutable_value_info()->Swap(proto.mutable_value_info());
    DecodeGraph(std::move(body), function.body_);
  }

  static void DecodeGraph(GraphProto source, Graph& graph) {
    GraphProto& proto = graph.details_ = std::move(source);
    graph.names_->values.reserve(static_cast<size_t>(proto.node_size()) + proto.input_size() +
                                 proto.initializer_size());
    // A function's inputs and outputs are bare names; its value_info has their types.
    const bool has_signature = !graph.is_function_body_;
    for (auto& info : Take(*proto.mutable_input())) {
      Value* value = graph.NewValue(info->name());
      value->is_input_ = true;
      if (has_signature) value->info_ = std::move(info);
      graph.inputs_.push_back(value);
    }
    for (auto& tensor : Take(*proto.mutable_initializer())) {
      Value& value = DefineInitializer(graph, tensor->name());
      value.tensor_ = std::move(tensor);
    }
    for (auto& tensor : Take(*proto.mutable_sparse_initializer())) {
      Value& value = DefineInitializer(graph, tensor->values().name());
      value.sparse_ = std::move(tensor);
    }
    for (auto& details : Take(*proto.mutable_node())) {
      DefineOutputs(*graph.NewNode(std::move(details), nullptr));
    }
    for (Node* node : graph.nodes()) ConnectInputs(*node);
    for (auto& info : Take(*proto.mutable_output())) {
      Value* value = Resolve(graph, nullptr, info->name());
      if (value == nullptr) wire::Fail({"nothing defines the output ", Quoted(info->name())});
      if (has_signature && value->graph_ == &graph && !value->info_) value->info_.swap(info);
      if (!has_signature) info.reset();
      graph.outputs_.push_back({value, std::move(info)});
      ++value->output_count_;
      value->graph_->names_->output_places[value].push_back({&graph, graph.outputs_.size() - 1});
    }
    DecodeValueInfo(graph);
    for (const TensorAnnotation& annotation : proto.quantization_annotation()) {
      Pin(graph, annotation.tensor_name());
      for (const auto& entry : annotation.quant_parameter_tensor_names()) Pin(graph, entry.value());
    }
    // Only then can it have a cycle, which this refuses.
    if (graph.decoded_out_of_order_) graph.TopologicalOrder();
  }

  static Value& DefineInitializer(Graph& graph, const std::string& name) {
    if (name.empty()) wire::Fail({"initializer ", graph.initializers_.size(), " has no name"});
    Value* value = graph.names_->Find(name);
    if (value == nullptr || value->in_initializers_) value = graph.NewValue(name);
    graph.ListInitializer(*value);
    return *value;
  }

  static void DefineOutputs(Node& node) {
    node.outputs_.reserve(node.details_->output_size());
    for (const std::string& name : node.details_->output()) {
      Value* value = name.empty() ? nullptr : node.graph_->NewValue(name);
      if (value != nullptr) {
        value->producer_ = &node;
        value->output_index_ = static_cast<uint32_t>(node.outputs_.size());
      }
      node.outputs_.push_back(value);
    }
  }

  static void ConnectInputs(Node& node) {
    NodeProto& proto = *node.details_;
    node.inputs_.resize(proto.input_size());
    node.use_positions_.resize(proto.input_size());
    for (int i = 0; i < proto.input_size(); ++i) {
      const std::string& name = proto.input(i);
      if (name.empty()) continue;
      Value* value = Resolve(*node.graph_, &node, name);
      if (value == nullptr) {
        wire::Fail({node.Describe(), " reads ", Quoted(name), ", which nothing defines"});
      }
      node.Connect(i, value);
    }
    node.attributes_.reserve(proto.attribute_size());
    bool has_subgraphs = false;
    for (AttributeProto& attribute : *proto.mutable_attribute()) {
      node.attributes_.push_back(Attribute(&attribute));
      has_subgraphs = has_subgraphs || attribute.has_g() || !attribute.graphs().empty();
    }
    node.whole_ = true;
    if (has_subgraphs) {
      node.TakeApart();
      for (Attribute& attribute : node.attributes_) DecodeSubgraphs(node, attribute);
    }
    PinSharded(proto, *node.graph_);
    if (node.Is("Gradient", "ai.onnx.preview.training")) {
      for (const Attribute& attribute : node.attributes_) PinNamed(attribute.proto(), *node.graph_);
    }
  }

  // The innermost value of that name that is defined before `reader`, or else the innermost at all.
  static Value* Resolve(const Graph& start, const Node* reader, std::string_view name) {
    Value* later = nullptr;
    for (const Graph* graph = &start; graph != nullptr; graph = graph->parent()) {
      if (Value* value = graph->names_->Find(name)) {
        const Node* producer = value->producer_;
        if (producer == nullptr || reader == nullptr || producer->id_ < reader->id_) return value;
        if (later == nullptr) later = value;
      }
      reader = graph->owner_;
    }
    if (later != nullptr) later->graph_->decoded_out_of_order_ = true;
    return later;
  }

  static void DecodeValueInfo(Graph& graph) {
    graph.value_info_.reserve(graph.details_.value_info_size());
    for (auto& info : Take(*graph.details_.mutable_value_info())) {
      Value* value = graph.FindValue(info->name());
      if (value == nullptr) {
        graph.names_->reserved.insert(info->name());
      } else if (value->graph_ == &graph && !value->info_) {
        value->info_.swap(info);
        value->in_value_info_ = true;
      }
      graph.value_info_.push_back({value, std::move(info)});
    }
  }

  static void Pin(Graph& graph, const std::string& name) {
    if (Value* value = graph.FindValue(name)) {
      value->pinned_ = true;
    } else {
      graph.names_->reserved.insert(name);
    }
  }

  // Gradient names values in its attributes.
  static void PinNamed(const AttributeProto& attribute, Graph& graph) {
    Pin(graph, attribute.s());
    for (const std::string& name : attribute.strings()) Pin(graph, name);
  }

  // A template, since a schema from before IR version 11 lacks the field.
  template <class Proto>
  static void PinSharded(const Proto& node, Graph& graph) {
    if constexpr (requires { node.device_configurations(); }) {
      for (const auto& configuration : node.device_configurations()) {
        for (const auto& spec : configuration.sharding_spec()) Pin(graph, spec.tensor_name());
      }
    }
  }

  // Training graphs extend the main graph, and share its names.
  static void PinTrained(const TrainingInfoProto& stage, Graph& main) {
    PinMentioned(stage.initialization(), main);
    PinMentioned(stage.algorithm(), main);
    for (const auto* bindings : {&stage.initialization_binding(), &stage.update_binding()}) {
      for (const StringStringEntryProto& binding : *bindings) {
        Pin(main, binding.key());
        Pin(main, binding.value());
      }
    }
  }

  static void PinMentioned(const GraphProto& graph, Graph& main) {
    for (const ValueInfoProto& info : graph.input()) Pin(main, info.name());
    for (const ValueInfoProto& info : graph.output()) Pin(main, info.name());
    for (const TensorProto& tensor : graph.initializer()) Pin(main, tensor.name());
    for (const NodeProto& node : graph.node()) {
      for (const std::string& name : node.input()) Pin(main, name);
      for (const std::string& name : node.output()) Pin(main, name);
      for (const AttributeProto& attribute : node.attribute()) {
        PinNamed(attribute, main);
        if (attribute.has_g()) PinMentioned(attribute.g(), main);
        for (const GraphProto& inner : attribute.graphs()) PinMentioned(inner, main);
      }
    }
  }
};

void DecodeSubgraphs(Node& node, Attribute& attribute) {
  Decoder::DecodeSubgraphs(node, attribute);
}

Model load_model(const utils::PathRef& path) {
  ParseOptions options;
  options.no_copy = true;
  return load_model(path, options);
}

Model load_model(const utils::PathRef& path, const ParseOptions& options) {
  ModelProto proto = LoadModel(path, options);
  return Within([&] { return utils::Printable(path.str()); },
                [&] { return decode_model(std::move(proto)); });
}

Model decode_model(std::string_view bytes, const ParseOptions& options) {
  ModelProto proto;
  proto.ParseFromString(bytes, options);
  return decode_model(std::move(proto));
}

Model decode_model(ModelProto proto) {
  try {
    return Decoder::DecodeModel(std::move(proto));
  } catch (const std::runtime_error& error) {
    // The graph refuses a bad edit in the same words, but here the fault is the model's.
    wire::Fail(wire::BlameOf(error, wire::kBadModel), {error.what()});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir
