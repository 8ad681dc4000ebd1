#include "onnxlight/workbench/hosted/inferred_types.h"

#include <algorithm>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/ir/ir.h"
#include "onnxlight/workbench/hosted/error_class.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

bool IsFullyDeclared(const ValueInfoProto& info) {
  const TypeProto& type = info.type();
  if (!type.has_tensor_type()) return type.value_case() != TypeProto::VALUE_NOT_SET;
  return type.tensor_type().has_shape() &&
         std::ranges::all_of(type.tensor_type().shape().dim(),
                             &TensorShapeProto::Dimension::has_dim_value);
}

// A number outranks a declared name. ONNX's inference has names, but no formulas.
void MergeSize(const analysis::Size& size, TensorShapeProto::Dimension& dimension) {
  if (dimension.has_dim_value() && dimension.dim_value() >= 0) return;
  if (size.is_number()) return dimension.set_dim_value(size.number());
  if (!size.is_named() || dimension.has_dim_param()) return;
  const std::vector<std::string> names = size.Symbols();
  if (names.size() == 1 && size == analysis::Size::Symbol(names[0]))
    dimension.set_dim_param(names[0]);
}

void MergeType(const analysis::Type& inferred, TypeProto& type) {
  if (inferred.kind != analysis::Type::kTensor) {
    if (type.value_case() == TypeProto::VALUE_NOT_SET) type = inferred.WithoutShapes().ToProto();
    return;
  }
  if (type.value_case() != TypeProto::VALUE_NOT_SET && !type.has_tensor_type()) return;
  TypeProto::Tensor& tensor = *type.mutable_tensor_type();
  if (tensor.elem_type() == 0) tensor.set_elem_type(inferred.element_type);
  if (!inferred.shape) return;
  if (!tensor.has_shape()) {
    TensorShapeProto& shape = *tensor.mutable_shape();
    while (shape.dim_size() < inferred.rank()) shape.add_dim();
  }
  if (tensor.shape().dim_size() != inferred.rank()) return;
  for (int axis = 0; axis < inferred.rank(); ++axis) {
    MergeSize(inferred.size(axis), *tensor.mutable_shape()->mutable_dim(axis));
  }
}

}  // namespace

std::vector<TypeProto> InferOutputTypes(const ModelProto& model) {
  std::vector<TypeProto> types;
  for (const ValueInfoProto& output : model.graph().output()) types.push_back(output.type());
  if (std::ranges::all_of(model.graph().output(), IsFullyDeclared)) return types;
  ir::Model editable;
  try {
    editable = ir::decode_model(model);
  } catch (const std::runtime_error&) {
    return types;  // A session accepts a few models that the editable graph does not.
  }
  const analysis::Shapes shapes(editable, analysis::InferenceOptions::LikeOnnx());
  size_t index = 0;
  for (const ir::Value* output : editable.graph().outputs())
    MergeType(shapes[output], types[index++]);
  return types;
}

void CheckTypesStrictly(const ModelProto& model) {
  const ir::Model editable = ir::decode_model(model);
  const analysis::Shapes shapes(editable, analysis::InferenceOptions::LikeOnnx());
  for (const analysis::ShapeFault& fault : shapes.faults()) {
    if (fault.kind == analysis::ShapeFault::kLimit ||
        fault.kind == analysis::ShapeFault::kCannotRun)
      continue;
    const std::string place = fault.node != nullptr ? fault.node->Describe() + ": " : "";
    Refuse(ErrorClass::kFail, {place, fault.message});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
