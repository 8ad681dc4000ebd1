#include "onnxlight/wire/deferred_string.h"

#include <new>
#include <thread>
#include <utility>

#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

ONNX_LIGHT_NOINLINE std::string* Make(DeferredString& deferred) {
  // A program that reads one name mostly goes on to the next ones, and this call keeps the
  // processor from running ahead to them. Names are a few cache lines apart.
  ONNX_LIGHT_UNROLL(8)
  for (size_t line = 0; line < 8; ++line) PrefetchNear(deferred.characters() + 4096 + 64 * line);
  // What may throw comes first, so that a claim is always followed by the string.
  std::string text(deferred.characters(), deferred.size);
  // A claim names its process: one from before a fork has no thread behind it, and is taken over.
  const auto claim = static_cast<uint8_t>(DeferredString::kClaimed + os::ForkCount() % 128);
  while (true) {
    uint8_t state = deferred.state.load(std::memory_order_acquire);
    if (state == DeferredString::kMade) return deferred.text();
    if (state != claim && deferred.state.compare_exchange_strong(state, claim)) break;
    std::this_thread::yield();
  }
  auto* made = new (deferred.room) std::string(std::move(text));
  deferred.state.store(DeferredString::kMade, std::memory_order_release);
  return made;
}

}  // namespace

std::string* DeferredStringAt(void* slot) {
  DeferredString& deferred = DeferredString::At(slot);
  return deferred.IsMade() ? deferred.text() : Make(deferred);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
