// Timestamps by RFC 3339, and durations as seconds.
#include <chrono>
#include <cstdlib>

#include "onnxlight/well_known/time_value.h"

namespace ONNX_LIGHT_NAMESPACE::well_known {
namespace {

constexpr int64_t kSecondsPerDay = 86'400;
constexpr size_t kNanoDigits = 9;

std::string Padded(int64_t number, size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - digits.size(), '0') + digits;
}

// With none, 3, 6 or 9 digits.
std::string FractionText(int32_t nanos) {
  if (nanos == 0) return "";
  std::string text = "." + Padded(std::abs(nanos), kNanoDigits);
  while (text.ends_with("000")) text.resize(text.size() - 3);
  return text;
}

// Takes the parts of a text in turn, and remembers whether one was amiss.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool Accept(char symbol) {
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void Expect(char symbol) { Require(Accept(symbol)); }

  // Of `width` digits, or of as many as there are if that is 0.
  int64_t Number(size_t width, int64_t highest) {
    const size_t count = CountDigits();
    Require(count != 0 && (width == 0 || count == width));
    int64_t number = 0;
    for (const char digit : rest_.substr(0, count)) {
      number = number * 10 + (digit - '0');
      Require(number <= highest);
      if (!is_good_) return 0;
    }
    rest_.remove_prefix(count);
    return number;
  }

  int32_t Nanos() {
    if (!Accept('.')) return 0;
    const size_t count = CountDigits();
    Require(count <= kNanoDigits);
    int64_t nanos = Number(0, kNanosPerSecond - 1);
    for (size_t i = count; i < kNanoDigits; ++i) nanos *= 10;
    return static_cast<int32_t>(nanos);
  }

  // HH:MM, in seconds.
  int64_t HoursAndMinutes() {
    const int64_t hours = Number(2, 23);
    Expect(':');
    return hours * 3600 + Number(2, 59) * 60;
  }

  bool took_all() const { return is_good_ && rest_.empty(); }

 private:
  void Require(bool condition) { is_good_ = is_good_ && condition; }
  size_t CountDigits() const {
    return rest_.substr(0, rest_.find_first_not_of("0123456789")).size();
  }

  std::string_view rest_;
  bool is_good_ = true;
};

}  // namespace

std::string TimestampText(Time time) {
  const std::chrono::sys_seconds point{std::chrono::seconds(time.seconds)};
  const auto midnight = std::chrono::floor<std::chrono::days>(point);
  const std::chrono::year_month_day date(midnight);
  const int64_t second = (point - midnight).count();
  return Padded(static_cast<int>(date.year()), 4) + '-' +
         Padded(static_cast<unsigned>(date.month()), 2) + '-' +
         Padded(static_cast<unsigned>(date.day()), 2) + 'T' + Padded(second / 3600, 2) + ':' +
         Padded(second / 60 % 60, 2) + ':' + Padded(second % 60, 2) + FractionText(time.nanos) +
         'Z';
}

std::string DurationText(Time time) {
  const char* sign = time.seconds == 0 && time.nanos < 0 ? "-" : "";
  return sign + std::to_string(time.seconds) + FractionText(time.nanos) + 's';
}

std::optional<Time> ReadTimestamp(std::string_view text) {
  TimeScanner scanner(text);
  const std::chrono::year year(static_cast<int>(scanner.Number(4, 9999)));
  scanner.Expect('-');
  const std::chrono::month month(static_cast<unsigned>(scanner.Number(2, 12)));
  scanner.Expect('-');
  const std::chrono::day day(static_cast<unsigned>(scanner.Number(2, 31)));
  scanner.Expect('T');
  Time time{scanner.HoursAndMinutes()};
  scanner.Expect(':');
  time.seconds += scanner.Number(2, 59);
  time.nanos = scanner.Nanos();
  if (scanner.Accept('+')) {
    time.seconds -= scanner.HoursAndMinutes();
  } else if (scanner.Accept('-')) {
    time.seconds += scanner.HoursAndMinutes();
  } else {
    scanner.Expect('Z');
  }
  const std::chrono::year_month_day date(year, month, day);
  if (!scanner.took_all() || !date.ok()) return std::nullopt;
  time.seconds += std::chrono::sys_days(date).time_since_epoch().count() * kSecondsPerDay;
  if (!IsTimestamp(time)) return std::nullopt;
  return time;
}

std::optional<Time> ReadDuration(std::string_view text) {
  TimeScanner scanner(text);
  const int sign = scanner.Accept('-') ? -1 : 1;
  const Time time{sign * scanner.Number(0, kLongestDuration), sign * scanner.Nanos()};
  scanner.Expect('s');
  if (!scanner.took_all()) return std::nullopt;
  return time;
}

}  // namespace ONNX_LIGHT_NAMESPACE::well_known
