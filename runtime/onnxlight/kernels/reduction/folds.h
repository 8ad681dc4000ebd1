// What each Reduce operator computes. A fold lifts every element to a State, joins the states in
// any order starting from Empty(), and finishes with the result for `count` elements. Where the
// state of doubles can leave their range though the result does not, a Careful fold takes over.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "absl/numeric/int128.h"
#include "onnxlight/kernels/reduction/lanes.h"
#include "onnxlight/kernels/toolkit/arithmetic.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

template <class T>
struct SumFold {
  using State = Accumulator<T>;
  static State Empty() { return 0; }
  static State Lift(T x) { return x; }
  static State Join(State a, State b) { return Plus(a, b); }
  static T Finish(State total, int64_t /*count*/) { return static_cast<T>(total); }
};

template <class T>
struct ProductFold : SumFold<T> {
  static Accumulator<T> Empty() { return 1; }
  static Accumulator<T> Join(Accumulator<T> a, Accumulator<T> b) { return Times(a, b); }
};

struct ScaledMeanFold : SumFold<double> {
  // No tensor has so many elements that a sum of such parts overflows.
  static constexpr double kPart = 0x1p-64;
  static double Lift(double x) { return x * kPart; }
  static double Finish(double total, int64_t count) {
    return total / static_cast<double>(count) / kPart;
  }
};

template <class T>
struct MeanFold {
  // No sum of integers overflows this.
  using State = std::conditional_t<std::is_integral_v<T>, absl::int128, double>;
  static State Empty() { return 0; }
  static State Lift(T x) { return x; }
  static State Join(State a, State b) { return a + b; }
  static T Finish(State total, int64_t count) {
    return count == 0 ? T{0} : static_cast<T>(total / static_cast<State>(count));
  }

  using Careful = ScaledMeanFold;
  static bool NeedsCare(double mean) { return !std::isfinite(mean); }
};

template <class T>
struct L1Fold : SumFold<T> {
  static Accumulator<T> Lift(T x) { return Magnitude(x); }
};

template <class T>
struct SquareSumFold : SumFold<T> {
  static Accumulator<T> Lift(T x) { return Times<Accumulator<T>>(x, x); }
};

struct HypotenuseFold : SumFold<double> {
  static double Join(double a, double b) { return std::hypot(a, b); }
};

template <class T>
struct L2Fold : SquareSumFold<T> {
  static T Finish(double total, int64_t /*count*/) { return static_cast<T>(std::sqrt(total)); }

  using Careful = HypotenuseFold;
  // Under this norm, squares that matter may have been subnormal.
  static bool NeedsCare(double norm) { return norm < 1e-140 || std::isinf(norm); }
};

template <class T>
struct LogSumFold : SumFold<T> {
  static T Finish(double total, int64_t /*count*/) { return static_cast<T>(std::log(total)); }
};

template <class T>
struct LogSumExpFold {
  // Stands for (1 + rest) * exp(peak), which itself may overflow. The 1 is kept apart, as it would
  // round a small rest away.
  struct State {
    T peak;
    double rest;
  };
  static State Empty() { return {-std::numeric_limits<T>::infinity(), -1}; }
  static State Lift(T x) { return {x, 0}; }
  static State Join(State a, State b) {
    if (a.peak == b.peak) return {a.peak, a.rest + (b.rest + 1)};
    if (a.peak < b.peak) return {b.peak, b.rest + (a.rest + 1) * std::exp(a.peak - b.peak)};
    return {a.peak, a.rest + (b.rest + 1) * std::exp(b.peak - a.peak)};
  }
  static T Finish(State total, int64_t /*count*/) {
    return static_cast<T>(total.peak + std::log1p(total.rest));
  }
};

template <class T>
struct MaxFold {
  using State = T;
  using Limits = std::numeric_limits<T>;
  static T Empty() { return Limits::has_infinity ? Negated(Limits::infinity()) : Limits::min(); }
  static T Lift(T x) { return x; }
  static T Join(T a, T b) { return Larger(a, b); }
  static T Finish(T best, int64_t /*count*/) { return best; }
};

template <class T>
struct MinFold : MaxFold<T> {
  using Limits = std::numeric_limits<T>;
  static T Empty() { return Limits::has_infinity ? Limits::infinity() : Limits::max(); }
  static T Join(T a, T b) { return Smaller(a, b); }
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
