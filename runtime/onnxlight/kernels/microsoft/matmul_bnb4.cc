// A product with weights in the two 4-bit formats of bitsandbytes.
#include <array>

#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/weight_rows.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

using CodeBook = std::array<float, 16>;

// A float with two bits of exponent and one of mantissa, over its largest value, 12.
constexpr CodeBook kFp4Values = {
    0,     0.0625F / 12,  8.0F / 12,  1,  4.0F / 12,  0.5F,  2.0F / 12,  0.25F,
    -0.0F, -0.0625F / 12, -8.0F / 12, -1, -4.0F / 12, -0.5F, -2.0F / 12, -0.25F};
// Quantiles of the normal distribution, from the QLoRA paper.
constexpr CodeBook kNf4Values = {-1,           -0.6961928F,  -0.52507305F,  -0.3949175F,
                                 -0.28444138F, -0.18477343F, -0.091050036F, 0,
                                 0.0795803F,   0.1609302F,   0.2461123F,    0.33791524F,
                                 0.44070983F,  0.562617F,    0.72295684F,   1};

class MatMulBnb4 final : public KernelBase {
 public:
  explicit MatMulBnb4(Attributes& attrs)
      : rows_(attrs.Int("N")),
        columns_(attrs.Int("K")),
        block_size_(attrs.Int("block_size")),
        rows_are_outputs_(attrs.Bool("transB", true)) {
    const int64_t format = attrs.Int("quant_type");
    Require(format == 0 || format == 1, {"quant_type is ", format, "; expected 0 or 1"});
    values_ = format == 0 ? kFp4Values : kNf4Values;
    Require(rows_ >= 0 && columns_ >= 0 && block_size_ > 0,
            {"K and N must not be negative, and block_size must be positive"});
    attrs.Ignore("training_mode");  // It only keeps onnxruntime from packing the weights.
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& a = rt.Input(0);
    if (Widened(a.type()) != kFloat) FailType(a.type());
    const int64_t count = CheckedMul(rows_, columns_);
    RequireType(rt.Input(1), kUint8, "B");
    RequireSize(rt.Input(1), CeilDiv(count, 2), "B");
    RequireSize(rt.Input(2), CeilDiv(count, block_size_), "absmax");
    const int64_t depth = rows_are_outputs_ ? columns_ : rows_;
    Require(a.rank() > 0 && a.dim(-1) == depth, {"the rows of A are not ", depth, " long"});
    Shape shape = a.shape();
    shape[a.rank() - 1] = rows_are_outputs_ ? rows_ : columns_;
    Tensor y = rt.Zeros(kFloat, shape);

    const auto* codes = rt.Input(1).Data<uint8_t>();
    const Tensor scales = InputAs<float>(rt, 2);
    const auto decode = [&](int64_t output, float* weights) {
      const auto* scale_of = scales.Data<float>();
      for (int64_t i = 0; i < depth; ++i) {
        const int64_t index = rows_are_outputs_ ? output * columns_ + i : i * columns_ + output;
        // The first of two codes is in the high bits.
        const int code = index % 2 == 0 ? codes[index / 2] >> 4 : codes[index / 2] & 15;
        weights[i] = values_[code] * scale_of[index / block_size_];
      }
    };
    AddProductWithRows(rt, InputAs<float>(rt, 0), depth, decode, y);
    SetOutputAs(rt, 0, y, a.type());
  }

 private:
  int64_t rows_;
  int64_t columns_;
  int64_t block_size_;
  bool rows_are_outputs_;
  CodeBook values_;
};

}  // namespace

void RegisterMatMulBnb4() { Register<MatMulBnb4>("com.microsoft:MatMulBnb4", {3, 3}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
