// The query, key and value of GroupQueryAttention and SparseAttention.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/microsoft/key_value_cache.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Each is [batch, heads, length, size].
struct Projections {
  Tensor query, key, value;
};

class GroupedHeads {
 public:
  // Reads num_heads, kv_num_heads, do_rotary and rotary_interleaved.
  explicit GroupedHeads(Attributes& attrs);

  int64_t query_heads() const { return query_heads_; }
  // From the first three inputs, or from the first if that packs them.
  Projections Read(RuntimeContext& rt) const;
  // If the node asks for it, turns the query and the key by the tables at input `cosines` and the
  // next. Without `positions`, a token's position is its row in the cache.
  void Rotate(RuntimeContext& rt, int cosines, const Tensor* positions, const CacheSteps& steps,
              Projections& parts) const;

 private:
  int64_t query_heads_;
  int64_t key_heads_;
  bool rotates_;
  bool interleaved_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
