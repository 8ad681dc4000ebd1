// softmax(query * key) * value, as an exporter has spelled it out. A second output is the softmax.
#include <algorithm>
#include <array>

#include "onnxlight/cpu/attention/attention.h"
#include "onnxlight/cpu/attention/operators.h"
#include "onnxlight/cpu/gemm/bfloat16.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// What it throws sends it to the original nodes.
class FusedAttention final : public TunedKernel {
 public:
  FusedAttention(Attributes& attrs, RuntimeContext& rt)
      : perms_{attrs.Ints("query_perm"), attrs.Ints("key_perm"), attrs.Ints("value_perm"),
               attrs.Ints("result_perm")},
        allows_zero_(attrs.Ints("allowzero")),
        swaps_key_(attrs.Bool("swaps_key", false)),
        needs_float_(attrs.Bool("needs_float", false)),
        softmax_axis_(attrs.Int("axis")),
        scale_(attrs.Float("scale")),
        hides_(attrs.Bool("hides", false)),
        hidden_score_(attrs.Float("hidden_score", 0)),
        zero_rows_(attrs.Bool("zeroes_nan", false) ? ZeroRows::kAllWithNan : ZeroRows::kNone),
        multiplies_pairs_(MultipliesPairs(rt)) {}

 private:
  // The second bias is added between two Reshapes, and two more may follow the softmax.
  enum Input : uint8_t {
    kQuery,
    kKey,
    kValue,
    kBias,
    kMask,
    kScales,
    kSecondBias,
    kShapeForBias,
    kShapeForSoftmax,
    kShapeForCaller,
    kShapeForProduct,
  };
  static constexpr int kResult = 3;

  bool HasFittingTypes(const RuntimeContext& rt, DataType type) const {
    return IsFloatOrHalf(type) && (!needs_float_ || type == kFloat) &&
           std::ranges::all_of(
               std::array{kKey, kValue, kBias, kScales, kSecondBias}, [&](int input) {
                 return !rt.HasInput(input) || rt.InputValue(input).element_type() == type;
               });
  }

  View Operand(RuntimeContext& rt, int input) const {
    View view = View::Of(rt.InputValue(input)).Transposed(perms_[input]);
    if (input != kKey || swaps_key_) return view;
    Shape perm = Shape::Filled(view.rank(), 0);
    for (int axis = 0; axis < perm.rank(); ++axis) perm[axis] = axis;
    std::swap(perm[perm.rank() - 2], perm[perm.rank() - 1]);
    return view.Transposed(perm);
  }

  Shape Reshaped(RuntimeContext& rt, const Shape& from, int input) const {
    if (!rt.HasInput(input)) return from;
    return ResolvedShape(from, ReadInts(rt.Input(input), "a shape"),
                         allows_zero_[input - kShapeForBias] != 0);
  }

  // The Reshapes may regroup the matrices, and must bring the scores back to their own shape.
  bool ConnectScores(RuntimeContext& rt, Attention& a, Tensor& weights) const {
    const Shape& scores = a.score_shape;
    const Shape for_bias = Reshaped(rt, scores, kShapeForBias);
    const Shape for_softmax = Reshaped(rt, for_bias, kShapeForSoftmax);
    const Shape for_caller = Reshaped(rt, for_softmax, kShapeForCaller);
    if (for_bias.back() != a.keys || for_bias[for_bias.rank() - 2] != a.queries ||
        for_softmax != scores || Reshaped(rt, for_caller, kShapeForProduct) != scores ||
        (softmax_axis_ != -1 && softmax_axis_ != scores.rank() - 1)) {
      return false;
    }
    if (rt.HasOutput(1))
      a.weights = (weights = rt.Allocate(kFloat, for_caller)).MutableData<float>();
    if (rt.HasInput(kBias)) a.AddBias(rt, rt.Input(kBias), scores);
    if (rt.HasInput(kSecondBias)) a.AddBias(rt, rt.Input(kSecondBias), for_bias);
    if (const FloatInput scales(rt, kScales); scales.tensor() != nullptr) {
      a.scales = View(*scales.tensor()).Expanded(scores).AsMatrices(rt, View::kMayRepeat);
    }
    if (const Tensor* mask = rt.OptionalInput(kMask)) {
      if (mask->type() != kBool) return false;
      a.mask = View(*mask).Expanded(scores).AsMatrices(rt, View::kMayRepeat);
    }
    return true;
  }

  bool TryRun(RuntimeContext& rt) override {
    const DataType type = rt.InputValue(kQuery).element_type();
    if (!HasFittingTypes(rt, type)) return false;
    Attention a(rt, Operand(rt, kQuery), Operand(rt, kKey), Operand(rt, kValue));
    a.multiplies_pairs = multiplies_pairs_;
    a.scale = scale_;
    a.hides = hides_;
    a.hidden_score = hidden_score_;
    a.zero_rows = zero_rows_;
    Tensor weights;
    if (!ConnectScores(rt, a, weights)) return false;

    Shape shape = a.result_shape;
    const Shape perm = Axes(perms_[kResult], shape.rank());
    Shape inverse = perm;
    for (int axis = 0; axis < perm.rank(); ++axis) {
      shape[axis] = a.result_shape[perm[axis]];
      inverse[perm[axis]] = axis;
    }
    Tensor y = rt.Allocate(kFloat, shape);
    a.Run(rt, View(y).Transposed(inverse));
    SetFloatOutput(rt, std::move(y), type);
    if (rt.HasOutput(1)) rt.SetOutput(1, type == kFloat ? weights : OtherPrecision(rt, weights));
    return true;
  }

  std::array<Shape, 4> perms_;  // That of the result leaves the last axis where it is.
  Shape allows_zero_;           // For each Reshape.
  bool swaps_key_;              // Its last two axes, after its perm.
  bool needs_float_;            // The nodes had casts to that type.
  int64_t softmax_axis_;
  float scale_;
  bool hides_;
  float hidden_score_;
  ZeroRows zero_rows_;
  bool multiplies_pairs_;
};

}  // namespace

void RegisterFusedAttention(Backend& backend) {
  RegisterFused(backend, "Attention", Make<FusedAttention>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
