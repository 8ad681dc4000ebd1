#pragma once

#include <csignal>
#include <stdexcept>

#include "onnxlight/system/program.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// While it lives, a signal to stop first cancels the save, so that no temporary file is left.
class DeferredSignals {
 public:
  DeferredSignals() {
    for (const int number : wire::os::StopSignals()) {
      const auto note = [](int received) {
        pending_ = received;
        static_cast<void>(std::signal(received, SIG_DFL));  // A second one stops at once.
      };
      if (std::signal(number, note) == SIG_IGN) static_cast<void>(std::signal(number, SIG_IGN));
    }
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    if (pending_ != 0) static_cast<void>(std::raise(pending_));
  }

  static void ThrowIfAny() {
    if (pending_ != 0) throw std::runtime_error("interrupted");
  }

 private:
  static inline volatile std::sig_atomic_t pending_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::command
