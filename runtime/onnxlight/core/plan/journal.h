// What a plan keeps for its session's report.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

struct Step;

// Each text once, in the order of their arrival.
class Remarks {
 public:
  void Add(std::string text) {
    if (seen_.insert(text).second) texts_.push_back(std::move(text));
  }
  const std::vector<std::string>& texts() const { return texts_; }

 private:
  absl::flat_hash_set<std::string> seen_;
  std::vector<std::string> texts_;
};

struct Journal {
  std::mutex mutex;  // Guards the rest.
  Remarks notes;
  Remarks warnings;
  absl::flat_hash_map<const Step*, std::string> decline_reasons;
  absl::flat_hash_map<const Step*, std::string> fallback_reasons;
};

// A step that holds one can still be moved, which it is only before the first run.
struct RunCounter {
  RunCounter() = default;
  RunCounter(RunCounter&& /*other*/) noexcept {}

  std::atomic<int64_t> count{0};
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
