// Not public.
#pragma once

#include "onnxlight/wire/byte_span.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// The deleter of a shared_ptr that keeps a payload alive, and lets a tensor find it again.
struct BytesOwner {
  void operator()(const void* /*data*/) { bytes.clear(); }

  utils::ByteSpan bytes;
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
