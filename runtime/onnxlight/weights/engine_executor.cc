#include "onnxlight/weights/engine_executor.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

void Describe(const TypeProto& type, EngineInput& input) {
  // A tensor is also an optional that has it.
  if (type.has_optional_type()) return Describe(type.optional_type().elem_type(), input);
  input.takes_tensor = type.has_tensor_type() || type.value_case() == TypeProto::VALUE_NOT_SET;
  input.type = static_cast<tensors::DataType>(type.tensor_type().elem_type());
  if (!type.tensor_type().has_shape()) return;
  std::vector<int64_t>& shape = input.shape.emplace();
  for (const auto& dim : type.tensor_type().shape().dim()) {
    shape.push_back(dim.has_dim_value() ? dim.dim_value() : kDynamic);
  }
}

}  // namespace

EngineExecutor::~EngineExecutor() = default;

std::vector<EngineInput> SessionEngine::inputs() const {
  std::vector<EngineInput> result;
  result.reserve(session_.inputs().size());
  for (const core::runtime::Port& port : session_.inputs()) {
    EngineInput& input = result.emplace_back();
    input.name = port.name;
    if (port.type != nullptr) Describe(*port.type, input);
  }
  return result;
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights
