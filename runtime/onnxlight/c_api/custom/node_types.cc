#include "onnxlight/c_api/custom/node_types.h"

#include <algorithm>
#include <list>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/c_api/custom/kernel.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/c_api/type_info.h"
#include "onnxlight/core/registry.h"
#include "onnxlight/passes/passes.h"

struct OrtShapeInferContext {
  const ONNX_LIGHT_NAMESPACE::ir::Node& node;
  std::vector<OrtTensorTypeAndShapeInfo> inputs;
  mutable std::vector<ONNX_LIGHT_NAMESPACE::analysis::Type>
      outputs;  // The API sets them through a const pointer.
  mutable std::list<OrtOpAttr> attributes;
};

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

using analysis::Type;

// An attribute, since a rewrite may drop the other fields of a node.
constexpr char kPlaceAttribute[] = "onnxlight.custom_node";

size_t ShapeInferContext_GetInputCount(const OrtShapeInferContext& context) {
  return context.inputs.size();
}

// The result is the context's.
OrtTensorTypeAndShapeInfo* ShapeInferContext_GetInputTypeShape(const OrtShapeInferContext& context,
                                                               size_t index) {
  if (index >= context.inputs.size()) RefuseArgument({"the node has no input ", index});
  return const_cast<OrtTensorTypeAndShapeInfo*>(&context.inputs[index]);
}

const OrtOpAttr* ShapeInferContext_GetAttribute(const OrtShapeInferContext& context,
                                                std::string_view name) {
  const ir::Attribute* attribute = context.node.attribute(name);
  if (attribute == nullptr) RefuseArgument({"the node has no attribute ", utils::Quoted(name)});
  return &context.attributes.emplace_back(OrtOpAttr{attribute->proto()});
}

void ShapeInferContext_SetOutputTypeShape(const OrtShapeInferContext& context, size_t index,
                                          const OrtTensorTypeAndShapeInfo& info) {
  if (index >= context.outputs.size()) RefuseArgument({"the node has no output ", index});
  analysis::Sizes sizes(info.sizes.size());
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (axis < info.names.size() && !info.names[axis].empty()) {
      sizes[axis] = analysis::SizeOfDimParam(info.names[axis]);
    } else if (info.sizes[axis] >= 0) {
      sizes[axis] = info.sizes[axis];
    }
  }
  context.outputs[index] = Type::Tensor(FromApiType(info.type), std::move(sizes));
}

// What the operator's own function says. It is not asked where it would take an unknown rank for 0.
std::vector<Type> AskForShapes(const CustomOperator& custom, const ir::Node& node,
                               const NodeTypes& types) {
  OrtShapeInferContext context = {node, {}, std::vector<Type>(node.outputs().size()), {}};
  bool knows_ranks = true;
  for (size_t index = 0; index < types.inputs.size(); ++index) {
    context.inputs.push_back(TypeInfoOf(types.inputs[index]).tensor);
    if (node.input(index) != nullptr && !context.inputs.back().has_shape) knows_ranks = false;
  }
  // onnxruntime never looks at the status, and its C++ wrapper returns one that it has freed.
  if (custom.infers_shapes && knows_ranks) custom.op->InferOutputShapeFn(custom.op, &context);
  return std::move(context.outputs);
}

class CustomNodeInference {
 public:
  CustomNodeInference(ir::Model& model, const OverloadsByKey& operators)
      : model_(model),
        operators_(operators),
        shapes_(model, analysis::InferenceOptions::LikeOnnx()) {}

  std::vector<NodeTypes> Run() && {
    InferGraph(model_.graph());
    return std::move(result_);
  }

