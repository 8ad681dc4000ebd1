#include "onnxlight/system/memory.h"

#include <algorithm>
#include <new>

#include "onnxlight/system/platform.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Smaller buffers mostly reuse pages that the heap already has.
constexpr size_t kWorthAdvice = size_t{128} << 10;

}  // namespace

void* AllocateBuffer(size_t size, size_t alignment) {
  if (size > kLargestBuffer) throw std::bad_alloc();
  const auto whole_pages = static_cast<size_t>(AlignUp(size, kHugePage));
  if (whole_pages - size <= size / 16) size = whole_pages;
  if (size >= kHugePage) alignment = std::max(alignment, kHugePage);
  void* buffer = os::AllocateAligned(size != 0 ? size : 1, std::max(alignment, sizeof(uint64_t)));
  if (buffer == nullptr) throw std::bad_alloc();
  if (size >= kWorthAdvice) os::AdviseWillFill(buffer, size);
  return buffer;
}

void FreeBuffer::operator()(void* buffer) const noexcept { os::FreeAligned(buffer); }

void ReserveToFill(std::string& text, size_t extra) {
  text.reserve(text.size() + extra);
  if (extra >= kWorthAdvice) os::AdviseWillFill(text.data() + text.size(), extra);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
