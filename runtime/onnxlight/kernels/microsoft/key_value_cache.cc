#include "onnxlight/kernels/microsoft/key_value_cache.h"

#include <algorithm>

#include "onnxlight/kernels/microsoft/packed_codes.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/quantization/quantization.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

constexpr int kNibbleOffset = 8;

}  // namespace

Tensor UpdatedCache(RuntimeContext& rt, const Tensor* past, const Tensor& recent,
                    const CacheSteps& steps, int64_t total, const char* what) {
  const int64_t heads = recent.dim(1);
  const int64_t size = recent.dim(3);
  int64_t stored = 0;
  if (past != nullptr) {
    RequireRank(*past, 4, what);
    RequireType(*past, recent.type(), what);
    stored = past->dim(2);
    RequireShape(*past, {recent.dim(0), heads, stored, size}, what);
  }
  const int64_t capacity = std::max(stored, total);
  Tensor present = rt.Zeros(recent.type(), {recent.dim(0), heads, capacity, size});
  for (int64_t head = 0; head * capacity * size < present.size(); ++head) {
    const IndexRange step = steps[head / heads];
    // A layer that shares the cache of another brings no tokens.
    const int64_t added = recent.dim(2) == 0 ? 0 : step.size();
    const int64_t kept = step.end - added;
    Require(kept <= stored, {what, " holds ", stored, " tokens; the lengths call for ", kept});
    if (kept > 0)
      CopyElements(*past, head * stored * size, present, head * capacity * size, kept * size);
    CopyElements(recent, head * recent.dim(2) * size, present, (head * capacity + kept) * size,
                 added * size);
  }
  return present;
}

Tensor KeptRows(RuntimeContext& rt, const Tensor& cache, const CacheSteps& rows, int64_t capacity) {
  const int64_t heads = cache.dim(1);
  const int64_t size = cache.dim(3);
  Tensor kept = rt.Zeros(cache.type(), {cache.dim(0), heads, capacity, size});
  for (int64_t head = 0; head * capacity * size < kept.size(); ++head) {
    const IndexRange range = rows[head / heads];
    CopyElements(cache, (head * cache.dim(2) + range.begin) * size, kept, head * capacity * size,
                 range.size() * size);
  }
  return kept;
}

Tensor CacheCodes::Encode(RuntimeContext& rt, const Tensor& x) const {
  const Tensor values = Convert(rt, x, kFloat);
  const Tensor divisors = Expanded(rt, scales, x.shape());
  const auto code_at = [&, round = IntegerRounder(bits == 8 ? kInt8 : kInt4)](int64_t index) {
    return round(values.Data<float>()[index] / divisors.Data<float>()[index], 0);
  };
  if (bits == 8) {
    Tensor codes = rt.Allocate(kInt8, x.shape());
    auto* out = codes.MutableData<int8_t>();
    for (int64_t i = 0; i < codes.size(); ++i) out[i] = static_cast<int8_t>(code_at(i));
    return codes;
  }
  Require(x.dim(3) % 2 == 0, {"a cache of 4 bits needs heads of an even size"});
  Tensor codes = rt.Allocate(kUint8, {x.dim(0), x.dim(1), x.dim(2), x.dim(3) / 2});
  auto* out = codes.MutableData<uint8_t>();
  for (int64_t i = 0; i < codes.size(); ++i) {
    const int32_t low = code_at(2 * i) + kNibbleOffset;
    const int32_t high = code_at(2 * i + 1) + kNibbleOffset;
    out[i] = static_cast<uint8_t>(high << 4 | low);
  }
  return codes;
}

Tensor CacheCodes::Decode(RuntimeContext& rt, const Tensor& codes) const {
  Tensor values;
  if (bits == 8) {
    values = Convert(rt, codes, kFloat);
  } else {
    values = rt.Allocate(kFloat, {codes.dim(0), codes.dim(1), codes.dim(2), 2 * codes.dim(3)});
    const auto* in = codes.Data<uint8_t>();
    auto* out = values.MutableData<float>();
    for (int64_t i = 0; i < values.size(); ++i) {
      out[i] = static_cast<float>(CodeAt(in, i, 4) - kNibbleOffset);
    }
  }
  MultiplyBy(rt, values, scales);
  return values;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
