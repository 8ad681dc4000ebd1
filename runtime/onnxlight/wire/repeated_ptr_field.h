#pragma once

#include <cassert>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>  // As in repeated_field.h.

#include "onnxlight/wire/pointer_iterator.h"
#include "onnxlight/wire/slots.h"

namespace ONNX_LIGHT_NAMESPACE::utils {

// A repeated field of strings or messages, with the API of protobuf's class of this name. It owns
// its elements, and each keeps its address for as long as it exists. Growth invalidates iterators.
template <class T>
class RepeatedPtrField {
 public:
  using value_type = T;
  using size_type = int;
  using difference_type = std::ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;
  using pointer = T*;
  using const_pointer = const T*;
  using iterator = wire::PointerIterator<T>;
  using const_iterator = wire::PointerIterator<const T>;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;
  using pointer_iterator = T**;
  using const_pointer_iterator = const T* const*;

  constexpr RepeatedPtrField() noexcept = default;
  template <class Iterator, class = std::enable_if_t<
                                std::is_constructible_v<T, decltype(*std::declval<Iterator>())>>>
  RepeatedPtrField(Iterator first, Iterator last) : RepeatedPtrField() {
    Add(first, last);
  }
  RepeatedPtrField(std::initializer_list<T> values)
      : RepeatedPtrField(values.begin(), values.end()) {}
  RepeatedPtrField(const RepeatedPtrField& other) : RepeatedPtrField() { MergeFrom(other); }
  RepeatedPtrField(RepeatedPtrField&& other) noexcept { Swap(&other); }
  RepeatedPtrField& operator=(const RepeatedPtrField& other) {
    CopyFrom(other);
    return *this;
  }
  // Through a temporary, since `other` may belong to one of our elements.
  RepeatedPtrField& operator=(RepeatedPtrField&& other) noexcept {
    RepeatedPtrField(std::move(other)).Swap(this);
    return *this;
  }
  ~RepeatedPtrField() {
    if (array_.header == nullptr) return;
    Clear();
    array_.Free();
  }

  // The number of elements, and the room for pointers to them.
  int size() const { return array_.size(); }
  bool empty() const { return size() == 0; }
  int Capacity() const { return array_.capacity(); }

  // These take an index that must be in range. Only at() checks it, and throws std::out_of_range.
  const T& Get(int index) const { return *wire::ElementAt<T>(Slot(index)); }
  T* Mutable(int index) { return wire::ElementAt<T>(Slot(index)); }
  const T& operator[](int index) const { return Get(index); }
  T& operator[](int index) { return *Mutable(index); }
  const T& at(int index) const {
    if (index < 0 || index >= size()) wire::ThrowBadIndex(index, size());
    return Get(index);
  }
  T& at(int index) { return const_cast<T&>(std::as_const(*this).at(index)); }

  // The iterators give random access to the elements.
  iterator begin() { return iterator(array_.data<void*>()); }
  iterator end() { return begin() + size(); }
  const_iterator begin() const { return const_iterator(array_.data<void*>()); }
  const_iterator end() const { return begin() + size(); }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  reverse_iterator rbegin() { return reverse_iterator(end()); }
  reverse_iterator rend() { return reverse_iterator(begin()); }
  const_reverse_iterator rbegin() const { return const_reverse_iterator(end()); }
  const_reverse_iterator rend() const { return const_reverse_iterator(begin()); }

  // The array of pointers to the elements, which may be reordered. For strings these do not
  // compile.
  T** mutable_data() { return Pointers(); }
  const T* const* data() const { return Pointers(); }
  pointer_iterator pointer_begin() { return Pointers(); }
  pointer_iterator pointer_end() { return Pointers() + size(); }
  const_pointer_iterator pointer_begin() const { return Pointers(); }
  const_pointer_iterator pointer_end() const { return Pointers() + size(); }

