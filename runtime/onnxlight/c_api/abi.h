// The types of onnxruntime's C API. They are global, as in its header, so that a function here has
// the very type by which a client calls it. Clients bring that header; this one is not installed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "onnxlight/system/c_abi.h"

#define ORT_API_CALL ONNX_LIGHT_SYSTEM_CALL
using ORTCHAR_T = ONNX_LIGHT_NAMESPACE::wire::os::PathChar;

#include "onnxlight/c_api/generated/types.inc"

struct OrtApi {
#define SLOT(Result, name, parameters) Result(ORT_API_CALL* name) parameters;
#include "onnxlight/c_api/generated/slots.inc"
#include "onnxlight/c_api/newer_slots.inc"
#undef SLOT
};

namespace ONNX_LIGHT_NAMESPACE::c_api {

inline constexpr uint32_t kApiVersion = 32;

const OrtApiBase& ApiBase();
const OrtApi& Api();

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
