// An LSTM with weights in bytes, which rounds its input and each hidden state to bytes as well.
#include <algorithm>

#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/recurrent/layer.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

void RoundToByteGrid(std::span<float> values) {
  const ByteGrid grid(values);
  for (float& value : values) {
    value = static_cast<float>(grid.CodeOf(value) - grid.zero_point) * grid.scale;
  }
}

class DynamicQuantizeLstm final : public RecurrentLayer {
 public:
  explicit DynamicQuantizeLstm(Attributes& attrs) : RecurrentLayer(attrs, CellKind::kLstm) {
    Require(!attrs.Has("layout"), {"it has no attribute layout"});
  }

 private:
  enum Input : uint8_t { kX, kW, kR, kLengths = 4, kScaleOfW = 8, kScaleOfR = 10 };

  Tensor Factor(RuntimeContext& rt, int input) const override {
    RequireRank(rt.Input(input), 3, "each of X, W and R");
    if (input == kX) return RoundedInput(rt);
    return DequantizedWeights(rt, rt.Input(input), input == kW ? kScaleOfW : kScaleOfR);
  }

  void PrepareHidden(Tensor& hidden) const override {
    RoundToByteGrid(hidden.MutableValues<float>());
  }

  // The steps after the longest sequence have no say in the grid.
  static Tensor RoundedInput(RuntimeContext& rt) {
    RequireType(rt.Input(kX), kFloat, "X");
    Tensor x = WideCopy(rt, rt.Input(kX));
    int64_t steps = x.dim(0);
    if (rt.HasInput(kLengths) && !x.empty()) {
      RequireSize(rt.Input(kLengths), x.dim(1), "sequence_lens");
      const Shape lengths = ReadInts(rt.Input(kLengths), "sequence_lens");
      steps = std::clamp<int64_t>(*std::max_element(lengths.begin(), lengths.end()), 0, steps);
    }
    RoundToByteGrid(x.MutableValues<float>().first(steps * x.dim(1) * x.dim(2)));
    return x;
  }

  // From [directions, depth, width] to the float [directions, width, depth] of an LSTM. The zero
  // points are the input after the scales.
  static Tensor DequantizedWeights(RuntimeContext& rt, const Tensor& codes, int scales) {
    if (codes.type() != kInt8 && codes.type() != kUint8) FailType(codes.type());
    const auto for_rows = [&](const Tensor& parameter, const char* what) {
      const int64_t rows = parameter.rank() == 2 ? codes.dim(2) : 1;
      RequireSize(parameter, codes.dim(0) * rows, what);
      return parameter.Reshaped({codes.dim(0), rows, 1});
    };
    Tensor weights = Convert(rt, Transposed(rt, codes, {0, 2, 1}), kFloat);
    AddTo(rt, weights, for_rows(rt.Input(scales + 1), "a zero point"), -1);
    MultiplyBy(rt, weights, for_rows(rt.Input(scales), "a scale"));
    return weights;
  }
};

}  // namespace

void RegisterQuantizedLstm() {
  Register<DynamicQuantizeLstm>("com.microsoft:DynamicQuantizeLSTM", {3, 12, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
