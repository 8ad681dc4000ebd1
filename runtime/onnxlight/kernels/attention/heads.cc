#include "onnxlight/kernels/attention/heads.h"

#include "onnxlight/kernels/toolkit/slices.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

Tensor SplitHeads(RuntimeContext& rt, const Tensor& x, int64_t heads, const char* what) {
  RequireRank(x, 3, what);
  Require(heads > 0 && x.dim(2) % heads == 0,
          {"the ", x.dim(2), " features of ", what, " do not split into ", heads, " heads"});
  return Transposed(rt, x.Reshaped({x.dim(0), x.dim(1), heads, x.dim(2) / heads}), {0, 2, 1, 3});
}

Tensor MergeHeads(RuntimeContext& rt, const Tensor& x) {
  return Transposed(rt, x, {0, 2, 1, 3}).Reshaped({x.dim(0), x.dim(2), x.dim(1) * x.dim(3)});
}

Tensor AppendedToPast(RuntimeContext& rt, const Tensor* past, const Tensor& recent,
                      const char* what) {
  if (past == nullptr) return recent;
  RequireRank(*past, 4, what);
  RequireType(*past, recent.type(), what);
  Shape shape = recent.shape();
  shape[2] = past->dim(2);
  RequireShape(*past, shape, what);
  return Joined(
      rt, 2, [&](int64_t part) -> const Tensor& { return part == 0 ? *past : recent; }, 2, false);
}

void CheckHeads(const Tensor& query, const Tensor& key, const Tensor& value) {
  RequireRank(query, 4, "the query");
  RequireRank(key, 4, "the key");
  RequireRank(value, 4, "the value");
  RequireType(key, query.type(), "the key");
  RequireShape(key, {query.dim(0), key.dim(1), key.dim(2), query.dim(3)}, "the key");
  RequireShape(value, {key.dim(0), key.dim(1), key.dim(2), value.dim(3)}, "the value");
  Require(key.dim(1) > 0 && query.dim(1) % key.dim(1) == 0,
          {query.dim(1), " query heads cannot share ", key.dim(1), " key heads"});
  if (!IsReal(query.type())) FailType(query.type());
  if (!IsReal(value.type())) FailType(value.type());
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
