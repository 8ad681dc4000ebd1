#include "onnxlight/wire/slots.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "onnxlight/system/error.h"
#include "onnxlight/wire/arena.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

void StringArg::AssignTo(std::string& target) const {
  if (movable_ == nullptr) {
    target.assign(view_);
  } else if (movable_ != &target) {
    target = std::move(*movable_);
  }
}

void Array::Grow(uint64_t wanted, size_t width, bool fills) {
  const uint64_t most = std::min<uint64_t>(INT32_MAX, kLargestBuffer / width);
  if (wanted > most) Fail({"a repeated field cannot hold ", wanted, " elements"});
  const auto count = static_cast<size_t>(
      std::clamp<uint64_t>(std::max<uint64_t>(uint64_t{2} * capacity(), 16 / width), wanted, most));
  const size_t bytes = sizeof(ArrayHeader) + count * width;
  auto* grown = static_cast<ArrayHeader*>(AllocateBuffer(bytes));
  if (fills) PrepareToFill(grown, bytes, 0, static_cast<size_t>(wanted) * width);
  *grown = {static_cast<uint32_t>(size()), static_cast<uint32_t>(count)};
  if (header != nullptr) {
    std::memcpy(grown + 1, header + 1, header->size * width);
    Free();
  }
  header = grown;
}

void Array::Remove(int start, int count, size_t width) const noexcept {
  if (count == 0) return;
  char* gap = data<char>() + static_cast<size_t>(start) * width;
  std::memmove(gap, gap + static_cast<size_t>(count) * width,
               static_cast<size_t>(size() - start - count) * width);
  set_size(size() - count);
}

void Array::Free() noexcept { Releaser().FreeArray(std::exchange(header, nullptr)); }

void* Array::AddNew(const MessageTable* type) {
  Reserve(int64_t{size()} + 1, sizeof(void*));
  void* element = type != nullptr ? static_cast<void*>(NewMessage(*type)) : new std::string;
  return data<void*>()[header->size++] = element;
}

void Array::DeleteElements(int start, int count, const MessageTable* type) const noexcept {
  if (count == 0) return;
  Releaser().FreeElements(data<void*>() + start, static_cast<size_t>(count), type);
  Remove(start, count, sizeof(void*));
}

void ThrowBadIndex(int index, int size) {
  throw std::out_of_range(Concat({"index ", index, " in a repeated field of size ", size}));
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
