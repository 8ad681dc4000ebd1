#include "onnxlight/workbench/hosted/error_class.h"

#include <algorithm>
#include <new>
#include <string_view>

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

// Most of onnxruntime's kernels only say that they failed. These blame their arguments.
bool KernelBlamesArguments(std::string_view message) {
  constexpr std::string_view kOperators[] = {"Expand", "Gather",    "GatherND",
                                             "Gemm",   "ScatterND", "Tile"};
  return std::ranges::any_of(kOperators, [&](std::string_view op_type) {
    return message.find(wire::Concat({" (", op_type, ", opset "})) != std::string_view::npos;
  });
}

ErrorClass ClassByType(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return ErrorClass::kRuntimeException;
  switch (wire::BlameOf(error)) {
    case wire::kUnsupported:
      return ErrorClass::kNotImplemented;
    case wire::kBadInput:
      if (IsFromKernel(error) && !KernelBlamesArguments(error.what())) return ErrorClass::kFail;
      // onnxruntime finds that an input is missing only at the node that reads it.
      if (std::string_view(error.what()).starts_with("missing input")) return ErrorClass::kFail;
      return ErrorClass::kInvalidArgument;
    default:
      return ErrorClass::kFail;
  }
}

}  // namespace

ClassedError::ClassedError(ErrorClass error_class, const std::string& what)
    : std::runtime_error(what), error_class_(error_class) {}

void Refuse(ErrorClass error_class, std::initializer_list<wire::Piece> pieces) {
  throw ClassedError(error_class, wire::Concat(pieces));
}

ErrorClass ClassOf(const std::exception& error) { return GivenClassOf(error, ClassByType(error)); }

ErrorClass GivenClassOf(const std::exception& error, ErrorClass fallback) {
  if (const auto* classed = dynamic_cast<const ClassedError*>(&error))
    return classed->error_class();
  try {
    std::rethrow_if_nested(error);
  } catch (const std::exception& cause) {
    return GivenClassOf(cause, fallback);
  }
  return fallback;
}

bool IsFromKernel(const std::exception& error) {
  return dynamic_cast<const std::nested_exception*>(&error) != nullptr;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
