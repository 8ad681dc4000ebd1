#include "onnxlight/wire/deferred_string.h"

#include <cstring>
#include <memory>
#include <new>
#include <utility>

#include "onnxlight/system/memory.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// What this thread may still take from malloc before it prepares the heap. A program that reads few
// names never gets there.
constinit thread_local ptrdiff_t heap_credit_for_reads = 1 << 20;

// `text` has the right size.
ONNX_LIGHT_NOINLINE ONNX_LIGHT_COLD std::string* MakeDisplaced(DeferredString& deferred,
                                                               AddressLock& lock,
                                                               std::string& text) {
  AddressReadLock reading;
  reading.MoveTo(lock);
  uintptr_t state = deferred.Load();
  if ((state & DeferredString::kPending) == 0) return deferred.MadeIn(state);
  std::memcpy(text.data(), deferred.body(), text.size());
  std::unique_ptr<DeferredString::Displaced> own(
      new DeferredString::Displaced{std::move(text), DeferredString::OriginIn(state)});
  if (!deferred.state.compare_exchange_strong(state, reinterpret_cast<uintptr_t>(own.get()))) {
    return deferred.MadeIn(state);
  }
  return &own.release()->text;
}

ONNX_LIGHT_NOINLINE ONNX_LIGHT_FLATTEN std::string* Make(DeferredString& deferred,
                                                         uintptr_t pending) {
  const size_t size = DeferredString::SizeIn(pending);
  // A program that reads one name mostly goes on to the next ones, and this call keeps the
  // processor from running ahead to them. Names are a few cache lines apart.
  ONNX_LIGHT_UNROLL(8)
  for (size_t line = 0; line < 8; ++line) PrefetchNear(deferred.body() + 4096 + 64 * line);
  heap_credit_for_reads -= static_cast<ptrdiff_t>(size + kMallocOverhead);
  if (heap_credit_for_reads < 0) {
    heap_credit_for_reads = kPreparedHeap;
    PrepareHeap();
  }

  // The allocation may not happen under the lock, and the characters may not be read without it.
  std::string text(size, '\0');
  AddressLock& lock = deferred.LockIn(pending);
  const AddressWriteLock writing(lock);
  if (!writing.is_held()) [[unlikely]]
    return MakeDisplaced(deferred, lock, text);
  const uintptr_t state = deferred.Load();
  if ((state & DeferredString::kPending) == 0) return deferred.MadeIn(state);
  std::memcpy(text.data(), deferred.body(), text.size());
  auto* const made = new (deferred.body()) std::string(std::move(text));
  deferred.state.store(
      DeferredString::StateOf(DeferredString::kMadeInPlace, 0, DeferredString::OriginIn(state)),
      std::memory_order_release);
  return made;
}

}  // namespace

std::string* DeferredStringAt(void* slot) {
  DeferredString& deferred = DeferredString::At(slot);
  const uintptr_t state = deferred.Load();
  if ((state & DeferredString::kPending) == 0) return deferred.MadeIn(state);
  return Make(deferred, state);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
