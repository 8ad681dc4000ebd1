// Exceptions inside, and statuses at the border.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/c_api/abi.h"
#include "onnxlight/workbench/hosted/error_class.h"

struct OrtStatus {
  OrtErrorCode code;
  const char* message;
  std::string text;  // What `message` points to, unless there was no memory for it.
};

namespace ONNX_LIGHT_NAMESPACE::c_api {

using workbench::ErrorClass;
using workbench::Refuse;

// Never null.
OrtStatus* NewStatus(OrtErrorCode code, std::string_view message) noexcept;
// Within a handler: the status of its exception.
OrtStatus* StatusOfException() noexcept;
void DeleteStatus(OrtStatus* status) noexcept;
// Takes over the status that a client's function has returned.
void ThrowIfFailed(OrtStatus* status);

[[noreturn]] inline void RefuseArgument(std::initializer_list<wire::Piece> pieces) {
  Refuse(ErrorClass::kInvalidArgument, pieces);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
