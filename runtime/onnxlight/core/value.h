// What flows along the edges of a graph.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "onnxlight/core/tensor.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

class DeferredTensor;
struct Sequence;

// `keys` has one dimension, and `values` has an entry for each key along its first.
struct Map {
  Tensor keys;
  Tensor values;
};

// Cheap to copy. An optional that has an element is that element; one that has none is None().
class ONNX_LIGHT_CORE_API Value {
 public:
  enum class Kind : uint8_t { kUnset, kTensor, kSequence, kMap, kNone };

  Value() = default;
  Value(Tensor tensor) : kind_(Kind::kTensor), tensor_(std::move(tensor)) {}
  Value(Sequence sequence);
  Value(Map map);
  // A tensor, to all but deferred().
  static Value Deferred(std::shared_ptr<DeferredTensor> tensor);
  static Value None();

  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  Kind kind() const { return kind_; }
  bool is_set() const { return kind_ != Kind::kUnset; }
  bool is_tensor() const { return kind_ == Kind::kTensor; }
  bool is_sequence() const { return kind_ == Kind::kSequence; }
  bool is_map() const { return kind_ == Kind::kMap; }
  bool is_none() const { return kind_ == Kind::kNone; }

  // Each throws for a value of another kind.
  const Tensor& tensor() const { return is_compact_tensor() ? tensor_ : Compacted(); }
  Tensor& mutable_tensor() { return is_compact_tensor() ? tensor_ : Detached(); }
  // Those of the tensor. Unlike tensor(), these never copy a cache that grows in place.
  DataType element_type() const;
  const Shape& shape() const;
  const Sequence& sequence() const;
  // Copies the list first if another value shares it.
  Sequence& mutable_sequence();
  const Map& map() const;

  // Null unless it is a tensor that a backend keeps in a form of its own.
  DeferredTensor* deferred() const {
    return is_deferred_ ? static_cast<DeferredTensor*>(composite_.get()) : nullptr;
  }

  void Reset() noexcept;
  // Such as "float[2,3]" or "sequence of 4".
  std::string Describe() const;

 private:
  bool is_compact_tensor() const { return is_tensor() && !is_deferred_; }
  const Tensor& Compacted() const;
  Tensor& Detached();
  [[noreturn]] void FailKind(const char* wanted) const;

  Kind kind_ = Kind::kUnset;
  bool is_deferred_ = false;
  Tensor tensor_;
  std::shared_ptr<void> composite_;
};

struct Sequence {
  // That of the items if they are tensors and it is known, which an empty sequence cannot show.
  DataType element_type = kUndefined;
  std::vector<Value> items;
};

using Sequences = std::vector<Sequence>;

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
