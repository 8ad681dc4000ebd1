// CumSum, CumProd and LogCumSumExp.
#include <array>
#include <optional>

#include "onnxlight/kernels/reduction/folds.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

template <template <class> class Fold, class List>
class Cumulative : public KernelBase {
 public:
  explicit Cumulative(Attributes& attrs)
      : exclusive_(attrs.Bool("exclusive", false)), reverse_(attrs.Bool("reverse", false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const int64_t axis = axis_ ? *axis_ : ReadInt(rt.Input(1), "axis");
    const AroundAxis around(x.shape(), Axis(axis, x.rank()));
    Dispatch(List(), SummedAs(x.type()), [&]<class T>() {
      const Tensor wide = InputAs<T>(rt, 0);
      Tensor y = rt.Allocate(kTypeOf<T>, x.shape());
      const T* in = wide.Data<T>();
      T* out = y.MutableData<T>();
      if (!y.empty()) {
        ForEachTile(rt, around, [&](Tile tile) {
          Scan(in + tile.offset, around, tile.width, out + tile.offset);
        });
      }
      SetOutputAs(rt, 0, y, x.type());
    });
  }

 protected:
  // For an operator whose axis is no input.
  explicit Cumulative(int64_t axis) : axis_(axis) {}

 private:
  template <class T>
  void Scan(const T* x, const AroundAxis& around, int64_t width, T* y) const {
    std::array<typename Fold<T>::State, kTileWidth> totals;
    std::fill_n(totals.begin(), width, Fold<T>::Empty());
    for (int64_t i = 0; i < around.length; ++i) {
      const int64_t row = (reverse_ ? around.length - 1 - i : i) * around.inner;
      for (int64_t j = 0; j < width; ++j) {
        const auto before = totals[j];
        totals[j] = Fold<T>::Join(before, Fold<T>::Lift(x[row + j]));
        y[row + j] = Fold<T>::Finish(exclusive_ ? before : totals[j], exclusive_ ? i : i + 1);
      }
    }
  }

  std::optional<int64_t> axis_;
  bool exclusive_ = false;
  bool reverse_ = false;
};

struct LogCumSumExp final : Cumulative<LogSumExpFold, Reals> {
  explicit LogCumSumExp(Attributes& attrs) : Cumulative(attrs.Int("axis", 0)) {}
};

}  // namespace

void RegisterCumulativeKernels() {
  Register<Cumulative<SumFold, Summable>>("CumSum", {2, 2});
  Register<Cumulative<ProductFold, Summable>>("CumProd", {2, 2});
  Register<LogCumSumExp>("LogCumSumExp", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
