// A function from bytes to bytes. Any activation between two quantizations comes to one.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "onnxlight/core/attributes.h"
#include "onnxlight/core/backend.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The attribute of a fused node: a tensor of 256 results, by the bits of the argument.
inline constexpr char kTableAttribute[] = "table";

class ByteTable {
 public:
  static constexpr int kSize = 256;

  // If the node has one.
  static std::optional<ByteTable> Read(core::runtime::Attributes& attrs);

  core::runtime::DataType type() const { return type_; }
  // On `rows` runs of `count` bytes that start `stride` apart. `y` may be `x`.
  void Apply(const uint8_t* x, uint8_t* y, int64_t count, int64_t rows = 1,
             int64_t stride = 0) const;

 private:
  core::runtime::DataType type_ = core::runtime::kUint8;
  std::array<uint8_t, kSize> codes_ = {};
  // Within each half, the XOR of a code and the one 16 before it. AVX2 looks up 16 at a time.
  std::array<uint8_t, kSize> changes_ = {};
};

// The fused "ByteMap".
void RegisterByteMap(core::runtime::Backend& backend);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
