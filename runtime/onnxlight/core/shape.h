// The shape of a tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// The dimensions of a tensor, or any other short list of integers, such as axes or strides. It owns
// its entries, and up to six need no allocation. Failures are a std::runtime_error.
class ONNX_LIGHT_CORE_API Shape {
 public:
  using value_type = int64_t;

  Shape() = default;
  Shape(std::span<const int64_t> values) { append(values); }
  Shape(std::initializer_list<int64_t> values) { append({values.begin(), values.size()}); }
  Shape(const std::vector<int64_t>& values) { append(values); }
  // Returns a list of `rank` entries that are all `value`. Throws if `rank` is negative or over
  // 2^28.
  static Shape Filled(int64_t rank, int64_t value);

  Shape(const Shape& other) : rank_(other.rank_), place_(other.place_) {
    if (other.is_spilled()) CopySpilled();
  }
  Shape(Shape&& other) noexcept
      : rank_(std::exchange(other.rank_, 0)),
        capacity_(std::exchange(other.capacity_, kInline)),
        place_(other.place_) {}
  Shape& operator=(Shape other) noexcept {
    if (is_spilled()) delete[] place_.spilled;
    rank_ = other.rank_;
    capacity_ = std::exchange(other.capacity_, kInline);
    place_ = other.place_;
    return *this;
  }
  ~Shape() {
    if (is_spilled()) delete[] place_.spilled;
  }

  // These count the entries, and not the elements of a tensor. The shape of a scalar is empty.
  int rank() const { return rank_; }
  size_t size() const { return static_cast<size_t>(rank_); }
  bool empty() const { return rank_ == 0; }
  // These point to the entries, until the list grows, is moved or is destroyed.
  int64_t* data() { return is_spilled() ? place_.spilled : place_.values; }
  const int64_t* data() const { return is_spilled() ? place_.spilled : place_.values; }
  int64_t* begin() { return data(); }
  int64_t* end() { return data() + rank_; }
  const int64_t* begin() const { return data(); }
  const int64_t* end() const { return data() + rank_; }
  // These throw for an index outside the list, so a wrong rank is an error and never a stray read.
  // A negative index does not count from the end.
  int64_t& operator[](int64_t index) { return data()[Checked(index)]; }
  int64_t operator[](int64_t index) const { return data()[Checked(index)]; }
  int64_t back() const { return (*this)[rank_ - 1]; }

  // These add entries at the end.
  void push_back(int64_t value) { insert(rank_, value); }
  void append(std::span<const int64_t> values);
  // These add an entry before `index`, which may be the rank, or remove the one at `index`. They
  // throw for any other index outside the list.
  void insert(int64_t index, int64_t value);
  void erase(int64_t index);
  // Returns the entries from `first` up to, but without, `last`. Throws if that range is not in the
  // list.
  Shape Slice(int64_t first, int64_t last) const;
  // Returns the product of the entries in such a range, which is 1 if it is empty. It does not
  // check for overflow, which the shape of an existing tensor cannot cause.
  int64_t Product(int64_t first, int64_t last) const;
  // Returns the product of all entries. Throws for a negative one, or if those that are not 0
  // multiply to 2^58 or more.
  int64_t ElementCount() const;

  // Returns a text such as "[2,3]". It shows at most 32 entries.
  std::string ToString() const;

  bool operator==(const Shape& other) const;

 private:
  static constexpr int32_t kInline = 6;

  bool is_spilled() const { return capacity_ != kInline; }
  int64_t Checked(int64_t index) const {
    if (static_cast<uint64_t>(index) >= size()) FailIndex(index);
    return index;
  }
  [[noreturn]] void FailIndex(int64_t index) const;
  void CopySpilled();
  void Reserve(size_t count);

  int32_t rank_ = 0;
  int32_t capacity_ = kInline;
  union {
    int64_t values[kInline];
    int64_t* spilled;
  } place_{};
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