 private:
  // The first pass knew nothing of the custom nodes, so each node is inferred again, in order.
  void InferGraph(ir::Graph& graph) {
    for (ir::Node* node : graph.nodes()) {
      shapes_.Update(*node);
      bool has_subgraphs = false;
      for (const ir::Attribute& attribute : node->attributes()) {
        for (ir::Graph* subgraph : attribute.graphs()) {
          InferGraph(*subgraph);
          has_subgraphs = true;
        }
      }
      if (has_subgraphs) shapes_.Update(*node);
      const auto found = operators_.find(core::runtime::KernelKey(node->domain(), node->op_type()));
      if (found != operators_.end()) InferCustomNode(*node, found->second);
    }
  }

  void InferCustomNode(ir::Node& node, const Overloads& overloads) {
    NodeTypes types;
    for (const ir::Value* input : node.inputs()) types.inputs.push_back(shapes_[input].ToProto());
    const ElementTypes given = ElementTypesOf(types.inputs);
    std::vector<const CustomOperator*> fitting;
    for (const CustomOperator& custom : overloads) {
      if (custom.Serves(node.opset()) && custom.inputs.Accepts(given)) fitting.push_back(&custom);
    }
    const bool is_decided =
        fitting.size() == 1 ||
        (!fitting.empty() && std::ranges::count(given, tensors::kUndefined) == 0);
    if (is_decided) DeclareOutputs(node, *fitting[0], types);
    shapes_.Update(node);
    for (const ir::Value* output : node.outputs())
      types.outputs.push_back(shapes_[output].ToProto());

    node.SetAttribute({kPlaceAttribute, result_.size()});
    result_.push_back(std::move(types));
  }

  void DeclareOutputs(ir::Node& node, const CustomOperator& custom, const NodeTypes& types) {
    std::vector<Type> outputs = AskForShapes(custom, node, types);
    for (size_t index = 0; index < outputs.size(); ++index) {
      if (node.output(index) == nullptr) continue;
      const int32_t declared = shapes_[node.output(index)].element_type;
      const auto known =
          static_cast<tensors::DataType>(declared != 0 ? declared : outputs[index].element_type);
      const tensors::DataType type = custom.OutputType(index, known, ElementTypesOf(types.inputs));
      if (type != tensors::kUndefined)
        analysis::Declare(Type::Tensor(type, outputs[index].shape), *node.output(index));
    }
  }

  ir::Model& model_;
  const OverloadsByKey& operators_;
  analysis::Shapes shapes_;
  std::vector<NodeTypes> result_;
};

}  // namespace

std::vector<NodeTypes> InferCustomNodes(ModelProto& model, const OverloadsByKey& operators) {
  ir::Model editable;
  try {
    editable = ir::decode_model(model);
    passes::InlineFunctions(editable);  // Each call may have other types.
  } catch (const std::runtime_error&) {
    return {};  // The session accepts the model, or says what is wrong with it.
  }
  std::vector<NodeTypes> inferred = CustomNodeInference(editable, operators).Run();
  model = ir::encode_model_proto(editable);
  return inferred;
}

NodeTypes TypesOfNode(const NodeProto& node, const std::vector<NodeTypes>& inferred) {
  NodeTypes types;
  for (const AttributeProto& attribute : node.attribute()) {
    const auto place = static_cast<size_t>(attribute.i());
    if (attribute.name() == kPlaceAttribute && place < inferred.size()) types = inferred[place];
  }
  types.inputs.resize(static_cast<size_t>(node.input_size()));
  types.outputs.resize(static_cast<size_t>(node.output_size()));
  return types;
}

ElementTypes ElementTypesOf(const std::vector<TypeProto>& types) {
  ElementTypes elements;
  for (const TypeProto& type : types)
    elements.push_back(static_cast<tensors::DataType>(type.tensor_type().elem_type()));
  return elements;
}

void ServeShapeInference(OrtApi& api) {
  SERVE(ShapeInferContext_GetInputCount);
  SERVE(ShapeInferContext_GetInputTypeShape);
  SERVE(ShapeInferContext_GetAttribute);
  SERVE(ShapeInferContext_SetOutputTypeShape);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
