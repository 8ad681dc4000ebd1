// Lists of labels or keys from attributes, and look-ups in them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {

template <class T>
Tensor ListOf(const std::vector<T>& values) {
  return Tensor::Of<T>({std::ssize(values)}, values);
}

// Whichever of two attributes has entries. Throws unless exactly one has.
Tensor ReadLabels(Attributes& attrs, const char* integers_name, const char* strings_name);

// list[position] for each int64 position, in their shape. `fallback` stands in for a negative one.
Tensor Pick(RuntimeContext& rt, const Tensor& list, const Tensor& positions,
            const Tensor& fallback = {});

// Finds strings, integers or reals in a list. Any NaN finds any other.
class Vocabulary {
 public:
  enum class Repeats : uint8_t { kFirstWins, kLastWins };

  explicit Vocabulary(Tensor keys, Repeats repeats = Repeats::kLastWins);

  int64_t size() const { return keys_.size(); }
  // The int64 position of each element, or -1.
  Tensor Find(RuntimeContext& rt, const Tensor& x) const;

 private:
  Tensor keys_;
  absl::flat_hash_map<absl::string_view, int64_t> strings_;  // Views of keys_.
  absl::flat_hash_map<int64_t, int64_t> numbers_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
