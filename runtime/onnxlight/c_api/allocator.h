// Allocators, and the ways in which entries hand text and arrays to their callers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/c_api/memory_info.h"
#include "onnxlight/c_api/status.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {

OrtAllocator& DefaultAllocator();
const OrtMemoryInfo& MemoryOf(const OrtAllocator& allocator);
// An allocator that stands for `allocator`, and that the caller gives to ReleaseAllocator.
OrtAllocator* LendAllocator(OrtAllocator& allocator);

struct FreeWith {
  void operator()(void* memory) const { allocator->Free(allocator, memory); }
  OrtAllocator* allocator;
};

template <class T>
using Allocated = std::unique_ptr<T[], FreeWith>;

// Null only for no bytes.
void* AllocateBytes(OrtAllocator& allocator, size_t bytes);

template <class T>
Allocated<T> AllocateArray(OrtAllocator& allocator, size_t count) {
  return Allocated<T>(static_cast<T*>(AllocateBytes(allocator, count * sizeof(T))), {&allocator});
}

// These end each text with a null character. The caller frees each, and the array.
char* AllocateText(OrtAllocator& allocator, std::string_view text);
char** AllocateTexts(OrtAllocator& allocator, const std::vector<std::string_view>& texts);

// To a caller's buffer of `size` items, which is then their count. A null buffer asks for that
// alone.
template <class T>
void CopyToBuffer(std::span<const T> items, T* buffer, size_t& size) {
  const size_t room = size;
  size = items.size();
  if (buffer == nullptr) return;
  if (room < items.size())
    RefuseArgument({"the buffer has room for ", room, " items, and ", items.size(), " are needed"});
  std::ranges::copy(items, buffer);
}

// The same for text, whose null character counts.
inline void CopyToBuffer(const std::string& text, char* buffer, size_t& size) {
  CopyToBuffer(std::span(text.c_str(), text.size() + 1), buffer, size);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
