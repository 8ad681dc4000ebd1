// Where a class's default instance lives. A static of the class itself would add a guard, a call of
// atexit and its whole image to every program, for each class.
#pragma once

#include <atomic>
#include <cstdint>

#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

enum class InstanceState : uint8_t { kAbsent, kBeingMade, kReady };

// Constructs the message on the first call. It is never destroyed.
ONNX_LIGHT_PROTO_API const Message& InstanceIn(void* memory, std::atomic<InstanceState>& state,
                                               const MessageTable& table) noexcept;

// As a static, it is all zeros and needs no code to start or end.
template <class T>
struct DefaultInstance {
  const T& Get() { return static_cast<const T&>(InstanceIn(memory, state, T::_table)); }

  alignas(T) unsigned char memory[sizeof(T)] = {};
  std::atomic<InstanceState> state{InstanceState::kAbsent};
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
