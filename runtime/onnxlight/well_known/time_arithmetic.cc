// Sums, products and quotients of seconds with nanoseconds.
#include "onnxlight/system/error.h"
#include "onnxlight/well_known/time_value.h"

namespace ONNX_LIGHT_NAMESPACE::well_known {
namespace {

Time Sum(Time a, Time b) { return MakeDuration(a.seconds + b.seconds, a.nanos + b.nanos); }
Time Negated(Time time) { return {-time.seconds, -time.nanos}; }
bool IsNegative(Time time) { return time.seconds < 0 || time.nanos < 0; }

// Long division in base 2, for a positive divisor and a dividend that is not negative.
Division DivideMagnitudes(Time dividend, Time divisor) {
  if (IsNegative(Sum(dividend, Negated(divisor)))) return {{}, dividend};
  Division result = DivideMagnitudes(dividend, Sum(divisor, divisor));
  result.quotient = Sum(result.quotient, result.quotient);
  if (const Time rest = Sum(result.remainder, Negated(divisor)); !IsNegative(rest)) {
    result = {Sum(result.quotient, {0, 1}), rest};
  }
  return result;
}

}  // namespace

bool IsTimestamp(Time time) {
  return time.seconds >= kFirstTimestamp && time.seconds <= kLastTimestamp && time.nanos >= 0 &&
         time.nanos < kNanosPerSecond;
}

bool IsDuration(Time time) {
  const bool signs_differ =
      (time.seconds < 0 && time.nanos > 0) || (time.seconds > 0 && time.nanos < 0);
  return time.seconds >= -kLongestDuration && time.seconds <= kLongestDuration &&
         time.nanos > -kNanosPerSecond && time.nanos < kNanosPerSecond && !signs_differ;
}

Time MakeTimestamp(int64_t seconds, int64_t nanos) {
  const Time time{seconds + nanos / kNanosPerSecond, static_cast<int32_t>(nanos % kNanosPerSecond)};
  if (time.nanos >= 0) return time;
  return {time.seconds - 1, time.nanos + kNanosPerSecond};
}

Time MakeDuration(int64_t seconds, int64_t nanos) {
  const Time time = MakeTimestamp(seconds, nanos);
  if (time.seconds >= 0 || time.nanos == 0) return time;
  return {time.seconds + 1, time.nanos - kNanosPerSecond};
}

Time Multiply(Time duration, int64_t factor) {
  return MakeDuration(duration.seconds * factor + duration.nanos * (factor / kNanosPerSecond),
                      duration.nanos * (factor % kNanosPerSecond));
}

Division Divide(Time dividend, Time divisor) {
  dividend = MakeDuration(dividend.seconds, dividend.nanos);
  divisor = MakeDuration(divisor.seconds, divisor.nanos);
  if (divisor.seconds == 0 && divisor.nanos == 0) {
    wire::Fail(wire::kBadInput, {"a Duration is divided by zero"});
  }
  const auto magnitude = [](Time time) { return IsNegative(time) ? Negated(time) : time; };
  Division result = DivideMagnitudes(magnitude(dividend), magnitude(divisor));
  if (IsNegative(dividend) != IsNegative(divisor)) result.quotient = Negated(result.quotient);
  if (IsNegative(dividend)) result.remainder = Negated(result.remainder);
  return result;
}

}  // namespace ONNX_LIGHT_NAMESPACE::well_known
