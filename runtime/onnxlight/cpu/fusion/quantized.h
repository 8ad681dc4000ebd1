// The parameters of quantized values, as the fusions read them.
#pragma once

#include "onnxlight/cpu/fusion/fuse.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The most that a fusion takes, since dimensions are not yet checked against the data.
inline constexpr int64_t kMostChannels = 1 << 20;

// The elements of a constant of that type for each of `count` channels, if it has one or as many.
std::vector<float> ForChannels(const ir::Value* value, int32_t type, int64_t count);

struct Quantized {
  // Those of a node that starts with these three, or has them from `first` on.
  explicit Quantized(const ir::Node* node = nullptr, size_t first = 0);

  // Whether they are constant: one float, and one zero point of 8 bits.
  bool has_one_scale() const;
  // Inserts a DequantizeLinear of them, and returns its output.
  ir::Value* DequantizedBefore(ir::Node& node, std::vector<ir::Attribute> attributes = {}) const;

  ir::Value* codes = nullptr;
  ir::Value* scale = nullptr;
  ir::Value* zero = nullptr;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
