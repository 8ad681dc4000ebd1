// What the files for POSIX systems share.
#pragma once

#include <cerrno>

#include "onnxlight/system/platform.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

// Repeats a call that a signal has interrupted.
template <class Call>
auto Retry(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
