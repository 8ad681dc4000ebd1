// GroupedMatMul, as one matrix product for each group that any token selects.
#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "onnxlight/kernels/linalg/linalg.h"
#include "onnxlight/kernels/toolkit/matrix.h"
#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class GroupedMatMul final : public KernelBase {
 public:
  explicit GroupedMatMul(Attributes& attrs) : transposes_(attrs.Bool("transB", false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(kTokens);
    const Shape shape = CheckedOutputShape(rt);
    const Tensor selections = InputAs<int64_t>(rt, kSelections);
    const std::span<const int64_t> groups = selections.Values<int64_t>();
    const int64_t count = rt.Input(kWeights).dim(0);
    for (const int64_t group : groups) {
      Require(group >= 0 && group < count, {"group ", group, " is outside [0, ", count - 1, "]"});
    }

    // The rows of the output, sorted by their group.
    Tensor numbers = rt.Allocate(kInt64, {selections.size()});
    const std::span<int64_t> order = numbers.MutableValues<int64_t>();
    std::iota(order.begin(), order.end(), int64_t{0});
    std::ranges::sort(order, {}, [groups](int64_t row) { return std::pair(groups[row], row); });

    Dispatch(Reals(), x.type(), [&]<class T>() {
      const Tensor tokens = InputAs<T>(rt, kTokens);
      Tensor y = rt.Allocate(kTypeOf<T>, shape);
      for (size_t first = 0, end = 0; first < order.size() && !y.empty(); first = end) {
        rt.ThrowIfCancelled();
        const int64_t group = groups[order[first]];
        while (end < order.size() && groups[order[end]] == group) ++end;
        WriteRows<T>(rt, tokens, group, order.subspan(first, end - first), y);
      }
      SetOutputAs(rt, 0, y, x.type());
    });
  }

 private:
  enum Input : uint8_t { kTokens, kWeights, kSelections, kBias };

  Shape CheckedOutputShape(const RuntimeContext& rt) const {
    const Tensor& x = rt.Input(kTokens);
    const Tensor& weights = rt.Input(kWeights);
    const Tensor& selections = rt.Input(kSelections);
    RequireRank(x, 2, "the input");
    RequireRank(weights, 3, "weights");
    RequireRank(selections, 2, "group_indices");
    RequireType(weights, x.type(), "weights");
    if (selections.type() != kInt32) RequireType(selections, kInt64, "group_indices");
    RequireShape(selections, {x.dim(0), selections.dim(1)}, "group_indices");
    const int64_t depth = weights.dim(transposes_ ? 2 : 1);
    const int64_t width = weights.dim(transposes_ ? 1 : 2);
    Require(x.dim(1) == depth, {"the inner dimensions differ: ", x.dim(1), " and ", depth});
    if (rt.HasInput(kBias)) {
      RequireType(rt.Input(kBias), x.type(), "bias");
      RequireShape(rt.Input(kBias), {weights.dim(0), width}, "bias");
    }
    return {x.dim(0), selections.dim(1), width};
  }

  // Only this group's weights are widened, as all of them may be far larger than the work.
  template <class T>
  void WriteRows(RuntimeContext& rt, const Tensor& tokens, int64_t group,
                 std::span<const int64_t> rows, Tensor& y) const {
    const auto part_of = [&](int input) {
      return Convert(rt, SliceAlong(rt, rt.Input(input), 0, group, 1), kTypeOf<T>);
    };
    const int64_t count = std::ssize(rows);
    const int64_t depth = tokens.dim(1);
    const int64_t width = y.dim(2);
    const Tensor bias = rt.HasInput(kBias) ? part_of(kBias) : rt.Zeros(kTypeOf<T>, {width});
    Tensor chosen = rt.Allocate(kTypeOf<T>, {count, depth});
    Tensor sums = rt.Allocate(kTypeOf<T>, {count, width});
    for (int64_t i = 0; i < count; ++i) {
      CopyElements(tokens, rows[i] / y.dim(1) * depth, chosen, i * depth, depth);
      CopyElements(bias, 0, sums, i * width, width);
    }
    if (depth > 0) {
      const Tensor weights = part_of(kWeights);
      const MatrixView<T> stored{weights.Data<T>(), weights.dim(2)};
      AddProduct<T>(rt, count, width, depth, {chosen.Data<T>(), depth},
                    transposes_ ? stored.Transposed() : stored, sums.MutableData<T>(), width);
    }
    for (int64_t i = 0; i < count; ++i) CopyElements(sums, i * width, y, rows[i] * width, width);
  }

  bool transposes_;
};

}  // namespace

void RegisterGroupedProductKernel() { Register<GroupedMatMul>("GroupedMatMul", {3, 4}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
