// Conv and ConvTranspose.
#include "onnxlight/kernels/convolution/columns.h"
#include "onnxlight/kernels/convolution/convolve.h"
#include "onnxlight/kernels/convolution/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class Conv final : public KernelBase {
 public:
  explicit Conv(Attributes& attrs) : convolution_(attrs) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (!IsReal(x.type())) FailType(x.type());
    SetOutputAs(rt, 0, convolution_.Apply(rt, x, rt.Input(1), rt.OptionalInput(2)), x.type());
  }

 private:
  Convolution convolution_;
};

// Multiplies the transposed weights with the input, and folds the columns that this gives into y.
template <class T>
void AddSpreadInput(RuntimeContext& rt, const ConvChannels& channels, const Window& window,
                    const T* x, const T* weights, T* y) {
  const int64_t rows = channels.group_outputs * window.tap_count;
  const int64_t depth = channels.group_inputs;
  const int64_t count = window.position_count;
  const int64_t width = ColumnsInTile(rows, window);
  const double cost = static_cast<double>(rows * depth) * static_cast<double>(count);
  rt.ParallelFor(channels.batch * channels.groups, cost, [&](int64_t begin, int64_t end) {
    Tensor scratch = rt.Allocate(kTypeOf<T>, {rows, width});
    T* columns = scratch.MutableData<T>();
    for (int64_t block = begin; block < end; ++block) {
      const MatrixView<T> filters{weights + block % channels.groups * depth * rows, rows};
      for (int64_t first = 0; first < count; first += width) {
        rt.ThrowIfCancelled();
        const IndexRange tile{first, std::min(first + width, count)};
        scratch.Zero();
        AddProduct<T>(rt, rows, tile.size(), depth, filters.Transposed(),
                      {x + block * depth * count + first, count}, columns, tile.size());
        Fold(window, columns, channels.group_outputs, tile,
             y + block * channels.group_outputs * window.image_size);
      }
    }
  });
}

class ConvTranspose final : public KernelBase {
 public:
  explicit ConvTranspose(Attributes& attrs)
      : window_(WindowAttributes::OfConvTranspose(attrs)), groups_(attrs.Int("group", 1)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Tensor& weights = rt.Input(1);
    RequireType(weights, x.type(), "the weights");
    const auto channels = ConvChannels::OfConvTranspose(x.shape(), weights.shape(), groups_);
    const Window window = window_.SlideTransposed(x.shape(), weights.shape());
    Dispatch(Reals(), x.type(), [&]<class T>() {
      Tensor y =
          StartFromBias(rt, kTypeOf<T>, window.ImageShape(channels.batch, channels.outputs()),
                        rt.OptionalInput(2));
      if (!x.empty() && !y.empty()) {
        AddSpreadInput(rt, channels, window, InputAs<T>(rt, 0).template Data<T>(),
                       InputAs<T>(rt, 1).template Data<T>(), y.MutableData<T>());
      }
      SetOutputAs(rt, 0, y, x.type());
    });
  }

 private:
  WindowAttributes window_;
  int64_t groups_;
};

}  // namespace

void RegisterConv() {
  Register<Conv>("Conv", {2, 3});
  Register<ConvTranspose>("ConvTranspose", {2, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
