#include "onnxlight/kernels/signal/fft.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <utility>

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::signal {
namespace {

constexpr int64_t kRadices[] = {4, 2, 3, 5, 7, 11, 13};
constexpr int64_t kMaxRadix = 13;

// The standard product calls a library function, to recover infinities.
template <class T>
std::complex<T> Times(std::complex<T> a, std::complex<T> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// exp(-2 pi i k / n)
template <class T>
std::complex<T> Root(int64_t k, int64_t n) {
  const double angle = -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n);
  return std::complex<T>(std::polar(1.0, angle));
}

// Returns whether the radices make up all of `size`.
bool Factor(int64_t size, std::vector<int64_t>& radices) {
  radices.clear();
  for (const int64_t radix : kRadices) {
    for (; size % radix == 0; size /= radix) radices.push_back(radix);
  }
  return size == 1;
}

}  // namespace

template <class T>
Fft<T>::Fft(RuntimeContext& rt, int64_t length) : length_(length), size_(length) {
  if (!Factor(size_, radices_)) {
    size_ =
        static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(CheckedMul(length, 4) / 2 - 1)));
    Factor(size_, radices_);
  }
  roots_ = rt.Allocate(kType, {size_});
  Complex* roots = ComplexData(roots_);
  for (int64_t k = 0; k < size_; ++k) roots[k] = Root<T>(k, size_);
  if (size_ == length_) return;

  chirp_ = rt.Allocate(kType, {length_});
  Tensor buffer = rt.Zeros(kType, {buffer_size()});
  Complex* chirp = ComplexData(chirp_);
  Complex* taps = ComplexData(buffer);
  // k * k is kept modulo the period, where it neither overflows nor costs precision.
  for (int64_t k = 0, square = 0; k < length_; square = (square + 2 * k + 1) % (2 * length_), ++k) {
    chirp[k] = Root<T>(square, 2 * length_);
    taps[k] = taps[(size_ - k) % size_] = std::conj(chirp[k]) / static_cast<T>(size_);
  }
  filter_ = buffer.Part(RunPasses(taps, taps + size_) - taps, {size_});
}

template <class T>
std::complex<T>* Fft<T>::Run(Complex* buffer) const {
  if (size_ == length_) return RunPasses(buffer, buffer + size_);
  const Complex* chirp = ComplexData(chirp_);
  const Complex* filter = ComplexData(filter_);
  for (int64_t k = 0; k < length_; ++k) buffer[k] = Times(buffer[k], chirp[k]);
  std::fill(buffer + length_, buffer + size_, Complex());
  const Complex* spectrum = RunPasses(buffer, buffer + size_);
  // A forward transform between two conjugations is the inverse one.
  for (int64_t k = 0; k < size_; ++k) buffer[k] = std::conj(Times(spectrum[k], filter[k]));
  Complex* result = RunPasses(buffer, buffer + size_);
  for (int64_t k = 0; k < length_; ++k) result[k] = Times(std::conj(result[k]), chirp[k]);
  return result;
}

// Stockham's arrangement, which needs no reordering at the end.
template <class T>
std::complex<T>* Fft<T>::RunPasses(Complex* data, Complex* spare) const {
  int64_t stride = 1;
  for (const int64_t radix : radices_) {
    RunPass(radix, stride, data, spare);
    std::swap(data, spare);
    stride *= radix;
  }
  return data;
}

// Splits each of `stride` interleaved transforms into `radix` shorter ones.
template <class T>
void Fft<T>::RunPass(int64_t radix, int64_t stride, const Complex* in, Complex* out) const {
  const Complex* roots = ComplexData(roots_);
  const int64_t gap = size_ / radix;
  Complex sums[kMaxRadix];
  for (int64_t group = 0; group < gap; group += stride) {
    for (int64_t lane = 0; lane < stride; ++lane) {
      const Complex* x = in + group + lane;
      if (radix == 4) {
        const Complex even = x[0] + x[2 * gap];
        const Complex odd = x[gap] + x[3 * gap];
        const Complex even_difference = x[0] - x[2 * gap];
        const Complex odd_difference = x[gap] - x[3 * gap];
        const Complex turned(odd_difference.imag(), -odd_difference.real());
        sums[0] = even + odd;
        sums[1] = even_difference + turned;
        sums[2] = even - odd;
        sums[3] = even_difference - turned;
      } else if (radix == 2) {
        sums[0] = x[0] + x[gap];
        sums[1] = x[0] - x[gap];
      } else {
        for (int64_t k = 0; k < radix; ++k) {
          Complex sum = x[0];
          for (int64_t i = 1, power = k; i < radix; ++i, power += k) {
            if (power >= radix) power -= radix;
            sum += Times(x[i * gap], roots[power * gap]);
          }
          sums[k] = sum;
        }
      }
      Complex* y = out + group * radix + lane;
      y[0] = sums[0];
      for (int64_t k = 1; k < radix; ++k) y[k * stride] = Times(sums[k], roots[group * k]);
    }
  }
}

template class Fft<float>;
template class Fft<double>;

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::signal
