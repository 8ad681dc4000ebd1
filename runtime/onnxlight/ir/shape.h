#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// The size of one axis: a number, a symbol, or unknown. Threads may make and drop these at once.
class ONNX_LIGHT_IR_API Dim {
 public:
  Dim() = default;
  // Some exporters write -1 for "unknown", so any negative number means that.
  template <std::integral T>
  Dim(T size) : size_(static_cast<int64_t>(size) < 0 ? -1 : static_cast<int64_t>(size)) {}
  Dim(std::string_view symbol);
  Dim(const char* symbol) : Dim(std::string_view(symbol)) {}
  Dim(const std::string& symbol) : Dim(std::string_view(symbol)) {}

  bool is_static() const { return size_ >= 0; }
  // -1 unless static.
  int64_t size() const { return size_; }
  // Null unless symbolic. Symbols are interned: one name has one address while a Dim holds it.
  const std::string* symbol() const { return symbol_.get(); }

  // Whether both say the same. Two unknown sizes do, although their axes may differ.
  bool operator==(const Dim& other) const = default;

 private:
  int64_t size_ = -1;
  std::shared_ptr<const std::string> symbol_;
};

using Shape = std::vector<Dim>;

// `data_type` is one of TensorProto::DataType. Without a shape, the rank is unknown.
ONNX_LIGHT_IR_API TypeProto TensorType(int32_t data_type);
ONNX_LIGHT_IR_API TypeProto TensorType(int32_t data_type, const Shape& shape);
// Nothing unless the type is a tensor of known rank.
ONNX_LIGHT_IR_API std::optional<Shape> ShapeOf(const TypeProto& type);

}  // namespace ONNX_LIGHT_NAMESPACE::ir
