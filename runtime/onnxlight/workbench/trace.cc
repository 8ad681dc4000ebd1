#include "onnxlight/workbench/trace.h"

#include <absl/strings/str_cat.h>

#include <nlohmann/json.hpp>

#include "onnxlight/system/error.h"
#include "onnxlight/system/file_transaction.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

constexpr size_t kMostTraceEvents = 1000000;

std::string JsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

int64_t Microseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration_cast<std::chrono::microseconds>(time).count();
}

}  // namespace

void Trace::AddSpan(std::string_view name, Clock::time_point start, int thread) {
  Append(EventText("Session", name, start, Clock::now(), thread, ""));
}

void Trace::AddNode(const NodeProto& node, int64_t nanoseconds, int thread) {
  const Clock::time_point end = Clock::now();
  const Clock::time_point start = end - std::chrono::nanoseconds(nanoseconds);
  const std::string& name =
      node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
  const std::string arguments = wire::Concat(
      {R"("op_name": )", JsonString(node.op_type()), R"(, "provider": "CPUExecutionProvider")"});
  Append(EventText("Node", name + "_kernel_time", start, end, thread, arguments));
}

uint64_t Trace::start_ns() const {
  return static_cast<uint64_t>(std::chrono::nanoseconds(start_date_.time_since_epoch()).count());
}

std::string Trace::FileName(std::string_view prefix) const {
  const auto midnight = std::chrono::floor<std::chrono::days>(start_date_);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss time(
      std::chrono::floor<std::chrono::microseconds>(start_date_ - midnight));
  const auto two_digits = [](int64_t number) { return absl::Dec(number, absl::kZeroPad2); };
  return std::string(prefix) +
         absl::StrCat("_", int{date.year()}, "-", two_digits(unsigned{date.month()}), "-",
                      two_digits(unsigned{date.day()}), "_", two_digits(time.hours().count()), "-",
                      two_digits(time.minutes().count()), "-", two_digits(time.seconds().count()),
                      "_", absl::Dec(time.subseconds().count(), absl::kZeroPad6), ".json");
}

void Trace::Save(const utils::PathRef& path) const {
  const std::lock_guard lock(mutex_);
  std::string ending = "\n]\n";
  if (count_ > kMostTraceEvents) {
    const std::string count = wire::Concat({R"("count": )", count_ - kMostTraceEvents});
    ending.insert(0, ",\n" + EventText("Session", "events_dropped", start_, start_, 0, count));
  }
  wire::FileTransaction transaction(path.str(), /*sync=*/false);
  wire::os::File file = transaction.Open(transaction.main());
  file.Write("[\n", 2);
  file.Write(events_.data(), events_.size());
  file.Write(ending.data(), ending.size());
  transaction.Seal(transaction.main(), file);
  transaction.Commit();
}

std::string Trace::EventText(std::string_view category, std::string_view name,
                             Clock::time_point start, Clock::time_point end, int thread,
                             std::string_view arguments) const {
  return wire::Concat({R"({"cat": ")", category, R"(", "pid": 0, "tid": )", thread, R"(, "dur": )",
                       Microseconds(end - start), R"(, "ts": )", Microseconds(start - start_),
                       R"(, "ph": "X", "name": )", JsonString(name), R"(, "args": {)", arguments,
                       "}}"});
}

void Trace::Append(const std::string& event) {
  const std::lock_guard lock(mutex_);
  if (++count_ > kMostTraceEvents) return;
  if (!events_.empty()) events_ += ",\n";
  events_ += event;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
