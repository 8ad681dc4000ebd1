// Conversions and arithmetic for the well-known types Timestamp and Duration, with the API of
// protobuf's TimeUtil. Nothing here checks for overflow, or that a result is in its type's range.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <ostream>
#include <string>
#include <type_traits>

#include "onnxlight/well_known/duration.onnxlight.h"
#include "onnxlight/well_known/time_value.h"
#include "onnxlight/well_known/timestamp.onnxlight.h"

// A macro of <windows.h>, which protobuf's header removes too.
#undef GetCurrentTime

// The functions that use it are templates, so only their callers need the OS's header.
struct timeval;

namespace ONNX_LIGHT_NAMESPACE {
namespace well_known {

// Internal. Returns the two numbers of a Timestamp or a Duration.
template <class Proto>
Time TimeOf(const Proto& proto) {
  return {proto.seconds(), proto.nanos()};
}

// Internal. Makes a Timestamp or a Duration of two numbers, as they are.
template <class Proto>
Proto ProtoOf(Time time) {
  Proto proto;
  proto.set_seconds(time.seconds);
  proto.set_nanos(time.nanos);
  return proto;
}

// These make a value from seconds and any number of nanoseconds, whose whole seconds are carried
// over.
inline pb::Timestamp TimestampOf(int64_t seconds, int64_t nanos) {
  return ProtoOf<pb::Timestamp>(MakeTimestamp(seconds, nanos));
}
inline pb::Duration DurationOf(int64_t seconds, int64_t nanos) {
  return ProtoOf<pb::Duration>(MakeDuration(seconds, nanos));
}

// Converts timestamps and durations to and from text, counts of a unit, and C's time types. A
// conversion to a coarser unit rounds a duration toward zero, and a timestamp down. A timestamp
// counts from the start of 1970 in UTC.
class TimeUtil {
  using Timestamp = pb::Timestamp;
  using Duration = pb::Duration;

 public:
  // The range of a valid timestamp, which covers the years 1 to 9999.
  static constexpr int64_t kTimestampMinSeconds = kFirstTimestamp;
  static constexpr int64_t kTimestampMaxSeconds = kLastTimestamp;
  static constexpr int32_t kTimestampMinNanoseconds = 0;
  static constexpr int32_t kTimestampMaxNanoseconds = kNanosPerSecond - 1;
  // The range of a valid duration, which is 10,000 years in either direction.
  static constexpr int64_t kDurationMinSeconds = -kLongestDuration;
  static constexpr int64_t kDurationMaxSeconds = kLongestDuration;
  static constexpr int32_t kDurationMinNanoseconds = 1 - kNanosPerSecond;
  static constexpr int32_t kDurationMaxNanoseconds = kNanosPerSecond - 1;

  // These return whether both numbers are in range. Those of a duration must also not differ in
  // sign.
  static bool IsTimestampValid(const Timestamp& t) { return IsTimestamp(TimeOf(t)); }
  static bool IsDurationValid(const Duration& d) { return IsDuration(TimeOf(d)); }

  // These return a text such as "1972-01-01T10:00:20.021Z" or "-1.500s". A value that is not valid
  // gives "InvalidTime" or "InvalidDuration".
  static std::string ToString(const Timestamp& t) {
    return IsTimestampValid(t) ? TimestampText(TimeOf(t)) : "InvalidTime";
  }
  static std::string ToString(const Duration& d) {
    return IsDurationValid(d) ? DurationText(TimeOf(d)) : "InvalidDuration";
  }
  // These read such a text. A timestamp may have an offset from UTC in place of the Z. They return
  // false, and leave the result unchanged, for any other text and for a value out of range.
  static bool FromString(std::string_view text, Timestamp* t) {
    return Assign(ReadTimestamp(text), *t);
  }
  static bool FromString(std::string_view text, Duration* d) {
    return Assign(ReadDuration(text), *d);
  }

  // Returns the time of the system's clock.
  static Timestamp GetCurrentTime() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return TimestampOf(0, std::chrono::duration_cast<std::chrono::nanoseconds>(now).count());
  }
  // Returns the start of 1970.
  static Timestamp GetEpoch() { return {}; }

