// protobuf's TimeUtil, and its operators on Timestamp and Duration.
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

template <class Proto>
Time TimeOf(const Proto& proto) {
  return {proto.seconds(), proto.nanos()};
}

template <class Proto>
Proto ProtoOf(Time time) {
  Proto proto;
  proto.set_seconds(time.seconds);
  proto.set_nanos(time.nanos);
  return proto;
}

inline pb::Timestamp TimestampOf(int64_t seconds, int64_t nanos) {
  return ProtoOf<pb::Timestamp>(MakeTimestamp(seconds, nanos));
}
inline pb::Duration DurationOf(int64_t seconds, int64_t nanos) {
  return ProtoOf<pb::Duration>(MakeDuration(seconds, nanos));
}

// A conversion to a coarser unit rounds a duration toward zero, and a timestamp down.
class TimeUtil {
  using Timestamp = pb::Timestamp;
  using Duration = pb::Duration;

 public:
  static constexpr int64_t kTimestampMinSeconds = kFirstTimestamp;
  static constexpr int64_t kTimestampMaxSeconds = kLastTimestamp;
  static constexpr int32_t kTimestampMinNanoseconds = 0;
  static constexpr int32_t kTimestampMaxNanoseconds = kNanosPerSecond - 1;
  static constexpr int64_t kDurationMinSeconds = -kLongestDuration;
  static constexpr int64_t kDurationMaxSeconds = kLongestDuration;
  static constexpr int32_t kDurationMinNanoseconds = 1 - kNanosPerSecond;
  static constexpr int32_t kDurationMaxNanoseconds = kNanosPerSecond - 1;

  static bool IsTimestampValid(const Timestamp& t) { return IsTimestamp(TimeOf(t)); }
  static bool IsDurationValid(const Duration& d) { return IsDuration(TimeOf(d)); }

  static std::string ToString(const Timestamp& t) {
    return IsTimestampValid(t) ? TimestampText(TimeOf(t)) : "InvalidTime";
  }
  static std::string ToString(const Duration& d) {
    return IsDurationValid(d) ? DurationText(TimeOf(d)) : "InvalidDuration";
  }
  static bool FromString(std::string_view text, Timestamp* t) {
    return Assign(ReadTimestamp(text), *t);
  }
  static bool FromString(std::string_view text, Duration* d) {
    return Assign(ReadDuration(text), *d);
  }

  static Timestamp GetCurrentTime() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return TimestampOf(0, std::chrono::duration_cast<std::chrono::nanoseconds>(now).count());
  }
  static Timestamp GetEpoch() { return {}; }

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
  static int64_t DurationToNanoseconds(const Duration& d) { return Count(d, kNanosPerSecond); }
  static int64_t DurationToMicroseconds(const Duration& d) { return Count(d, kMillion); }
  static int64_t DurationToMilliseconds(const Duration& d) { return Count(d, kThousand); }
  static int64_t DurationToSeconds(const Duration& d) { return d.seconds(); }
  static int64_t DurationToMinutes(const Duration& d) { return d.seconds() / 60; }
  static int64_t DurationToHours(const Duration& d) { return d.seconds() / 3600; }

  static Timestamp NanosecondsToTimestamp(int64_t n) { return TimestampOf(0, n); }
  static Timestamp MicrosecondsToTimestamp(int64_t n) {
    return TimestampOf(n / kMillion, n % kMillion * kThousand);
  }
  static Timestamp MillisecondsToTimestamp(int64_t n) {
    return TimestampOf(n / kThousand, n % kThousand * kMillion);
  }
  static Timestamp SecondsToTimestamp(int64_t n) { return TimestampOf(n, 0); }
  static int64_t TimestampToNanoseconds(const Timestamp& t) { return Count(t, kNanosPerSecond); }
  static int64_t TimestampToMicroseconds(const Timestamp& t) { return Count(t, kMillion); }
  static int64_t TimestampToMilliseconds(const Timestamp& t) { return Count(t, kThousand); }
  static int64_t TimestampToSeconds(const Timestamp& t) { return t.seconds(); }

  static Timestamp TimeTToTimestamp(std::time_t value) { return TimestampOf(value, 0); }
  static std::time_t TimestampToTimeT(const Timestamp& t) {
    return static_cast<std::time_t>(t.seconds());
  }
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

template <class T, class Result>
using IfTime =
    std::enable_if_t<std::is_same_v<T, pb::Timestamp> || std::is_same_v<T, pb::Duration>, Result>;
template <class T>
using IfFactor = std::enable_if_t<std::is_arithmetic_v<T>, pb::Duration>;

// Through a double, as protobuf scales by a real.
inline pb::Duration Scaled(const pb::Duration& d, double factor) {
  const double nanos = d.nanos() * (1.0 / kNanosPerSecond);
  const double seconds = (static_cast<double>(d.seconds()) + nanos) * factor;
  const auto whole = static_cast<int64_t>(seconds);
  const double rest = seconds - static_cast<double>(whole);
  return DurationOf(whole, static_cast<int64_t>(rest * kNanosPerSecond));
}

}  // namespace well_known

namespace pb {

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
template <class T>
well_known::IfTime<T, std::ostream&> operator<<(std::ostream& out, const T& time) {
  return out << well_known::TimeUtil::ToString(time);
}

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
inline int64_t operator/(const Duration& a, const Duration& b) {
  const auto count = well_known::Divide(well_known::TimeOf(a), well_known::TimeOf(b)).quotient;
  return count.seconds * well_known::kNanosPerSecond + count.nanos;
}
inline Duration operator%(const Duration& a, const Duration& b) {
  return well_known::ProtoOf<Duration>(
      well_known::Divide(well_known::TimeOf(a), well_known::TimeOf(b)).remainder);
}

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
