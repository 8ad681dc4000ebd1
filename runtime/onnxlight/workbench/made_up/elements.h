// The elements of a made-up input, which its name and its use suggest.
#pragma once

#include <cstdint>
#include <random>
#include <string>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// What is known of the run that an input is for.
struct InputSetting {
  int64_t past = 0;        // The length of a decoder's cache.
  int64_t length = 1;      // Of the new tokens, or of the sound.
  int64_t table_rows = 2;  // Random integers stay below it.
};

core::runtime::Tensor MadeUpTensor(const std::string& name, core::runtime::DataType type,
                                   const core::runtime::Shape& shape, const InputSetting& setting,
                                   std::mt19937& random, core::runtime::RuntimeContext& rt);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
