#pragma once

#include <array>

#include "onnxlight/cpu/support/activation.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/vector/vector.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Whether a tensor has one element for each column of a result, and broadcasts to it.
inline bool IsRowOf(const Tensor& x, const Shape& result) {
  return x.rank() >= 1 && x.rank() <= result.rank() && x.size() == result.back() &&
         x.shape().back() == x.size();
}

// The two terms and the activation that may follow a product. What has the shape of a row or of the
// result goes into the product; any other broadcast is done after it.
class Epilogue {
 public:
  Epilogue(RuntimeContext& rt, int first_input, const Activation& activation)
      : terms_{{{rt, first_input}, {rt, first_input + 1}}}, activation_(activation) {}

  template <class Product>
  void Join(const Shape& shape, Product& product) {
    for (; joined_ < terms_.size(); ++joined_) {
      const Tensor* term = terms_[joined_].tensor();
      if (term == nullptr) continue;
      const bool is_row = IsRowOf(*term, shape);
      if (!is_row && (term->shape() != shape || product.addend != nullptr)) return;
      if (is_row && product.bias == nullptr) {
        product.bias = term->Data<float>();
      } else {
        product.addend = term->Data<float>();
        product.addend_stride = is_row ? 0 : shape.back();
      }
    }
    product.activation = std::exchange(activation_, {});
  }

  bool is_joined() const { return joined_ == terms_.size(); }

  // Does what Join has left.
  Tensor Finish(RuntimeContext& rt, Tensor y) const {
    for (size_t i = joined_; i < terms_.size(); ++i) {
      if (terms_[i].tensor() != nullptr) y = Added(rt, y, *terms_[i].tensor());
    }
    if (!activation_.is_identity()) {
      Activate(rt, activation_, y.Data<float>(), y.MutableData<float>(), y.size());
    }
    return y;
  }

 private:
  std::array<FloatInput, 2> terms_;
  Activation activation_;
  size_t joined_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
