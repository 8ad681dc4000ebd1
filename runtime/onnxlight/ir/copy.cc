#include "onnxlight/ir/copy.h"

#include "onnxlight/ir/opset_change.h"
#include "onnxlight/ir/subgraph_attributes.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

class Copier {
 public:
  explicit Copier(ValueMap& values, OtherOpset other_opset = OtherOpset::kRefuseChanges)
      : values_(values), other_opset_(other_opset) {}

  // `prefix` is null within a subgraph, whose values keep their names.
  std::vector<Node*> CopyNodes(const std::vector<Node*>& nodes, Graph& target, Node* position,
                               const std::string_view* prefix) {
    if (position != nullptr) target.RequireOwn(position);
    std::vector<Node*> copies;
    copies.reserve(nodes.size());
    try {
      for (const Node* node : nodes) {
        node->RequireLive();
        if (other_opset_ == OtherOpset::kRefuseChanges) RequireSameMeaning(*node, target);
        copies.push_back(target.NewNode(std::make_unique<NodeProto>(node->details()), position));
        copies.back()->outputs_.resize(node->outputs_.size());
      }
      // Outputs first, since the nodes may be in any order. Those that need another name come
      // last, so that it cannot be one that a later output would have kept.
      for (const bool renames : {false, true}) {
        for (size_t i = 0; i < nodes.size(); ++i) {
          CopyOutputs(*nodes[i], *copies[i], prefix, renames);
        }
      }
      for (size_t i = 0; i < nodes.size(); ++i) CopyArguments(*nodes[i], *copies[i]);
    } catch (...) {
      for (Node* copy : copies) target.Discard(copy);
      throw;
    }
    return copies;
  }

  void CopySubgraphs(Node& owner, Attribute& attribute) {
    const std::vector<Graph*> sources = std::exchange(attribute.graphs_, {});
    for (const Graph* source : sources) {
      attribute.graphs_.push_back(&owner.graph_->NewSubgraph(owner));
      CopyGraph(*source, *attribute.graphs_.back());
    }
  }

  Value* Mapped(Value* value) const {
    const auto found = values_.find(value);
    return found != values_.end() ? found->second : value;
  }

  Value* CopyValue(const Value& source, Graph& target, const std::string_view* prefix) {
    Value* copy = target.NewValue(
        prefix != nullptr ? target.FreshName(std::string(*prefix) + source.name_) : source.name_);
    if (source.info_) copy->mutable_info() = *source.info_;
    copy->pinned_ = source.pinned_ && prefix == nullptr;
    return values_[&source] = copy;
  }

  static void CopyTensor(const Value& source, Value& copy) {
    Graph& target = *copy.graph_;
    if (!source.tensor_ && !source.sparse_) return;
    if (target.is_function_body_) {
      if (source.sparse_) wire::Fail({"a function cannot hold ", utils::Quoted(source.name_)});
      return target.MakeInitializer(&copy, *source.tensor_);
    }
    if (source.tensor_) copy.tensor_ = std::make_unique<TensorProto>(*source.tensor_);
    if (source.sparse_) copy.sparse_ = std::make_unique<SparseTensorProto>(*source.sparse_);
    target.ListInitializer(copy);
    target.MarkEdited();
  }

  void CopyOutputs(const Node& source, Node& copy, const std::string_view* prefix, bool renames) {
    for (size_t i = 0; i < source.outputs_.size(); ++i) {
      const Value* output = source.outputs_[i];
      if (output == nullptr || copy.outputs_[i] != nullptr) continue;
      if (renames || prefix == nullptr ||
          !copy.graph_->IsNameTaken(std::string(*prefix) + output->name_)) {
        copy.SetOutput(i, CopyValue(*output, *copy.graph_, prefix));
      }
    }
  }

  void CopyArguments(const Node& source, Node& copy) {
    std::vector<Value*> inputs = source.inputs_;
    for (Value*& input : inputs) input = Mapped(input);
    copy.SetInputs(std::move(inputs));
    copy.op_is_new_ = source.op_is_new_;
    for (const Attribute& attribute : source.attributes_) {
      CopySubgraphs(copy, copy.attributes_.emplace_back(attribute));
    }
  }

  void CopyGraph(const Graph& source, Graph& target) {
    target.details_ = source.details_;
    for (const Value* input : source.inputs_) target.MakeInput(CopyValue(*input, target, nullptr));
    for (Value* value : source.initializers()) {
      CopyTensor(*value, *(value->is_input_ ? Mapped(value) : CopyValue(*value, target, nullptr)));
    }
    CopyNodes({source.nodes().begin(), source.nodes().end()}, target, nullptr, nullptr);
    for (const auto& [value, own] : source.outputs_) {
      if (Mapped(value) == nullptr) {
        wire::Fail({"a subgraph returns ", utils::Quoted(value->name_), ", which is skipped"});
      }
      target.AddOutput(Mapped(value));
      if (own) target.outputs_.back().own = std::make_unique<ValueInfoProto>(*own);
    }
  }

 private:
  static void RequireSameMeaning(const Node& node, const Graph& target) {
    const int64_t opset = target.opset(node.domain());
    const std::string conflict = OpsetConflict(node, opset);
    if (conflict.empty()) return;
    wire::Fail(wire::kUnsupported, {node.Describe(), " cannot be copied from opset ", node.opset(),
                                    " into opset ", opset, ": ", conflict});
  }

  ValueMap& values_;
  OtherOpset other_opset_;
};

void CopySubgraphs(Node& node, Attribute& attribute) {
  ValueMap values;
  Copier(values).CopySubgraphs(node, attribute);
}

std::vector<Node*> CopyNodes(const std::vector<Node*>& nodes, Graph& target, Node* position,
                             ValueMap& values, std::string_view prefix) {
  return CopyNodes(nodes, target, position, values, prefix, OtherOpset::kRefuseChanges);
}

std::vector<Node*> CopyNodes(const std::vector<Node*>& nodes, Graph& target, Node* position,
                             ValueMap& values, std::string_view prefix, OtherOpset other_opset) {
  return Copier(values, other_opset).CopyNodes(nodes, target, position, &prefix);
}

Value* CopyValue(const Value& value, Graph& target, ValueMap& values) {
  if (value.producer() != nullptr || value.is_removed()) {
    wire::Fail({utils::Quoted(value.name()), " is neither an input nor an initializer"});
  }
  const std::string_view no_prefix;
  Value* copy = Copier(values).CopyValue(value, target, &no_prefix);
  if (value.is_input()) target.MakeInput(copy);
  Copier::CopyTensor(value, *copy);
  return copy;
}

void CopyGraph(const Graph& source, Graph& target, ValueMap& values) {
  Copier(values).CopyGraph(source, target);
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir
