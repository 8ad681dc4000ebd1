// A record of runs in Chrome's trace format, with the event names of onnxruntime's profiles.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Collects timed events in memory until they are saved. Threads may share it. Events past the first
// million are dropped, and the file says so.
class ONNX_LIGHT_WORKBENCH_API Trace {
 public:
  using Clock = std::chrono::steady_clock;

  // Each event ends now, and is drawn in the row `thread`.
  void AddSpan(std::string_view name, Clock::time_point start, int thread = 0);
  // A context's profiler calls this with its own two arguments.
  void AddNode(const NodeProto& node, int64_t nanoseconds, int thread = 0);

  // When it was made, in nanoseconds since 1970.
  uint64_t start_ns() const;
  // PREFIX_DATE_TIME.json, by that time in UTC.
  std::string FileName(std::string_view prefix) const;
  // Writes the JSON file. If that fails, it throws and leaves an older file as it was.
  void Save(const utils::PathRef& path) const;

 private:
  std::string EventText(std::string_view category, std::string_view name, Clock::time_point start,
                        Clock::time_point end, int thread, std::string_view arguments) const;
  void Append(const std::string& event);

  const Clock::time_point start_ = Clock::now();
  const std::chrono::system_clock::time_point start_date_ = std::chrono::system_clock::now();
  mutable std::mutex mutex_;
  std::string events_;
  size_t count_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
