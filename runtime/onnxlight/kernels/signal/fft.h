#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::signal {

// The forward discrete Fourier transform of one length, in O(n log n) steps whatever its factors.
// T is float or double. Threads may share it.
template <class T>
class Fft {
 public:
  using Complex = std::complex<T>;
  static constexpr DataType kType = std::is_same_v<T, float> ? kComplex64 : kComplex128;

  // Of a tensor of that type.
  static Complex* ComplexData(Tensor& x) { return static_cast<Complex*>(x.mutable_bytes()); }
  static const Complex* ComplexData(const Tensor& x) {
    return static_cast<const Complex*>(x.bytes());
  }

  Fft(RuntimeContext& rt, int64_t length);

  // Of the buffer that Run needs, in complex numbers.
  int64_t buffer_size() const { return 2 * size_; }
  // Transforms the start of `buffer`, and returns where in it the result lies.
  Complex* Run(Complex* buffer) const;

 private:
  // Returns the one of the two that holds the result.
  Complex* RunPasses(Complex* data, Complex* spare) const;
  void RunPass(int64_t radix, int64_t stride, const Complex* in, Complex* out) const;

  int64_t length_;
  int64_t size_;  // That of the passes: the length if its factors are small, else a power of two.
  std::vector<int64_t> radices_;
  Tensor roots_;
  // For Bluestein's method, which makes the transform a convolution of any larger size.
  Tensor chirp_;
  Tensor filter_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::signal
