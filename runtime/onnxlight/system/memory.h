// Large buffers. Filling fresh memory costs more in page faults than in copying, so these ask for
// huge pages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

inline constexpr size_t kHugePage = size_t{2} << 20;
inline constexpr uint64_t kLargestBuffer = PTRDIFF_MAX - 2 * kHugePage;

// Returns uninitialised memory, which the caller fills and later gives to FreeBuffer.
// `alignment` is 0 or a power of two. Throws std::bad_alloc.
ONNX_LIGHT_PROTO_API void* AllocateBuffer(size_t size, size_t alignment = 0);

struct FreeBuffer {
  ONNX_LIGHT_PROTO_API void operator()(void* buffer) const noexcept;
};

// Makes room for `extra` more bytes that are about to be appended.
void ReserveToFill(std::string& text, size_t extra);

// To be called right before `count` bytes from `start` are first written, on the thread that writes
// them, in a buffer of `size` bytes from AllocateBuffer. It picks the pages that now cost least.
void PrepareToFill(void* buffer, size_t size, size_t start, size_t count) noexcept;
inline void PrepareToFill(void* buffer, size_t size) noexcept {
  PrepareToFill(buffer, size, 0, size);
}
// The same, for the next `count` bytes of a string's capacity.
void PrepareToFill(std::string& text, size_t count) noexcept;
// These do that for a string. The first is for one that has the room.
void AppendToFill(std::string& text, std::string_view bytes);
std::string CopyToFill(std::string_view bytes);

// malloc takes fresh memory a page fault at a time, and one call that provides its next pages is
// faster. This makes that call, for about kPreparedHeap bytes of small allocations.
void PrepareHeap() noexcept;
inline constexpr ptrdiff_t kPreparedHeap = 84 << 10;
// About what malloc adds to each of them.
inline constexpr size_t kMallocOverhead = 16;

// glibc joins small freed pieces only at the next large request. This makes one, for a caller that
// has freed many: while they are still in the cache, joining them takes a third of the time.
void TidyHeap() noexcept;

// The least multiple of `alignment` that is not below `value`. An alignment of 0 changes nothing.
inline uint64_t AlignUp(uint64_t value, uint64_t alignment) {
  return alignment == 0 ? value : (value + alignment - 1) / alignment * alignment;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
