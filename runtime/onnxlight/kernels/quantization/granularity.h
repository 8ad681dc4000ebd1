// Which scale and zero point belong to which elements: one for all, one for each index of an axis,
// or one for each block along it.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

class Granularity {
 public:
  // One scale for all.
  explicit Granularity(const Tensor& x) : size_(x.size()), inner_(x.size()) {}
  // Throws if the shapes do not fit together. `zero` may be null.
  Granularity(const Tensor& x, const Tensor& scale, const Tensor* zero, int64_t axis,
              int64_t block_size);

  // A tensor of `type`, as wide as Out, with formula(element, scale, zero) for each element of `x`.
  template <class Out, class In, class Scale, class Zero, class Formula>
  Tensor Map(RuntimeContext& rt, const Tensor& x, const Tensor& scales, const Tensor& zeros,
             DataType type, Formula formula) const {
    Tensor y = rt.Allocate(type, x.shape());
    const In* all_in = x.Data<In>();
    const auto* all_scales = scales.Data<Scale>();
    const auto* all_zeros = zeros.Data<Zero>();
    auto* all_out = static_cast<Out*>(y.mutable_bytes());
    ForEachRun(rt, [&](int64_t element, int64_t parameter, int64_t count, bool shared) {
      const In* in = all_in + element;
      const Scale* scale = all_scales + parameter;
      const Zero* zero = all_zeros + parameter;
      Out* out = all_out + element;
      const Formula apply = formula;
      if (shared) {
        const Scale one_scale = *scale;
        const Zero one_zero = *zero;
        for (int64_t i = 0; i < count; ++i)
          out[i] = static_cast<Out>(apply(in[i], one_scale, one_zero));
      } else {
        for (int64_t i = 0; i < count; ++i)
          out[i] = static_cast<Out>(apply(in[i], scale[i], zero[i]));
      }
    });
    return y;
  }

 private:
  // In a run, the elements share one parameter or have consecutive ones.
  using Body =
      utils::FunctionRef<void(int64_t element, int64_t parameter, int64_t count, bool shared)>;
  void ForEachRun(RuntimeContext& rt, Body body) const;

  int64_t size_;
  int64_t length_ = 1;
  int64_t inner_;
  int64_t block_size_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
