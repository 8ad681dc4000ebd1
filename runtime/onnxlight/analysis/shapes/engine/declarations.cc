#include "onnxlight/analysis/shapes/engine/declarations.h"

#include <algorithm>

#include "onnxlight/analysis/shapes/engine/type_protos.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

namespace {

bool HoldsSequence(const TypeProto& type) {
  return type.has_sequence_type() || type.optional_type().elem_type().has_sequence_type();
}

}  // namespace

DeclarationReader::DeclarationReader(const ir::Graph& main_graph, bool trusts_symbols) {
  if (!trusts_symbols) return;
  for (const ir::Value* input : main_graph.inputs()) {
    if (input->type() == nullptr || HoldsSequence(*input->type())) continue;
    ReadType(*input->type(), [&](const std::string& text) {
      const Size size = SizeOfDimParam(text);
      if (size == Size::Symbol(text)) input_symbols_.insert(text);
      return by_dim_param_[text] = size;
    });
  }
  // Other formulas are names of their own. So is the "past_sequence_length + 1" that Optimum writes
  // for the length of a mask, which is false whenever several tokens are given at once.
  for (auto& [text, size] : by_dim_param_) {
    const std::vector<std::string> symbols = size.Symbols();
    const bool is_successor = symbols.size() == 1 && size == Size::Symbol(symbols[0]) + 1;
    if (!size.is_known() || (HasOnlyInputSymbols(size) && !is_successor)) continue;
    size = Size::Symbol(text);
  }
}

bool DeclarationReader::HasOnlyInputSymbols(const Size& size) const {
  const std::vector<std::string> symbols = size.Symbols();
  return std::all_of(symbols.begin(), symbols.end(),
                     [&](const std::string& symbol) { return input_symbols_.contains(symbol); });
}

Type DeclarationReader::Read(const ir::Value& value) {
  if (value.type() == nullptr) return {};
  // The items of a sequence differ where it has a name for their size, as in ONNX's own tests.
  if (HoldsSequence(*value.type())) {
    return ReadType(*value.type(), [](const std::string&) { return Size(); });
  }
  return ReadType(*value.type(), [&](const std::string& text) {
    const auto [entry, is_new] = by_dim_param_.try_emplace(text);
    if (is_new) {
      const Size size = SizeOfDimParam(text);
      if (HasOnlyInputSymbols(size)) entry->second = size;
    }
    return entry->second;
  });
}

Agreement CompareWithDeclared(const Type& type, const TypeProto& declared) {
  if (type.kind != Type::kTensor || !declared.has_tensor_type()) {
    const Type other = ReadType(declared, [](const std::string&) { return Size(); });
    if (TypesConflict(type, other)) return Agreement::kOtherType;
    return ShapesConflict(type, other) ? Agreement::kOtherShape : Agreement::kAgrees;
  }
  const TypeProto::Tensor& tensor = declared.tensor_type();
  if (type.element_type != 0 && tensor.elem_type() != 0 &&
      type.element_type != tensor.elem_type()) {
    return Agreement::kOtherType;
  }
  if (!type.shape || !tensor.has_shape()) return Agreement::kAgrees;
  if (tensor.shape().dim_size() != type.rank()) return Agreement::kOtherShape;
  Agreement agreement = Agreement::kAgrees;
  auto dim = tensor.shape().dim().begin();
  for (const Size& size : *type.shape) {
    const int64_t stated = dim->has_dim_value() ? dim->dim_value() : -1;
    ++dim;
    if (stated < 0 || size == stated) continue;
    if (size.is_number()) return Agreement::kOtherShape;
    if (size.is_named()) agreement = Agreement::kNumberForFormula;
  }
  return agreement;
}

void FillGaps(const Type& declared, Trust trust, Type& type) {
  if (trust == Trust::kNothing) return;
  if (type.kind == Type::kUnknown) type.kind = declared.kind;
  if (type.kind != declared.kind) return;
  if (type.element_type == 0) type.element_type = declared.element_type;
  if (declared.item != nullptr) {
    Type item = type.Item();
    FillGaps(*declared.item, trust, item);
    type.item = std::make_shared<Type>(std::move(item));
  }
  if (trust != Trust::kShapes || !declared.shape) return;
  if (!type.shape) type.shape = declared.shape;
  for (size_t axis = 0; axis < type.shape->size() && type.rank() == declared.rank(); ++axis) {
    Size& size = (*type.shape)[axis];
    const Size& stated = (*declared.shape)[axis];
    if (stated.is_number() || (stated.is_known() && !size.is_named())) size = stated;
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