  // These make room and append elements, which may come from this field itself. Add() appends an
  // empty one and returns it.
  void Reserve(int count) { array_.Reserve(count, sizeof(void*)); }
  T* Add() { return wire::ElementAt<T>(array_.AddNew(ElementType())); }
  void Add(T&& value) { *Add() = std::move(value); }
  void Add(const T& value) { Add(T(value)); }
  void push_back(T value) { Add(std::move(value)); }
  template <class Iterator>
  void Add(Iterator first, Iterator last) {
    // The range may be a part of this field, whose iterators growth would spoil.
    RepeatedPtrField added;
    for (; first != last; ++first) *added.Add() = *first;
    array_.Reserve(int64_t{size()} + added.size(), sizeof(void*));
    for (int i = 0; i < added.size(); ++i) Append(added.Slot(i));
    added.array_.set_size(0);
  }
  // Takes ownership of what `new` made or a release returned. If it throws, it deletes `value`.
  void AddAllocated(T* value) {
    std::unique_ptr<T> guard(value);
    array_.Reserve(int64_t{size()} + 1, sizeof(void*));
    Append(guard.release());
  }
  // Assign and CopyFrom replace the elements by copies, and MergeFrom appends copies.
  template <class Iterator>
  void Assign(Iterator first, Iterator last) {
    *this = RepeatedPtrField(first, last);
  }
  void MergeFrom(const RepeatedPtrField& other) {
    array_.AppendCopies(other.array_, ElementType());
  }
  void CopyFrom(const RepeatedPtrField& other) {
    if (this != &other) RepeatedPtrField(other).Swap(this);
  }

  // These destroy elements, which must exist.
  void DeleteSubrange(int start, int count) {
    assert(start >= 0 && count >= 0 && start + count <= size());
    array_.DeleteElements(start, count, ElementType());
  }
  void Clear() { DeleteSubrange(0, size()); }
  void RemoveLast() { DeleteSubrange(size() - 1, 1); }
  iterator erase(const_iterator position) { return erase(position, position + 1); }
  iterator erase(const_iterator first, const_iterator last) {
    const auto start = static_cast<int>(first - cbegin());
    DeleteSubrange(start, static_cast<int>(last - first));
    return begin() + start;
  }
  // These remove elements and hand them to the caller, who deletes them. With a null `out`, they
  // are deleted here.
  void ExtractSubrange(int start, int count, T** out) {
    if (out == nullptr) return DeleteSubrange(start, count);
    for (int i = 0; i < count; ++i) {
      void*& slot = Slot(start + i);
      if constexpr (kHoldsStrings) slot = wire::DetachString(slot);
      out[i] = static_cast<T*>(slot);
    }
    array_.Remove(start, count, sizeof(void*));
  }
  [[nodiscard]] T* ReleaseLast() {
    T* last = nullptr;
    ExtractSubrange(size() - 1, 1, &last);
    return last;
  }

  // These exchange pointers, so the elements keep their addresses.
  void Swap(RepeatedPtrField* other) noexcept { std::swap(array_, other->array_); }
  void SwapElements(int a, int b) { std::swap(Slot(a), Slot(b)); }
  friend void swap(RepeatedPtrField& a, RepeatedPtrField& b) noexcept { a.Swap(&b); }
  friend bool operator==(const RepeatedPtrField& a, const RepeatedPtrField& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
  friend bool operator!=(const RepeatedPtrField& a, const RepeatedPtrField& b) { return !(a == b); }

 private:
  static constexpr bool kHoldsStrings = std::is_same_v<T, std::string>;

  static const wire::MessageTable* ElementType() {
    if constexpr (kHoldsStrings) {
      return nullptr;
    } else {
      return &T::_table;
    }
  }
  void*& Slot(int index) const {
    assert(index >= 0 && index < size());
    return reinterpret_cast<void**>(array_.header + 1)[index];
  }
  void Append(void* slot) {
    const int index = size();
    array_.set_size(index + 1);
    Slot(index) = slot;
  }
  T** Pointers() const {
    static_assert(!kHoldsStrings, "repeated strings have no array of plain pointers; use begin()");
    return array_.data<T*>();
  }

  wire::Array array_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils
