#include "onnxlight/c_api/status.h"

#include <memory>
#include <new>

#include "onnxlight/c_api/serving.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

OrtStatus out_of_memory = {ORT_RUNTIME_EXCEPTION, "out of memory", {}};

OrtStatus* CreateStatus(OrtErrorCode code, const char* message) {
  return NewStatus(code, message != nullptr ? message : "");
}

OrtErrorCode GetErrorCode(const OrtStatus* status) {
  return status != nullptr ? status->code : ORT_OK;
}
const char* GetErrorMessage(const OrtStatus* status) {
  return status != nullptr ? status->message : "";
}
void ReleaseStatus(OrtStatus* status) { DeleteStatus(status); }

}  // namespace

OrtStatus* NewStatus(OrtErrorCode code, std::string_view message) noexcept {
  try {
    auto* status = new OrtStatus{code, nullptr, std::string(message)};
    status->message = status->text.c_str();
    return status;
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  }
}

OrtStatus* StatusOfException() noexcept {
  try {
    try {
      throw;
    } catch (const std::exception& error) {
      return NewStatus(static_cast<OrtErrorCode>(workbench::ClassOf(error)), error.what());
    }
  } catch (...) {
    return NewStatus(ORT_FAIL, "an exception of an unknown type");
  }
}

void DeleteStatus(OrtStatus* status) noexcept {
  if (status != &out_of_memory) delete status;
}

void ThrowIfFailed(OrtStatus* status) {
  const std::unique_ptr<OrtStatus, decltype(&DeleteStatus)> owned(status, DeleteStatus);
  if (status != nullptr && status->code != ORT_OK) {
    Refuse(static_cast<ErrorClass>(status->code), {status->message});
  }
}

void ServeStatuses(OrtApi& api) {
  SERVE(CreateStatus);
  SERVE(GetErrorCode);
  SERVE(GetErrorMessage);
  SERVE(ReleaseStatus);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
