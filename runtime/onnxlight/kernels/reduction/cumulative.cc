// CumSum and CumProd.
#include <array>

#include "onnxlight/kernels/reduction/folds.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

template <template <class> class Fold>
class Cumulative final : public KernelBase {
 public:
  explicit Cumulative(Attributes& attrs)
      : exclusive_(attrs.Bool("exclusive", false)), reverse_(attrs.Bool("reverse", false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const AroundAxis around(x.shape(), Axis(ReadInt(rt.Input(1), "axis"), x.rank()));
    Dispatch(Summable(), SummedAs(x.type()), [&]<class T>() {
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

 private:
  template <class T>
  void Scan(const T* x, const AroundAxis& around, int64_t width, T* y) const {
    std::array<Accumulator<T>, kTileWidth> totals;
    std::fill_n(totals.begin(), width, Fold<T>::Empty());
    for (int64_t i = 0; i < around.length; ++i) {
      const int64_t row = (reverse_ ? around.length - 1 - i : i) * around.inner;
      for (int64_t j = 0; j < width; ++j) {
        const Accumulator<T> before = totals[j];
        totals[j] = Fold<T>::Join(before, x[row + j]);
        y[row + j] = static_cast<T>(exclusive_ ? before : totals[j]);
      }
    }
  }

  bool exclusive_;
  bool reverse_;
};

}  // namespace

void RegisterCumulativeKernels() {
  Register<Cumulative<SumFold>>("CumSum", {2, 2});
  Register<Cumulative<ProductFold>>("CumProd", {2, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
