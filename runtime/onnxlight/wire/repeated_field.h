#pragma once

#include <cassert>
#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>  // Brings the few algorithms and iterators used here, in less time than their headers.

#include "onnxlight/wire/slots.h"

namespace ONNX_LIGHT_NAMESPACE::utils {

// A repeated field of numbers or enums, with the API of protobuf's class of this name. The elements
// lie side by side, so growth invalidates pointers and iterators. Growing past 2^31 - 1 elements
// throws a std::runtime_error.
template <class T>
class RepeatedField {
  static_assert(std::is_arithmetic_v<T> || std::is_enum_v<T>, "use RepeatedPtrField");

 public:
  using value_type = T;
  using size_type = int;
  using difference_type = std::ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;
  using pointer = T*;
  using const_pointer = const T*;
  using iterator = T*;
  using const_iterator = const T*;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;

  constexpr RepeatedField() noexcept = default;
  template <class Iterator, class = decltype(*std::declval<Iterator>())>
  RepeatedField(Iterator first, Iterator last) : RepeatedField() {
    Add(first, last);
  }
  RepeatedField(std::initializer_list<T> values) : RepeatedField(values.begin(), values.end()) {}
  RepeatedField(const RepeatedField& other) : RepeatedField(other.begin(), other.end()) {}
  RepeatedField(RepeatedField&& other) noexcept { Swap(&other); }
  RepeatedField& operator=(const RepeatedField& other) {
    CopyFrom(other);
    return *this;
  }
  RepeatedField& operator=(RepeatedField&& other) noexcept {
    Swap(&other);
    return *this;
  }
  ~RepeatedField() {
    if (array_.header != nullptr) array_.Free();
  }

  // The number of elements, the room for them, and their array.
  int size() const { return array_.size(); }
  bool empty() const { return size() == 0; }
  int Capacity() const { return array_.capacity(); }
  const T* data() const { return array_.data<T>(); }
  T* mutable_data() { return array_.data<T>(); }

  // These take an index that must be in range. Only at() checks it, and throws std::out_of_range.
  const T& Get(int index) const {
    assert(index >= 0 && index < size());
    return reinterpret_cast<const T*>(array_.header + 1)[index];
  }
  T* Mutable(int index) { return const_cast<T*>(&Get(index)); }
  void Set(int index, T value) { *Mutable(index) = value; }
  const T& operator[](int index) const { return Get(index); }
  T& operator[](int index) { return *Mutable(index); }
  const T& at(int index) const {
    if (index < 0 || index >= size()) wire::ThrowBadIndex(index, size());
    return Get(index);
  }
  T& at(int index) { return const_cast<T&>(std::as_const(*this).at(index)); }

  // The iterators are plain pointers.
  iterator begin() { return mutable_data(); }
  iterator end() { return begin() + size(); }
  const_iterator begin() const { return data(); }
  const_iterator end() const { return begin() + size(); }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  reverse_iterator rbegin() { return reverse_iterator(end()); }
  reverse_iterator rend() { return reverse_iterator(begin()); }
  const_reverse_iterator rbegin() const { return const_reverse_iterator(end()); }
  const_reverse_iterator rend() const { return const_reverse_iterator(begin()); }

  // These make room and add elements, which may come from this field itself. Add() appends a 0 and
  // returns its address. The functions for reserved room also grow the field if need be;
  // AddNAlreadyReserved leaves its elements uninitialised, and returns the first.
  void Reserve(int count) { array_.Reserve(count, sizeof(T)); }
  T* Add() { return &(*Extend(1) = T()); }
  void Add(T value) { *Extend(1) = value; }
  void push_back(T value) { Add(value); }
  template <class Iterator>
  void Add(Iterator first, Iterator last) {
    using Category = typename std::iterator_traits<Iterator>::iterator_category;
    if constexpr (std::is_base_of_v<std::forward_iterator_tag, Category>) {
      const int64_t count = std::distance(first, last);
      // The range may be a part of this field, so the old elements must outlive the copy.
      RepeatedField old;
      if (size() + count > Capacity()) {
        Swap(&old);
        array_.Reserve(
            (std::max)(old.size() + count, (std::min)(int64_t{old.size()} * 2, kMostElements)),
            sizeof(T));
        std::copy(old.begin(), old.end(), Extend(old.size()));
      }
      for (T* out = Extend(count); first != last; ++first) *out++ = static_cast<T>(*first);
    } else {
      for (; first != last; ++first) Add(static_cast<T>(*first));
    }
  }
  void AddAlreadyReserved(T value) { Add(value); }
  T* AddAlreadyReserved() { return Add(); }
  T* AddNAlreadyReserved(int count) { return Extend(count); }
  // Assign and CopyFrom replace the elements, MergeFrom appends to them, and Resize cuts them or
  // pads them with `value`.
  template <class Iterator>
  void Assign(Iterator first, Iterator last) {
    *this = RepeatedField(first, last);
  }
  void Resize(int count, T value) {
    if (count <= size()) return Truncate(count);
    const int added = count - size();
    std::fill_n(Extend(added), added, value);
  }
  void MergeFrom(const RepeatedField& other) { Add(other.begin(), other.end()); }
  void CopyFrom(const RepeatedField& other) {
    if (this == &other) return;
    Clear();
    MergeFrom(other);
  }

  // These remove elements, which must exist, and keep the room. ExtractSubrange first copies them
  // to `out`, unless that is null.
  void Truncate(int count) {
    assert(count >= 0 && count <= size());
    array_.set_size(count);
  }
  void Clear() { Truncate(0); }
  void RemoveLast() { Truncate(size() - 1); }
  void ExtractSubrange(int start, int count, T* out) {
    if (out != nullptr) std::copy(begin() + start, begin() + start + count, out);
    array_.Remove(start, count, sizeof(T));
  }
  iterator erase(const_iterator position) { return erase(position, position + 1); }
  iterator erase(const_iterator first, const_iterator last) {
    const auto start = static_cast<int>(first - cbegin());
    ExtractSubrange(start, static_cast<int>(last - first), nullptr);
    return begin() + start;
  }

  // Swap exchanges the arrays, and copies no element.
  void Swap(RepeatedField* other) noexcept { std::swap(array_, other->array_); }
  void SwapElements(int a, int b) { std::swap(*Mutable(a), *Mutable(b)); }
  friend void swap(RepeatedField& a, RepeatedField& b) noexcept { a.Swap(&b); }
  friend bool operator==(const RepeatedField& a, const RepeatedField& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
  friend bool operator!=(const RepeatedField& a, const RepeatedField& b) { return !(a == b); }

 private:
  static constexpr int64_t kMostElements = INT32_MAX;

  // Adds uninitialised elements, and returns the first.
  T* Extend(int64_t count) {
    const int old_size = size();
    array_.Reserve(old_size + count, sizeof(T));
    array_.set_size(static_cast<int>(old_size + count));
    return mutable_data() + old_size;
  }

  wire::Array array_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils
