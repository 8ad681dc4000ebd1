// All that the library exports.
#include "onnxlight/c_api/abi.h"

extern "C" {

const OrtApiBase* ORT_API_CALL OrtGetApiBase() { return &ONNX_LIGHT_NAMESPACE::c_api::ApiBase(); }

// Every session has that provider.
OrtStatus* ORT_API_CALL OrtSessionOptionsAppendExecutionProvider_CPU(OrtSessionOptions* /*options*/,
                                                                     int /*use_arena*/) {
  return nullptr;
}

}  // extern "C"
