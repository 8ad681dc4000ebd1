#include <complex>
#include <string>

#include "onnxlight/kernels/convolution/columns.h"
#include "onnxlight/kernels/convolution/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Strings that meet on a pixel are joined.
template <class T>
void FoldImages(RuntimeContext& rt, const Window& window, const Tensor& columns, Tensor& y) {
  if (columns.empty()) return;
  const auto* in = static_cast<const T*>(columns.bytes());
  auto* out = static_cast<T*>(y.mutable_bytes());
  const int64_t size = window.tap_count * window.position_count;
  rt.ParallelFor(columns.size() / size, static_cast<double>(size), [&](int64_t begin, int64_t end) {
    Fold(window, in + begin * size, end - begin, {0, window.position_count},
         out + begin * window.image_size);
  });
}

class Col2Im final : public KernelBase {
 public:
  explicit Col2Im(Attributes& attrs) {
    window_.strides = attrs.Ints("strides");
    window_.dilations = attrs.Ints("dilations");
    window_.pads = attrs.Ints("pads");
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    RequireRank(x, 3, "input");
    WindowAttributes blocks = window_;
    blocks.kernel_shape = ReadInts(rt.Input(2), "block_shape");
    Shape one_image{1, 1};
    one_image.append(ReadInts(rt.Input(1), "image_shape"));
    const Window window = blocks.Slide(one_image);
    Require(x.dim(1) % window.tap_count == 0,
            {x.dim(1), " rows are no whole number of blocks of ", window.tap_count});
    Require(x.dim(2) == window.position_count,
            {"the input has ", x.dim(2), " blocks; the image has ", window.position_count});

    // Sums of uint64 wrap as those of every narrower integer do.
    const bool is_whole = IsInteger(x.type()) || x.type() == kBool;
    const Tensor columns = Convert(rt, x, is_whole ? kUint64 : Widened(x.type()));
    Tensor y = rt.Zeros(columns.type(), window.ImageShape(x.dim(0), x.dim(1) / window.tap_count));
    if (y.type() == kComplex64) {
      FoldImages<std::complex<float>>(rt, window, columns, y);
    } else if (y.type() == kComplex128) {
      FoldImages<std::complex<double>>(rt, window, columns, y);
    } else {
      Dispatch(Reals::With<uint64_t, std::string>(), y.type(),
               [&]<class T>() { FoldImages<T>(rt, window, columns, y); });
    }
    SetOutputAs(rt, 0, y, x.type());
  }

 private:
  WindowAttributes window_;
};

}  // namespace

void RegisterCol2Im() { Register<Col2Im>("Col2Im", {3, 3}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
