// The head of a piece of memory in which a parse or a copy has placed objects side by side.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "onnxlight/system/address_lock.h"
#include "onnxlight/system/memory.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

struct alignas(8) Block {
  std::atomic<int32_t> live;
  uint32_t size;
  // Guards its deferred strings. Modules that each link the runtime thus agree on the lock.
  AddressLock* lock;
};

// An origin is the distance from the start of the block, in units of 8 bytes.
inline Block* BlockOf(void* object, uint32_t origin) {
  return reinterpret_cast<Block*>(static_cast<char*>(object) - size_t{origin} * 8);
}

// A string in a huge block has the origin 0, since such a block is aligned to its size.
inline Block* BlockOfString(void* text, uint32_t origin) {
  return BlockOf(text, origin != 0 ? origin : reinterpret_cast<uintptr_t>(text) % kHugePage / 8);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
