#pragma once

#include <cstdint>
#include <memory>

#include "onnxlight/wire/message.h"

namespace ONNX_LIGHT_NAMESPACE {

// Moves the payloads from the threshold up into one buffer, which they then borrow and keep alive.
// Tied payloads stay tied. Returns the buffer, or null if no payload moved.
ONNX_LIGHT_PROTO_API std::shared_ptr<const uint8_t> ConsolidateTensorsToBuffer(
    Message& model, const TensorBufferOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE
