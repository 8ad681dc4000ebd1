// DFT and STFT.
#include <algorithm>
#include <cmath>

#include "onnxlight/kernels/signal/fft.h"
#include "onnxlight/kernels/signal/operators.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::signal {
namespace {

// The last axis of a signal holds the real part and perhaps the imaginary one.
int64_t PartsOf(const Tensor& x) {
  if (!IsReal(x.type())) FailType(x.type());
  Require(x.rank() >= 2 && (x.dim(-1) == 1 || x.dim(-1) == 2),
          {"the signal must have at least 2 axes, the last of length 1 or 2"});
  return x.dim(-1);
}

template <class T>
std::complex<T> SampleAt(const T* at, int64_t parts) {
  return {at[0], parts == 2 ? at[1] : 0};
}

// Transforms `count` lines, which `load` writes and `store` reads.
template <class T>
void TransformLines(RuntimeContext& rt, int64_t count, int64_t length, bool is_real,
                    utils::FunctionRef<void(int64_t line, std::complex<T>* samples)> load,
                    utils::FunctionRef<void(int64_t line, const std::complex<T>* bins)> store) {
  const Fft<T> fft(rt, length);
  const auto size = static_cast<double>(fft.buffer_size());
  rt.ParallelFor(count, 4 * size * std::log2(size), [&](int64_t begin, int64_t end) {
    Tensor buffer = rt.Allocate(Fft<T>::kType, {fft.buffer_size()});
    for (int64_t line = begin; line < end; ++line) {
      load(line, Fft<T>::ComplexData(buffer));
      std::complex<T>* bins = fft.Run(Fft<T>::ComplexData(buffer));
      if (is_real) {
        // Rounding noise here would flip the phase that a model computes between pi and -pi.
        bins[0].imag(0);
        if (length % 2 == 0) bins[length / 2].imag(0);
      }
      store(line, bins);
    }
  });
}

// Computes in the precision of its input, and at least in float, as onnxruntime does.
class Dft final : public KernelBase {
 public:
  Dft(Attributes& attrs, int opset)
      : axis_(opset < 20 ? attrs.Int("axis", 1) : -2),
        is_inverse_(attrs.Bool("inverse", false)),
        is_onesided_(attrs.Bool("onesided", false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const int64_t parts = PartsOf(x);
    const int axis = Axis(rt.HasInput(2) ? ReadInt(rt.Input(2), "axis") : axis_, x.rank());
    Require(axis != x.rank() - 1, {"the last axis holds the parts of a number, not the signal"});
    int64_t length = gives_reals() ? 2 * (x.dim(axis) - 1) : x.dim(axis);
    if (rt.HasInput(1)) length = ReadInt(rt.Input(1), "dft_length");
    Require(length > 0, {"the length of the transform must be positive, not ", length});

    Shape shape = x.shape();
    shape[axis] = is_onesided_ && !is_inverse_ ? length / 2 + 1 : length;
    shape[x.rank() - 1] = gives_reals() ? 1 : 2;
    Tensor y = rt.Allocate(Widened(x.type()), shape);
    Dispatch(Reals(), x.type(), [&]<class T>() {
      if (!y.empty()) Transform<T>(rt, InputAs<T>(rt, 0), parts, axis, length, y);
    });
    SetOutputAs(rt, 0, y, x.type());
  }

 private:
  // From half of a spectrum.
  bool gives_reals() const { return is_inverse_ && is_onesided_; }

  // The inverse transform is the forward one between two conjugations, scaled.
  template <class T>
  void Transform(RuntimeContext& rt, const Tensor& x, int64_t parts, int axis, int64_t length,
                 Tensor& y) const {
    using Complex = std::complex<T>;
    const int64_t inner = x.shape().Product(axis + 1, x.rank() - 1);
    const int64_t in_length = x.dim(axis);
    const int64_t out_length = y.dim(axis);
    const int64_t out_parts = y.dim(-1);
    const int64_t used = std::min(in_length, gives_reals() ? length / 2 + 1 : length);
    const T scale = is_inverse_ ? 1 / static_cast<T>(length) : 1;
    const T* in = x.Data<T>();
    T* out = y.MutableData<T>();
    const auto load = [&](int64_t line, Complex* samples) {
      const int64_t first = line / inner * in_length * inner + line % inner;
      std::fill(samples + used, samples + length, Complex());
      for (int64_t i = 0; i < used; ++i) {
        const Complex sample = SampleAt(in + (first + i * inner) * parts, parts);
        if (gives_reals() && i > 0) samples[length - i] = sample;
        samples[i] = is_inverse_ ? std::conj(sample) : sample;
      }
    };
    const auto store = [&](int64_t line, const Complex* bins) {
      const int64_t first = line / inner * out_length * inner + line % inner;
      for (int64_t i = 0; i < out_length; ++i) {
        T* at = out + (first + i * inner) * out_parts;
        at[0] = bins[i].real() * scale;
        if (out_parts == 2) at[1] = is_inverse_ ? 0 - bins[i].imag() * scale : bins[i].imag();
      }
    };
    TransformLines<T>(rt, x.shape().Product(0, axis) * inner, length, parts == 1, load, store);
  }

  int64_t axis_;
  bool is_inverse_;
  bool is_onesided_;
};

// Computes in double: a window makes most bins small, and float would drown them in its rounding.
class Stft final : public KernelBase {
 public:
  explicit Stft(Attributes& attrs) : is_onesided_(attrs.Bool("onesided", true)) {}

