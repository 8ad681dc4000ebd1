#include "onnxlight/wire/default_instance.h"

#include <thread>

namespace ONNX_LIGHT_NAMESPACE::wire {

const Message& InstanceIn(void* memory, std::atomic<InstanceState>& state,
                          const MessageTable& table) noexcept {
  while (state.load(std::memory_order_acquire) != InstanceState::kReady) {
    InstanceState expected = InstanceState::kAbsent;
    if (state.compare_exchange_strong(expected, InstanceState::kBeingMade)) {
      table.construct(memory);
      state.store(InstanceState::kReady, std::memory_order_release);
    } else {
      std::this_thread::yield();
    }
  }
  return *static_cast<const Message*>(memory);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
