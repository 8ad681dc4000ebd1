#include "onnxlight/cpu/support/weights.h"

#include <cstring>

#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

using namespace onnx_kernels;

std::optional<StoredWeights> StoredWeights::Of(Attributes& attrs, RuntimeContext& rt, int input) {
  const Tensor* constant = rt.ConstantInput(input);
  if (constant == nullptr) return std::nullopt;
  StoredWeights weights;
  weights.stored_ = *constant;
  weights.type_ = attrs.Type(kTypeAttribute, constant->type());
  weights.shape_ = constant->shape();
  if (attrs.Has(kTypeAttribute)) {
    weights.shape_ = attrs.Ints(kShapeAttribute);
    weights.unit_ = BitsOf(weights.type_) / 8;
    Require(constant->type() == kUint8 && weights.type_ != kString && weights.unit_ > 1 &&
                constant->size() == CheckedMul(weights.shape_.ElementCount(), weights.unit_),
            {"the stored bytes do not have the type and shape that the node gives"});
  }
  return weights;
}

Tensor StoredWeights::Read(RuntimeContext& rt, int64_t first, const Shape& shape) const {
  if (unit_ == 1) return stored_.Part(first, shape);
  const Tensor part = stored_.Part(first * unit_, {shape.ElementCount() * unit_});
  Tensor copy = rt.Allocate(type_, shape);
  std::memcpy(copy.mutable_bytes(), part.bytes(), part.byte_size());
  return copy;
}

void StoredWeights::ReleasePages(int64_t first, int64_t count) const {
  stored_.Part(first * unit_, {count * unit_}).ReleasePages();
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