  // These make a duration from a count of a unit.
  static Duration NanosecondsToDuration(int64_t n) { return DurationOf(0, n); }
  static Duration MicrosecondsToDuration(int64_t n) {
    return DurationOf(n / kMillion, n % kMillion * kThousand);
  }
  static Duration MillisecondsToDuration(int64_t n) {
    return DurationOf(n / kThousand, n % kThousand * kMillion);
  }
  static Duration SecondsToDuration(int64_t n) { return DurationOf(n, 0); }
  static Duration MinutesToDuration(int64_t n) { return DurationOf(n * 60, 0); }
  static Duration HoursToDuration(int64_t n) { return DurationOf(n * 3600, 0); }
  // These return how many whole units a duration has. The count must fit in 64 bits, which for
  // nanoseconds means about 292 years.
  static int64_t DurationToNanoseconds(const Duration& d) { return Count(d, kNanosPerSecond); }
  static int64_t DurationToMicroseconds(const Duration& d) { return Count(d, kMillion); }
  static int64_t DurationToMilliseconds(const Duration& d) { return Count(d, kThousand); }
  static int64_t DurationToSeconds(const Duration& d) { return d.seconds(); }
  static int64_t DurationToMinutes(const Duration& d) { return d.seconds() / 60; }
  static int64_t DurationToHours(const Duration& d) { return d.seconds() / 3600; }

  // These make a timestamp from a count of a unit since 1970.
  static Timestamp NanosecondsToTimestamp(int64_t n) { return TimestampOf(0, n); }
  static Timestamp MicrosecondsToTimestamp(int64_t n) {
    return TimestampOf(n / kMillion, n % kMillion * kThousand);
  }
  static Timestamp MillisecondsToTimestamp(int64_t n) {
    return TimestampOf(n / kThousand, n % kThousand * kMillion);
  }
  static Timestamp SecondsToTimestamp(int64_t n) { return TimestampOf(n, 0); }
  // These return the count of a unit since 1970, which must fit in 64 bits.
  static int64_t TimestampToNanoseconds(const Timestamp& t) { return Count(t, kNanosPerSecond); }
  static int64_t TimestampToMicroseconds(const Timestamp& t) { return Count(t, kMillion); }
  static int64_t TimestampToMilliseconds(const Timestamp& t) { return Count(t, kThousand); }
  static int64_t TimestampToSeconds(const Timestamp& t) { return t.seconds(); }

  // These convert from and to a time_t, which has only whole seconds.
  static Timestamp TimeTToTimestamp(std::time_t value) { return TimestampOf(value, 0); }
  static std::time_t TimestampToTimeT(const Timestamp& t) {
    return static_cast<std::time_t>(t.seconds());
  }
  // These convert from and to a timeval, which has microseconds. To call them, include the system's
  // header that defines timeval.
  template <class Timeval = ::timeval>
  static Timestamp TimevalToTimestamp(const Timeval& value) {
    return TimestampOf(value.tv_sec, value.tv_usec * kThousand);
  }
  template <class Timeval = ::timeval>
  static Duration TimevalToDuration(const Timeval& value) {
    return DurationOf(value.tv_sec, value.tv_usec * kThousand);
  }
  template <class Timeval = ::timeval>
  static Timeval TimestampToTimeval(const Timestamp& t) {
    Timeval value{};
    value.tv_sec = static_cast<decltype(value.tv_sec)>(t.seconds());
    value.tv_usec = static_cast<decltype(value.tv_usec)>(t.nanos() / kThousand);
    return value;
  }
  template <class Timeval = ::timeval>
  static Timeval DurationToTimeval(const Duration& d) {
    return TimestampToTimeval<Timeval>(TimestampOf(d.seconds(), d.nanos() / kThousand * kThousand));
  }

 private:
  static constexpr int64_t kThousand = 1000;
  static constexpr int64_t kMillion = kThousand * kThousand;

  template <class Proto>
  static int64_t Count(const Proto& proto, int64_t per_second) {
    return proto.seconds() * per_second + proto.nanos() / (kNanosPerSecond / per_second);
  }
  template <class Proto>
  static bool Assign(const std::optional<Time>& time, Proto& proto) {
    if (time) proto = ProtoOf<Proto>(*time);
    return time.has_value();
  }
};

// Internal. These restrict the operators below to the types that they are meant for.
template <class T, class Result>
using IfTime =
    std::enable_if_t<std::is_same_v<T, pb::Timestamp> || std::is_same_v<T, pb::Duration>, Result>;
template <class T>
using IfFactor = std::enable_if_t<std::is_arithmetic_v<T>, pb::Duration>;

// Internal. Multiplies through a double, as protobuf does for a floating-point factor.
inline pb::Duration Scaled(const pb::Duration& d, double factor) {
  const double nanos = d.nanos() * (1.0 / kNanosPerSecond);
  const double seconds = (static_cast<double>(d.seconds()) + nanos) * factor;
  const auto whole = static_cast<int64_t>(seconds);
  const double rest = seconds - static_cast<double>(whole);
  return DurationOf(whole, static_cast<int64_t>(rest * kNanosPerSecond));
}

}  // namespace well_known

