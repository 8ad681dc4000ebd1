#include "onnxlight/system/memory.h"

#include <algorithm>
#include <new>

#include "onnxlight/system/platform.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Smaller buffers mostly reuse pages that the heap already has.
constexpr size_t kWorthAdvice = size_t{128} << 10;

// A last huge page that is nearly needed is worth its waste.
size_t RoundedSize(size_t size) {
  const auto whole_pages = static_cast<size_t>(AlignUp(size, kHugePage));
  return whole_pages - size <= size / 16 ? whole_pages : size;
}

// Those that start in the first `count` bytes and end within `room`. So of calls for one range
// after the other, just one provides each page.
void ProvideWholePages(char* data, size_t count, size_t room, bool may_write) {
  size_t offset = (0 - reinterpret_cast<uintptr_t>(data)) % kHugePage;
  for (; offset < count && offset + kHugePage <= room; offset += kHugePage) {
    os::ProvidePages(data + offset, may_write);
  }
}

}  // namespace

void* AllocateBuffer(size_t size, size_t alignment) {
  if (size > kLargestBuffer) throw std::bad_alloc();
  size = RoundedSize(size);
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

void PrepareToFill(void* buffer, size_t size, size_t start, size_t count) noexcept {
  if (reinterpret_cast<uintptr_t>(buffer) % kHugePage == 0) size = RoundedSize(size);
  ProvideWholePages(static_cast<char*>(buffer) + start, count, size - start, true);
}

void PrepareToFill(std::string& text, size_t count) noexcept {
  ProvideWholePages(text.data() + text.size(), count, text.capacity() - text.size(), false);
}

void PrepareHeap() noexcept {
  // With room for what else the program allocates, but below the size that malloc maps on its own.
  constexpr size_t kStep = kPreparedHeap / 3 * 4;
  void* next = std::malloc(kStep);
  if (next != nullptr) os::AdviseWillFill(next, kStep);
  std::free(next);
}

void TidyHeap() noexcept {
  void* volatile request = std::malloc(4096);  // Or the compiler would drop both calls.
  std::free(request);
}

void AppendToFill(std::string& text, std::string_view bytes) {
  // In steps, so that pages are still in the cache from being cleared.
  while (!bytes.empty()) {
    const size_t step = std::min(bytes.size(), kHugePage);
    PrepareToFill(text, step);
    text.append(bytes.data(), step);
    bytes.remove_prefix(step);
  }
}

std::string CopyToFill(std::string_view bytes) {
  if (bytes.size() < kWorthAdvice) return std::string(bytes);
  std::string text;
  ReserveToFill(text, bytes.size());
  AppendToFill(text, bytes);
  return text;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
