// The two numbers of a Timestamp or a Duration: their limits, their text and their arithmetic.
// Internal to onnxlight; programs use time_util.h.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::well_known {

inline constexpr int32_t kNanosPerSecond = 1'000'000'000;
inline constexpr int64_t kFirstTimestamp = -62'135'596'800;   // 0001-01-01T00:00:00Z
inline constexpr int64_t kLastTimestamp = 253'402'300'799;    // 9999-12-31T23:59:59Z
inline constexpr int64_t kLongestDuration = 315'576'000'000;  // 10,000 years of 365.25 days.

struct Time {
  int64_t seconds = 0;
  int32_t nanos = 0;
};

ONNX_LIGHT_PROTO_API bool IsTimestamp(Time time);
ONNX_LIGHT_PROTO_API bool IsDuration(Time time);

// Such as 1972-01-01T10:00:20.021Z and -1.500s. The value must be valid.
ONNX_LIGHT_PROTO_API std::string TimestampText(Time time);
ONNX_LIGHT_PROTO_API std::string DurationText(Time time);
// Empty for any other text, and for a value out of range. A timestamp may have an offset from UTC.
ONNX_LIGHT_PROTO_API std::optional<Time> ReadTimestamp(std::string_view text);
ONNX_LIGHT_PROTO_API std::optional<Time> ReadDuration(std::string_view text);

// Both carry whole seconds out of `nanos`, and give the rest the sign that the type asks for.
ONNX_LIGHT_PROTO_API Time MakeTimestamp(int64_t seconds, int64_t nanos);
ONNX_LIGHT_PROTO_API Time MakeDuration(int64_t seconds, int64_t nanos);

// These are exact, though a duration in nanoseconds has more than 64 bits.
ONNX_LIGHT_PROTO_API Time Multiply(Time duration, int64_t factor);
struct Division {
  Time quotient;  // A count, held as that many nanoseconds.
  Time remainder;
};
// Rounds toward zero. Throws a utils::BadInputError for a divisor of zero.
ONNX_LIGHT_PROTO_API Division Divide(Time dividend, Time divisor);

}  // namespace ONNX_LIGHT_NAMESPACE::well_known
