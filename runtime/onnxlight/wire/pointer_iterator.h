#pragma once

#include <cstddef>
#include <string>
#include <type_traits>

#include "onnxlight/wire/slots.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// The string or message that a slot points to. A Message is the first base of its class.
template <class T>
T* ElementAt(void* slot) {
  if constexpr (std::is_same_v<std::remove_const_t<T>, std::string>) {
    return StringAt(slot);
  } else {
    return static_cast<T*>(slot);
  }
}

// Walks an array of slots and yields their elements.
template <class T>
class PointerIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  PointerIterator() = default;
  explicit PointerIterator(void* const* slot) : slot_(slot) {}
  template <class U, class = std::enable_if_t<std::is_same_v<const U, T>>>
  PointerIterator(const PointerIterator<U>& other) : slot_(other.slot_) {}

  T& operator*() const { return *ElementAt<T>(*slot_); }
  T* operator->() const { return ElementAt<T>(*slot_); }
  T& operator[](difference_type index) const { return *(*this + index); }

  PointerIterator& operator+=(difference_type step) {
    slot_ += step;
    return *this;
  }
  PointerIterator& operator-=(difference_type step) { return *this += -step; }
  PointerIterator& operator++() { return *this += 1; }
  PointerIterator& operator--() { return *this -= 1; }
  PointerIterator operator++(int) { return PointerIterator(slot_++); }
  PointerIterator operator--(int) { return PointerIterator(slot_--); }

  friend PointerIterator operator+(PointerIterator a, difference_type step) { return a += step; }
  friend PointerIterator operator+(difference_type step, PointerIterator a) { return a += step; }
  friend PointerIterator operator-(PointerIterator a, difference_type step) { return a -= step; }
  friend difference_type operator-(PointerIterator a, PointerIterator b) {
    return a.slot_ - b.slot_;
  }
  friend bool operator==(PointerIterator a, PointerIterator b) { return a.slot_ == b.slot_; }
  friend bool operator!=(PointerIterator a, PointerIterator b) { return a.slot_ != b.slot_; }
  friend bool operator<(PointerIterator a, PointerIterator b) { return a.slot_ < b.slot_; }
  friend bool operator>(PointerIterator a, PointerIterator b) { return a.slot_ > b.slot_; }
  friend bool operator<=(PointerIterator a, PointerIterator b) { return a.slot_ <= b.slot_; }
  friend bool operator>=(PointerIterator a, PointerIterator b) { return a.slot_ >= b.slot_; }

 private:
  template <class>
  friend class PointerIterator;

  void* const* slot_ = nullptr;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
