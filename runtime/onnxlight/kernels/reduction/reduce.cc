// The Reduce operators.
#include <array>
#include <numeric>
#include <string_view>
#include <utility>

#include "onnxlight/kernels/reduction/folds.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Halving a long row makes the rounding error grow with the logarithm of its length. Within a
// short one, independent states let the steps overlap.
template <class Fold, class T>
typename Fold::State FoldRow(const T* x, int64_t count) {
  constexpr int kStates = 8;
  if (count > 2048) {
    const int64_t half = count / 2 / kStates * kStates;
    return Fold::Join(FoldRow<Fold>(x, half), FoldRow<Fold>(x + half, count - half));
  }
  auto total = Fold::Empty();
  int64_t i = 0;
  if (count >= 2 * kStates) {
    std::array<typename Fold::State, kStates> states;
    states.fill(Fold::Empty());
    for (; i + kStates <= count; i += kStates) {
      for (int j = 0; j < kStates; ++j) states[j] = Fold::Join(states[j], Fold::Lift(x[i + j]));
    }
    for (const auto& state : states) total = Fold::Join(total, state);
  }
  for (; i < count; ++i) total = Fold::Join(total, Fold::Lift(x[i]));
  return total;
}

template <class Fold, class T>
void FoldTile(const T* x, const AroundAxis& around, int64_t width, T* y) {
  if (around.inner == 1) {
    *y = Fold::Finish(FoldRow<Fold>(x, around.length), around.length);
    return;
  }
  std::array<typename Fold::State, kTileWidth> states;
  std::fill_n(states.begin(), width, Fold::Empty());
  for (int64_t i = 0; i < around.length; ++i) {
    const T* row = x + i * around.inner;
    for (int64_t j = 0; j < width; ++j) states[j] = Fold::Join(states[j], Fold::Lift(row[j]));
  }
  for (int64_t j = 0; j < width; ++j) y[j] = Fold::Finish(states[j], around.length);
}

template <class Fold>
void RefoldWithCare(const double* x, const AroundAxis& around, int64_t width, double* y) {
  for (int64_t lane = 0; lane < width; ++lane) {
    if (Fold::NeedsCare(y[lane])) FoldTile<typename Fold::Careful>(x + lane, around, 1, y + lane);
  }
}

template <template <class> class Fold, class List>
void FoldLanes(RuntimeContext& rt, const Tensor& x, const AroundAxis& around, Tensor& y) {
  Dispatch(List(), x.type(), [&]<class T>() {
    const T* in = x.Data<T>();
    T* out = y.MutableData<T>();
    if (y.empty()) return;
    ForEachTile(rt, around, [&](Tile tile) {
      FoldTile<Fold<T>>(in + (x.empty() ? 0 : tile.offset), around, tile.width,
                        out + tile.first_lane);
      if constexpr (std::is_same_v<T, double> && requires { typename Fold<T>::Careful; }) {
        if (x.empty()) return;
        RefoldWithCare<Fold<T>>(in + tile.offset, around, tile.width, out + tile.first_lane);
      }
    });
  });
}

// `x` as [outer, length, inner] with all marked axes in the middle. Moves the elements only if a
// kept axis lies between marked ones.
Tensor GroupAxes(RuntimeContext& rt, const Tensor& x, const Shape& is_reduced) {
  Shape kept;
  Shape reduced;
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
  bool is_split = false;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (is_reduced[axis] != 0) {
      reduced.push_back(axis);
      is_split = is_split || (x.dim(axis) != 1 && inner != 1);
      length *= x.dim(axis);
    } else {
      kept.push_back(axis);
      (length == 1 ? outer : inner) *= x.dim(axis);
    }
  }
  if (!is_split || x.empty()) return x.Reshaped({outer, length, inner});
  kept.append(reduced);
  return Transposed(rt, x, kept).Reshaped({outer * inner, length, 1});
}

struct Reduction {
  DataType (*computed_as)(DataType);
  void (*fold)(RuntimeContext&, const Tensor&, const AroundAxis&, Tensor&);
};

class Reduce final : public KernelBase {
 public:
  // The axes went from an attribute to an input in opset 13 or 18; a node has one or the other.
  Reduce(Attributes& attrs, Reduction reduction)
      : reduction_(reduction),
        axes_(attrs.Ints("axes")),
        keeps_dims_(attrs.Bool("keepdims", true)),
        empty_means_none_(attrs.Bool("noop_with_empty_axes", false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Shape is_reduced = MarkAxes(rt, x.rank());
    Shape shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (is_reduced[axis] == 0 || keeps_dims_)
        shape.push_back(is_reduced[axis] != 0 ? 1 : x.dim(axis));
    }
    const Tensor lanes =
        GroupAxes(rt, Convert(rt, x, reduction_.computed_as(x.type())), is_reduced);
    Tensor y = rt.Allocate(lanes.type(), std::move(shape));
    reduction_.fold(rt, lanes, AroundAxis(lanes.shape(), 1), y);
    SetOutputAs(rt, 0, y, x.type());
  }

 private:
  Shape MarkAxes(RuntimeContext& rt, int rank) const {
    const Tensor* input = rt.OptionalInput(1);
    Require(input == nullptr || axes_.empty(), {"axes is both an attribute and an input"});
    const Shape axes = input != nullptr ? ReadInts(*input, "axes") : axes_;
    Shape marks = Shape::Filled(rank, axes.empty() && !empty_means_none_ ? 1 : 0);
    // As in onnxruntime, an axis may come twice, and a scalar has the one that PyTorch gives it.
    if (rank == 0) marks = {0};
    for (const int64_t axis : axes) marks[Axis(axis, marks.rank())] = 1;
    return marks;
  }

  Reduction reduction_;
  Shape axes_;
  bool keeps_dims_;
  bool empty_means_none_;
};

DataType AsReal(DataType type) { return IsInteger(type) ? kDouble : Widened(type); }
DataType AsOrdered(DataType type) { return type == kBool ? kUint8 : Widened(type); }

template <template <class> class Fold, class List, DataType (*kComputedAs)(DataType)>
void RegisterReduce(std::string_view name) {
  Register(name, KernelFactory{{1, 2}, [](Attributes& attrs, RuntimeContext&) -> KernelBase* {
                                 return new Reduce(attrs, {kComputedAs, FoldLanes<Fold, List>});
                               }});
}

}  // namespace

void RegisterReduceKernels() {
  RegisterReduce<SumFold, Summable, SummedAs>("ReduceSum");
  RegisterReduce<ProductFold, Summable, SummedAs>("ReduceProd");
  RegisterReduce<MeanFold, Summable, SummedAs>("ReduceMean");
  RegisterReduce<L1Fold, Summable, SummedAs>("ReduceL1");
  RegisterReduce<SquareSumFold, Summable, SummedAs>("ReduceSumSquare");
  RegisterReduce<L2Fold, Reals, AsReal>("ReduceL2");
  RegisterReduce<LogSumFold, Reals, AsReal>("ReduceLogSum");
  RegisterReduce<LogSumExpFold, Reals, AsReal>("ReduceLogSumExp");
  RegisterReduce<MaxFold, Numbers, AsOrdered>("ReduceMax");
  RegisterReduce<MinFold, Numbers, AsOrdered>("ReduceMin");
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
