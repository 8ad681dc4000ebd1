#pragma once

#include <chrono>
#include <cstdint>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// Appears on standard error, if that is a terminal, once the work has taken a while.
class ProgressBar {
 public:
  explicit ProgressBar(const char* label) : label_(label) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  // Erases the bar.
  ~ProgressBar();

  // `total` is 0 where it is not known.
  void Update(uint64_t done, uint64_t total);

 private:
  using Clock = std::chrono::steady_clock;

  const char* label_;
  Clock::time_point next_draw_ = Clock::now() + std::chrono::milliseconds(200);
  bool drawn_ = false;
};

}  // namespace ONNX_LIGHT_NAMESPACE::command
