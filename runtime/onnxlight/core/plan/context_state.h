#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "onnxlight/core/memory_pool.h"
#include "onnxlight/core/plan/plan.h"
#include "onnxlight/core/registry.h"
#include "onnxlight/wire/thread_pool.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

class OutputBuffers;

struct RuntimeContext::State {
  // Where a run stands. One that starts inside a kernel puts it back afterwards.
  struct Position {
    const Plan* plan = nullptr;
    const Step* step = nullptr;  // Null while the model is rewritten.
    Value* slots = nullptr;      // Null while kernels are made.
    // For each operator of the plan, this context's kernel or null. Null if there is none at all.
    const CustomKernelFn* const* custom = nullptr;
    const OutputBuffers* buffers = nullptr;
    std::list<Value>* dropped_outputs = nullptr;
    std::vector<int>* released_inputs = nullptr;
    std::string* decline_reason = nullptr;
    bool is_trial = false;  // Only the types of the results count: see trial.h.
  };

  // Restores the position when it ends.
  class Bookmark {
   public:
    explicit Bookmark(State& state) : state_(state), position_(state.at) {}
    Bookmark(const Bookmark&) = delete;
    Bookmark& operator=(const Bookmark&) = delete;
    ~Bookmark() { state_.at = position_; }

   private:
    State& state_;
    Position position_;
  };

  int DefaultOpset(std::string_view domain) const;

  Position at;
  std::atomic<bool> is_cancelled{false};
  std::function<void()> poll;
  NodeProfiler profiler;
  int64_t profiled_nanoseconds = 0;
  MemoryPool::Handle memory = MemoryPool::Open();
  std::shared_ptr<utils::ThreadPool> threads;
  std::vector<Value> spare_slots;
  std::map<std::string, Value, std::less<>> values;
  CustomKernelMap custom_kernels;
  std::map<std::string, int, std::less<>> opsets;
  symbolic::Device device = symbolic::Device::kCPU;
};

inline std::string_view DomainName(std::string_view domain) {
  return domain.empty() ? kDefaultOnnxDomain : domain;
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
