// How reflection keeps a second form of some data: unknown fields as an UnknownFieldSet, and a map
// as a list of entry messages. The calls are virtual so that only its users link that code.
#pragma once

#include <atomic>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

class ONNX_LIGHT_PROTO_API Mirror {
 public:
  virtual ~Mirror() = default;
  // Carries the mirror's edits over to the original. Threads may call it at once.
  virtual void BeforeRead() = 0;
  // The same, and then takes the mirror for out of date.
  virtual void BeforeWrite() = 0;
  // The original has become empty.
  virtual void Clear() noexcept = 0;
};

// Owns the mirror, if reflection has made one.
class MirrorSlot {
 public:
  ~MirrorSlot() { delete get(); }

  Mirror* get() const { return mirror_.load(std::memory_order_acquire); }
  void BeforeRead() const {
    if (Mirror* mirror = get()) mirror->BeforeRead();
  }
  void BeforeWrite() const {
    if (Mirror* mirror = get()) mirror->BeforeWrite();
  }

  // Makes a T if there is no mirror yet. Of threads that do so at once, the first one wins.
  template <class T, class... Args>
  T& Ensure(Args&... args) {
    Mirror* mirror = get();
    if (mirror == nullptr) {
      T* made = new T(args...);
      if (mirror_.compare_exchange_strong(mirror, made)) return *made;
      delete made;
    }
    return static_cast<T&>(*mirror);
  }

 private:
  std::atomic<Mirror*> mirror_{nullptr};
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
