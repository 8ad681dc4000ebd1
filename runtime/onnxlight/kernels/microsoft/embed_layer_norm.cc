// The input layer of BERT, with real or with quantized tables.
#include <algorithm>

#include "onnxlight/kernels/attention/rotary.h"
#include "onnxlight/kernels/convolution/affine.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/normalization/layer_norm.h"
#include "onnxlight/kernels/toolkit/slices.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

template <bool kQuantized>
class EmbedLayerNormalization final : public KernelBase {
 public:
  explicit EmbedLayerNormalization(Attributes& attrs)
      : norm_{true, -1, attrs.Float("epsilon", 1e-12F)} {
    attrs.Ignore("mask_index_type");  // The node's outputs say the same.
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& ids = rt.Input(kWordIds);
    RequireRank(ids, 2, "input_ids");
    Require(rt.HasInput(kSegmentIds) == rt.HasInput(kSegments),
            {"segment_ids and segment_embedding come only together"});
    Tensor sum = WideCopy(rt, LookUp(rt, kWords, ids, "input_ids"));
    const auto in_order = [](int64_t /*item*/, int64_t token) { return token; };
    const Tensor positions = !kQuantized && rt.HasInput(kPositionIds)
                                 ? rt.Input(kPositionIds)
                                 : MakePositions(rt, 1, ids.dim(1), in_order);
    AddTo(rt, sum, LookUp(rt, kPositions, positions, "position_ids"));
    if (rt.HasInput(kSegments)) {
      AddTo(rt, sum, LookUp(rt, kSegments, rt.Input(kSegmentIds), "segment_ids"));
    }
    const Tensor gamma = AsReals(rt, kGamma, rt.Input(kGamma));
    const Tensor beta = AsReals(rt, kBeta, rt.Input(kBeta));
    const DataType type = kQuantized ? kFloat : rt.Input(kWords).type();
    SetOutputAs(rt, 0, norm_.Apply(rt, sum, gamma, &beta).y, type);
    rt.SetOutput(1, UnmaskedCounts(rt));
    SetOutputAs(rt, 2, sum, type);
  }

 private:
  enum Input : uint8_t {
    kWordIds,
    kSegmentIds,
    kWords,
    kPositions,
    kSegments,
    kGamma,
    kBeta,
    kMask,
    kPositionIds
  };
  // In the quantized form, the scale and the zero point of a table are so many inputs after it.
  static constexpr int kToScale = 6;
  static constexpr int kToZeroPoint = 11;

  // `values` are from that input.
  static Tensor AsReals(RuntimeContext& rt, int input, const Tensor& values) {
    if (!kQuantized) return values;
    const Tensor centered =
        MinusZeroPoint(rt, values, &rt.Input(input + kToZeroPoint), kWholeTensor);
    return ScaledSums(rt, centered, kWholeTensor, 1, rt.Input(input + kToScale), 1);
  }

  static Tensor LookUp(RuntimeContext& rt, int input, const Tensor& ids, const char* what) {
    const Tensor& table = rt.Input(input);
    RequireRank(table, 2, "an embedding");
    RequireRank(ids, 2, what);
    const Shape rows = ReadInts(ids, what);
    for (const int64_t row : rows) {
      Require(row >= 0 && row < table.dim(0),
              {what, " has ", row, ", and its embedding has ", table.dim(0), " rows"});
    }
    const Shape shape{ids.dim(0), ids.dim(1), table.dim(1)};
    return AsReals(rt, input, TakeAlong(rt, table, 0, rows).Reshaped(shape));
  }

  // Zeros, if there is no mask.
  static Tensor UnmaskedCounts(RuntimeContext& rt) {
    const Tensor& ids = rt.Input(kWordIds);
    Tensor counts = rt.Zeros(kInt32, {ids.dim(0)});
    if (!rt.HasInput(kMask)) return counts;
    const Tensor& mask = rt.Input(kMask);
    RequireType(mask, kInt32, "mask");
    RequireShape(mask, ids.shape(), "mask");
    const auto* row = mask.Data<int32_t>();
    for (int32_t& count : counts.MutableValues<int32_t>()) {
      count = static_cast<int32_t>(std::count(row, row + ids.dim(1), 1));
      row += ids.dim(1);
    }
    return counts;
  }

  LayerNorm norm_;
};

}  // namespace

void RegisterEmbedLayerNorm() {
  Register<EmbedLayerNormalization<false>>("com.microsoft:EmbedLayerNormalization", {1, 9, 3});
  Register<EmbedLayerNormalization<true>>("com.microsoft:QEmbedLayerNormalization", {1, 18, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
