// onnxruntime's classes of errors, for the fronts that stand in for it.
#pragma once

#include <cstdint>
#include <exception>
#include <initializer_list>
#include <stdexcept>
#include <string>

#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// The numbers are those of OrtErrorCode. A custom operator may give any other.
enum class ErrorClass : int32_t {
  kFail = 1,
  kInvalidArgument = 2,
  kNoSuchFile = 3,
  kRuntimeException = 6,
  kInvalidProtobuf = 7,
  kNotImplemented = 9,
  kInvalidGraph = 10,
  kLoadCancelled = 12,
};

class ONNX_LIGHT_WORKBENCH_API ClassedError : public std::runtime_error {
 public:
  ClassedError(ErrorClass error_class, const std::string& what);
  ErrorClass error_class() const { return error_class_; }

 private:
  ErrorClass error_class_;
};

[[noreturn]] ONNX_LIGHT_COLD ONNX_LIGHT_WORKBENCH_API void Refuse(
    ErrorClass error_class, std::initializer_list<wire::Piece> pieces);

// The class that onnxruntime gives the same failure.
ONNX_LIGHT_WORKBENCH_API ErrorClass ClassOf(const std::exception& error);

// The class of the ClassedError that this error is, or was made from; or else `fallback`.
ErrorClass GivenClassOf(const std::exception& error, ErrorClass fallback);
// Whether a kernel or its factory threw it, and not the session itself.
ONNX_LIGHT_WORKBENCH_API bool IsFromKernel(const std::exception& error);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
