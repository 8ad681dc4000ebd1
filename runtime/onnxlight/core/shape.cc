#include "onnxlight/core/shape.h"

#include <algorithm>

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

constexpr size_t kMostEntries = size_t{1} << 28;
// Leaves room to multiply a count by the bytes of any element.
constexpr int64_t kMostElements = int64_t{1} << 58;
constexpr int kMostShown = 32;

}  // namespace

Shape Shape::Filled(int64_t rank, int64_t value) {
  Shape shape;
  shape.Reserve(static_cast<size_t>(std::min<uint64_t>(rank, kMostEntries + 1)));
  shape.rank_ = static_cast<int32_t>(rank);
  std::ranges::fill(shape, value);
  return shape;
}

void Shape::Reserve(size_t count) {
  if (count <= static_cast<size_t>(capacity_)) return;
  if (count > kMostEntries) wire::Fail({"a list of over ", kMostEntries, " integers is too long"});
  count = std::max(count, size() * 2);
  auto* larger = new int64_t[count];
  std::copy(begin(), end(), larger);
  if (is_spilled()) delete[] place_.spilled;
  place_.spilled = larger;
  capacity_ = static_cast<int32_t>(count);
}

void Shape::CopySpilled() {
  const int64_t* source = place_.spilled;
  const int32_t rank = std::exchange(rank_, 0);
  append({source, static_cast<size_t>(rank)});
}

void Shape::append(std::span<const int64_t> values) {
  const bool is_own = values.data() >= begin() && values.data() < end();
  const ptrdiff_t own_offset = is_own ? values.data() - begin() : 0;
  Reserve(size() + values.size());
  std::copy_n(is_own ? begin() + own_offset : values.data(), values.size(), end());
  rank_ += static_cast<int32_t>(values.size());
}

void Shape::insert(int64_t index, int64_t value) {
  if (index != rank_) Checked(index);
  Reserve(size() + 1);
  std::copy_backward(begin() + index, end(), end() + 1);
  data()[index] = value;
  ++rank_;
}

void Shape::erase(int64_t index) {
  std::copy(begin() + Checked(index) + 1, end(), begin() + index);
  --rank_;
}

Shape Shape::Slice(int64_t first, int64_t last) const {
  if (first < 0 || first > last) FailIndex(std::min(first, last));
  if (last > rank_) FailIndex(last - 1);
  return std::span<const int64_t>(begin() + first, begin() + last);
}

int64_t Shape::Product(int64_t first, int64_t last) const {
  uint64_t product = 1;
  for (int64_t axis = first; axis < last; ++axis) product *= static_cast<uint64_t>((*this)[axis]);
  return static_cast<int64_t>(product);
}

int64_t Shape::ElementCount() const {
  int64_t count = 1;
  bool has_zero = false;
  for (const int64_t dim : *this) {
    if (dim < 0) wire::Fail({"the shape ", ToString(), " has a negative dimension"});
    has_zero |= dim == 0;
    if (dim != 0 && (wire::MultiplyOverflows(count, dim, &count) || count >= kMostElements)) {
      wire::Fail({"the shape ", ToString(), " is too large"});
    }
  }
  return has_zero ? 0 : count;
}

std::string Shape::ToString() const {
  std::string text = "[";
  for (int axis = 0; axis < std::min(rank_, kMostShown); ++axis) {
    text += wire::Concat({axis == 0 ? "" : ",", data()[axis]});
  }
  return text + (rank_ > kMostShown ? ",...]" : "]");
}

bool Shape::operator==(const Shape& other) const {
  if (rank_ != other.rank_) return false;
  for (int axis = 0; axis < rank_; ++axis) {
    if (data()[axis] != other.data()[axis]) return false;
  }
  return true;
}

void Shape::FailIndex(int64_t index) const {
  wire::Fail({"there is no axis ", index, " in ", ToString()});
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