  void Run(RuntimeContext& rt) override {
    // Exporters leave out the last axis of a real signal, which onnxruntime accepts.
    Tensor given = rt.Input(0);
    if (given.rank() == 2) given = given.Reshaped({given.dim(0), given.dim(1), 1});
    RequireRank(given, 3, "the signal");
    const int64_t parts = PartsOf(given);
    const int64_t samples = given.dim(1);
    const int64_t step = ReadInt(rt.Input(1), "frame_step");
    Require(step > 0, {"frame_step must be positive, not ", step});
    const Tensor window = rt.HasInput(2) ? InputAs<double>(rt, 2) : Tensor();
    int64_t length = rt.HasInput(2) ? window.size() : samples;
    if (rt.HasInput(3)) length = ReadInt(rt.Input(3), "frame_length");
    Require(length > 0 && length <= samples,
            {"a frame of ", length, " samples does not fit a signal of ", samples});
    if (rt.HasInput(2)) RequireShape(window, {length}, "the window");

    const int64_t frames = (samples - length) / step + 1;
    const int64_t bins = is_onesided_ ? length / 2 + 1 : length;
    Tensor y = rt.Allocate(kDouble, {given.dim(0), frames, bins, 2});
    const Tensor x = Convert(rt, given, kDouble);
    const double* weights = rt.HasInput(2) ? window.Data<double>() : nullptr;
    const auto load = [&](int64_t line, std::complex<double>* frame) {
      const double* in =
          x.Data<double>() + (line / frames * samples + line % frames * step) * parts;
      for (int64_t i = 0; i < length; ++i) {
        frame[i] = SampleAt(in + i * parts, parts) * (weights != nullptr ? weights[i] : 1);
      }
    };
    const auto store = [&](int64_t line, const std::complex<double>* spectrum) {
      std::copy_n(reinterpret_cast<const double*>(spectrum), 2 * bins,
                  y.MutableData<double>() + line * bins * 2);
    };
    if (!y.empty())
      TransformLines<double>(rt, given.dim(0) * frames, length, parts == 1, load, store);
    SetOutputAs(rt, 0, y, given.type());
  }

 private:
  bool is_onesided_;
};

}  // namespace

void RegisterTransforms() {
  Register<Dft>("DFT", {1, 3});
  Register<Stft>("STFT", {2, 4});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::signal
