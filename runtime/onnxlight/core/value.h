// The values that flow along the edges of a graph: tensors, sequences, maps and optionals.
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

// A value of ONNX's map type. `keys` has one dimension, and `values` has an entry for each key
// along its first dimension.
struct Map {
  Tensor keys;
  Tensor values;
};

// A tensor, a sequence, a map, or an empty optional. An optional that has an element is simply that
// element. Copies are cheap, because they share the contents. Threads may read and copy a value at
// once. Failures are a std::runtime_error.
class ONNX_LIGHT_CORE_API Value {
 public:
  // What a value holds. kUnset is no value at all, and kNone is an empty optional.
  enum class Kind : uint8_t { kUnset, kTensor, kSequence, kMap, kNone };

  // Makes an unset value.
  Value() = default;
  // These wrap their argument. The last throws if the shapes of the keys and values do not make a
  // map.
  Value(Tensor tensor) : kind_(Kind::kTensor), tensor_(std::move(tensor)) {}
  Value(Sequence sequence);
  Value(Map map);
  // Wraps a tensor that a backend keeps in its own layout. The value counts as a tensor everywhere,
  // and only deferred() tells it apart. Throws for null.
  static Value Deferred(std::shared_ptr<DeferredTensor> tensor);
  // Returns an empty optional.
  static Value None();

  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  // These tell what the value holds.
  Kind kind() const { return kind_; }
  bool is_set() const { return kind_ != Kind::kUnset; }
  bool is_tensor() const { return kind_ == Kind::kTensor; }
  bool is_sequence() const { return kind_ == Kind::kSequence; }
  bool is_map() const { return kind_ == Kind::kMap; }
  bool is_none() const { return kind_ == Kind::kNone; }

  // These return the tensor, or throw if the value is of another kind. The reference lasts until
  // the value is changed or destroyed. For a deferred tensor, such as a cache that grows in place,
  // the first call makes a copy without gaps, and may throw MemoryLimitError.
  const Tensor& tensor() const { return is_compact_tensor() ? tensor_ : Compacted(); }
  Tensor& mutable_tensor() { return is_compact_tensor() ? tensor_ : Detached(); }
  // These return the type and the shape of the tensor, and never make such a copy. They throw for
  // another kind.
  DataType element_type() const;
  const Shape& shape() const;
  // Returns the sequence, or throws if the value is of another kind.
  const Sequence& sequence() const;
  // Does the same, but first copies the list of items if another value shares it.
  Sequence& mutable_sequence();
  // Returns the map, or throws if the value is of another kind.
  const Map& map() const;

  // Returns the tensor in a backend's own layout, or null for any other value. The value owns it.
  DeferredTensor* deferred() const {
    return is_deferred_ ? static_cast<DeferredTensor*>(composite_.get()) : nullptr;
  }

  // Drops the contents, and makes the value unset.
  void Reset() noexcept;
  // Returns a text such as "float[2,3]" or "sequence of 4".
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

// A value of ONNX's sequence type.
struct Sequence {
  // The element type of the items, if they are tensors and it is known. An empty sequence has no
  // other way to show it.
  DataType element_type = kUndefined;
  std::vector<Value> items;
};

// A list of sequences.
using Sequences = std::vector<Sequence>;

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
