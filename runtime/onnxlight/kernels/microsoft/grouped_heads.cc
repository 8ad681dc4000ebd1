#include "onnxlight/kernels/microsoft/grouped_heads.h"

#include <algorithm>

#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/attention/rotary.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/slices.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

GroupedHeads::GroupedHeads(Attributes& attrs)
    : query_heads_(attrs.Int("num_heads")),
      key_heads_(attrs.Int("kv_num_heads")),
      rotates_(IsSwitchedOn(attrs, "do_rotary")),
      interleaved_(IsSwitchedOn(attrs, "rotary_interleaved")) {
  Require(query_heads_ > 0 && key_heads_ > 0, {"num_heads and kv_num_heads must be positive"});
}

Projections GroupedHeads::Read(RuntimeContext& rt) const {
  Projections parts;
  if (rt.HasInput(1)) {
    parts = {SplitHeads(rt, rt.Input(0), query_heads_, "query"),
             SplitHeads(rt, rt.Input(1), key_heads_, "key"),
             SplitHeads(rt, rt.Input(2), key_heads_, "value")};
  } else {
    const int64_t heads = CheckedAdd(query_heads_, CheckedMul(2, key_heads_));
    const Tensor packed = SplitHeads(rt, rt.Input(0), heads, "query");
    parts = {SliceAlong(rt, packed, 1, 0, query_heads_),
             SliceAlong(rt, packed, 1, query_heads_, key_heads_),
             SliceAlong(rt, packed, 1, heads - key_heads_, key_heads_)};
  }
  CheckHeads(parts.query, parts.key, parts.value);
  Require(parts.key.dim(2) == parts.query.dim(2) || parts.key.dim(2) == 0,
          {"query has ", parts.query.dim(2), " tokens; key has ", parts.key.dim(2)});
  return parts;
}

void GroupedHeads::Rotate(RuntimeContext& rt, int cosines, const Tensor* positions,
                          const CacheSteps& steps, Projections& parts) const {
  if (!rotates_) return;
  const Rotation rotation{rt.Input(cosines), rt.Input(cosines + 1), interleaved_};
  const auto row_in_cache = [&](int64_t item, int64_t token) {
    return std::min(steps[item].begin + token, steps[item].end - 1);
  };
  const Tensor rows = positions != nullptr
                          ? *positions
                          : MakePositions(rt, parts.query.dim(0), parts.query.dim(2), row_in_cache);
  parts.query = rotation.Apply(rt, parts.query, rows);
  if (!parts.key.empty()) parts.key = rotation.Apply(rt, parts.key, rows);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