namespace pb {

// These compare two timestamps, or two durations.
template <class T>
well_known::IfTime<T, bool> operator<(const T& a, const T& b) {
  return a.seconds() != b.seconds() ? a.seconds() < b.seconds() : a.nanos() < b.nanos();
}
template <class T>
well_known::IfTime<T, bool> operator>(const T& a, const T& b) {
  return b < a;
}
template <class T>
well_known::IfTime<T, bool> operator<=(const T& a, const T& b) {
  return !(b < a);
}
template <class T>
well_known::IfTime<T, bool> operator>=(const T& a, const T& b) {
  return !(a < b);
}
// Writes the text of TimeUtil::ToString.
template <class T>
well_known::IfTime<T, std::ostream&> operator<<(std::ostream& out, const T& time) {
  return out << well_known::TimeUtil::ToString(time);
}

// These negate, add and subtract exactly. The difference of two timestamps is a duration.
inline Duration operator-(const Duration& d) {
  return well_known::DurationOf(-d.seconds(), -int64_t{d.nanos()});
}
inline Duration operator+(const Duration& a, const Duration& b) {
  return well_known::DurationOf(a.seconds() + b.seconds(), int64_t{a.nanos()} + b.nanos());
}
inline Timestamp operator+(const Timestamp& t, const Duration& d) {
  return well_known::TimestampOf(t.seconds() + d.seconds(), int64_t{t.nanos()} + d.nanos());
}
inline Timestamp operator+(const Duration& d, const Timestamp& t) { return t + d; }
inline Duration operator-(const Duration& a, const Duration& b) { return a + -b; }
inline Timestamp operator-(const Timestamp& t, const Duration& d) { return t + -d; }
inline Duration operator-(const Timestamp& a, const Timestamp& b) {
  return well_known::DurationOf(a.seconds() - b.seconds(), int64_t{a.nanos()} - b.nanos());
}

// These multiply or divide a duration by a number. An integer gives a result that is exact to the
// nanosecond, and a floating-point number goes through a double. Dividing by the integer 0 throws a
// utils::BadInputError.
template <class T>
well_known::IfFactor<T> operator*(const Duration& d, T factor) {
  if constexpr (std::is_floating_point_v<T>) {
    return well_known::Scaled(d, static_cast<double>(factor));
  } else {
    return well_known::ProtoOf<Duration>(
        well_known::Multiply(well_known::TimeOf(d), static_cast<int64_t>(factor)));
  }
}
template <class T>
well_known::IfFactor<T> operator*(T factor, const Duration& d) {
  return d * factor;
}
template <class T>
well_known::IfFactor<T> operator/(const Duration& d, T divisor) {
  if constexpr (std::is_floating_point_v<T>) {
    return d * (1.0 / divisor);
  } else {
    const well_known::Time nanos = well_known::MakeDuration(0, static_cast<int64_t>(divisor));
    return well_known::ProtoOf<Duration>(well_known::Divide(well_known::TimeOf(d), nanos).quotient);
  }
}
// These return how often `b` fits in `a`, rounded toward zero, and what is left, which has the sign
// of `a`. They throw a utils::BadInputError if `b` is zero.
inline int64_t operator/(const Duration& a, const Duration& b) {
  const auto count = well_known::Divide(well_known::TimeOf(a), well_known::TimeOf(b)).quotient;
  return count.seconds * well_known::kNanosPerSecond + count.nanos;
}
inline Duration operator%(const Duration& a, const Duration& b) {
  return well_known::ProtoOf<Duration>(
      well_known::Divide(well_known::TimeOf(a), well_known::TimeOf(b)).remainder);
}

// These apply the operators above in place.
template <class T>
well_known::IfTime<T, T&> operator+=(T& time, const Duration& d) {
  return time = time + d;
}
template <class T>
well_known::IfTime<T, T&> operator-=(T& time, const Duration& d) {
  return time = time - d;
}
template <class T>
well_known::IfFactor<T>& operator*=(Duration& d, T factor) {
  return d = d * factor;
}
template <class T>
well_known::IfFactor<T>& operator/=(Duration& d, T divisor) {
  return d = d / divisor;
}
inline Duration& operator%=(Duration& a, const Duration& b) { return a = a % b; }

}  // namespace pb
}  // namespace ONNX_LIGHT_NAMESPACE
