// The pools whose window is the whole image.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "onnxlight/kernels/convolution/pool_pass.h"
#include "onnxlight/kernels/convolution/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// `reduce` takes the span of one image.
template <class Reduce>
void PoolImages(RuntimeContext& rt, const Reduce& reduce) {
  const Tensor& x = rt.Input(0);
  Require(x.rank() >= 2, {"the input has rank ", x.rank(), "; expected at least 2"});
  Shape shape = Shape::Filled(x.rank(), 1);
  shape[0] = x.dim(0);
  shape[1] = x.dim(1);
  const int64_t size = x.shape().Product(2, x.rank());
  Dispatch(Reals(), x.type(), [&]<class T>() {
    const Tensor wide = InputAs<T>(rt, 0);
    Tensor y = rt.Allocate(kTypeOf<T>, shape);
    const T* in = wide.Data<T>();
    T* out = y.MutableData<T>();
    rt.ParallelFor(y.size(), static_cast<double>(size), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        out[i] = static_cast<T>(reduce(std::span(in + i * size, static_cast<size_t>(size))));
      }
    });
    SetOutputAs(rt, 0, y, x.type());
  });
}

void GlobalAveragePool(RuntimeContext& rt) {
  PoolImages(rt, [](auto image) {
    return std::accumulate(image.begin(), image.end(), 0.0) / static_cast<double>(image.size());
  });
}

void GlobalMaxPool(RuntimeContext& rt) {
  PoolImages(rt, []<class T>(std::span<const T> image) {
    T best = image.empty() ? std::numeric_limits<T>::lowest() : image[0];
    for (const T value : image) best = value > best || std::isnan(best) ? value : best;
    return best;
  });
}

class GlobalLpPool final : public KernelBase {
 public:
  GlobalLpPool(Attributes& attrs, int opset) : p_(ReadPoolExponent(attrs, opset)) {}

  void Run(RuntimeContext& rt) override {
    PoolImages(rt, [&](auto image) {
      // In units of the largest value, no power overflows, and not all of them vanish.
      double unit = 0;
      for (const double value : image) unit = std::max(unit, std::abs(value));
      if (unit == 0 || std::isinf(unit)) unit = 1;
      double sum = 0;
      for (const double value : image) sum += std::pow(std::abs(value) / unit, p_);
      return unit * std::pow(sum, 1 / p_);
    });
  }

 private:
  double p_;
};

}  // namespace

void RegisterGlobalPool() {
  Register("GlobalAveragePool", {1, 1}, GlobalAveragePool);
  Register("GlobalMaxPool", {1, 1}, GlobalMaxPool);
  Register<GlobalLpPool>("GlobalLpPool", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
