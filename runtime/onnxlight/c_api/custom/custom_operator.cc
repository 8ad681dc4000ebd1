#include "onnxlight/c_api/custom/custom_operator.h"

#include <algorithm>

#include "onnxlight/c_api/status.h"
#include "onnxlight/c_api/type_info.h"
#include "onnxlight/workbench/hosted/settings.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

using namespace core::runtime;

// The versions of the API that added members to OrtCustomOp. An older struct ends before them.
constexpr uint32_t kVersionOfOptionals = 8;
constexpr uint32_t kVersionOfVariadics = 14;
constexpr uint32_t kVersionOfStatuses = 16;
constexpr uint32_t kVersionOfShapesAndOpsets = 17;

struct ParameterGetters {
  decltype(&OrtCustomOp::GetInputTypeCount) count;
  decltype(&OrtCustomOp::GetInputType) type;
  decltype(&OrtCustomOp::GetInputCharacteristic) characteristic;
  decltype(&OrtCustomOp::GetVariadicInputMinArity) least_variadic;
  decltype(&OrtCustomOp::GetVariadicInputHomogeneity) homogeneity;
};

Parameters ReadParameters(const OrtCustomOp& op, const ParameterGetters& get) {
  Parameters parameters;
  const size_t count = (op.*get.count)(&op);
  const bool has_characteristics =
      op.version >= kVersionOfOptionals && op.*get.characteristic != nullptr;
  for (size_t index = 0; index < count; ++index) {
    const auto characteristic =
        has_characteristics ? (op.*get.characteristic)(&op, index) : INPUT_OUTPUT_REQUIRED;
    parameters.types.push_back(FromApiType((op.*get.type)(&op, index)));
    parameters.characteristics.push_back(characteristic);
    if (characteristic != INPUT_OUTPUT_VARIADIC) continue;
    if (index + 1 != count || op.version < kVersionOfVariadics) {
      Refuse(ErrorClass::kFail, {"custom operator ", utils::Quoted(op.GetName(&op)),
                                 ": only the last input or output can be variadic"});
    }
    parameters.least_variadic = static_cast<size_t>(std::max((op.*get.least_variadic)(&op), 0));
    parameters.is_homogeneous = (op.*get.homogeneity)(&op) != 0;
  }
  return parameters;
}

bool IsVariadic(const Parameters& parameters) {
  return !parameters.types.empty() && parameters.characteristics.back() == INPUT_OUTPUT_VARIADIC;
}

}  // namespace

DataType Parameters::TypeAt(size_t index) const {
  if (index < types.size()) return types[index];
  return IsVariadic(*this) ? types.back() : kUndefined;
}

std::string Parameters::FindCountFault(const utils::RepeatedPtrField<std::string>& names,
                                       const char* kind) const {
  const auto count = static_cast<size_t>(names.size());
  if (!IsVariadic(*this) && count > types.size()) {
    return wire::Concat(
        {"it has ", count, " ", kind, "s, and the operator takes at most ", types.size()});
  }
  if (IsVariadic(*this) && count < types.size() - 1 + least_variadic) {
    return wire::Concat({"it has ", count, " ", kind, "s, and the operator takes at least ",
                         types.size() - 1 + least_variadic});
  }
  for (size_t index = 0; index < types.size(); ++index) {
    const bool is_absent = index >= count || names[static_cast<int>(index)].empty();
    if (is_absent && characteristics[index] == INPUT_OUTPUT_REQUIRED) {
      return wire::Concat({kind, " ", index, " is required"});
    }
  }
  return "";
}

bool Parameters::Accepts(const ElementTypes& given) const {
  DataType variadic_type = kUndefined;
  for (size_t index = 0; index < given.size(); ++index) {
    if (given[index] == kUndefined) continue;
    if (TypeAt(index) != kUndefined && TypeAt(index) != given[index]) return false;
    if (!IsVariadic(*this) || !is_homogeneous || index + 1 < types.size()) continue;
    if (variadic_type != kUndefined && variadic_type != given[index]) return false;
    variadic_type = given[index];
  }
  return true;
}

CustomOperator::CustomOperator(const OrtCustomOp& client_op) : op(&client_op) {
  if (op->version > kApiVersion) {
    RefuseArgument({"custom operator ", utils::Quoted(op->GetName(op)), " is for version ",
                    op->version, " of the API, and the newest here is ", kApiVersion});
  }
  inputs = ReadParameters(
      *op, {&OrtCustomOp::GetInputTypeCount, &OrtCustomOp::GetInputType,
            &OrtCustomOp::GetInputCharacteristic, &OrtCustomOp::GetVariadicInputMinArity,
            &OrtCustomOp::GetVariadicInputHomogeneity});
  outputs = ReadParameters(
      *op, {&OrtCustomOp::GetOutputTypeCount, &OrtCustomOp::GetOutputType,
            &OrtCustomOp::GetOutputCharacteristic, &OrtCustomOp::GetVariadicOutputMinArity,
            &OrtCustomOp::GetVariadicOutputHomogeneity});
  const char* provider =
      op->GetExecutionProviderType != nullptr ? op->GetExecutionProviderType(op) : nullptr;
  is_for_cpu = provider == nullptr || std::string_view(provider) == workbench::kCpuProvider;
  creates_with_status = op->version >= kVersionOfStatuses && op->CreateKernelV2 != nullptr;
  computes_with_status = op->version >= kVersionOfStatuses && op->KernelComputeV2 != nullptr;
  if (op->version < kVersionOfShapesAndOpsets) return;
  infers_shapes = op->InferOutputShapeFn != nullptr;
  if (op->GetStartVersion != nullptr) first_opset = op->GetStartVersion(op);
  if (op->GetEndVersion != nullptr) last_opset = op->GetEndVersion(op);
}

DataType CustomOperator::OutputType(size_t index, DataType declared,
                                    const ElementTypes& given) const {
  if (outputs.TypeAt(index) != kUndefined) return outputs.TypeAt(index);
  if (declared != kUndefined) return declared;
  for (size_t input = 0; input < given.size(); ++input) {
    if (inputs.TypeAt(input) == kUndefined && given[input] != kUndefined) return given[input];
  }
  return kUndefined;
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
