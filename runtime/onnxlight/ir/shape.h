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

// The size of one axis as a model declares it: a number, a symbol such as "batch", or unknown. The
// default is unknown, and so is an empty symbol. Threads may make and destroy these at once.
class ONNX_LIGHT_IR_API Dim {
 public:
  Dim() = default;
  // Some exporters write -1 for "unknown", so any negative number means that.
  template <std::integral T>
  Dim(T size) : size_(static_cast<int64_t>(size) < 0 ? -1 : static_cast<int64_t>(size)) {}
  Dim(std::string_view symbol);
  Dim(const char* symbol) : Dim(std::string_view(symbol)) {}
  Dim(const std::string& symbol) : Dim(std::string_view(symbol)) {}

  // Whether it is a number.
  bool is_static() const { return size_ >= 0; }
  // Returns the number, or -1 if it is none.
  int64_t size() const { return size_; }
  // Returns the symbol, or null if it is none. All Dims of one symbol give the same address, which
  // is valid as long as one of them lives.
  const std::string* symbol() const { return symbol_.get(); }

  // Whether both say the same. Two unknown sizes are equal, although their axes may differ in a
  // run.
  bool operator==(const Dim& other) const = default;

 private:
  int64_t size_ = -1;
  std::shared_ptr<const std::string> symbol_;
};

// A declared shape, such as {"batch", 3, 224, 224}.
using Shape = std::vector<Dim>;

// These make the type of a tensor. `data_type` is one of TensorProto::DataType. Without a shape,
// the rank is unknown.
ONNX_LIGHT_IR_API TypeProto TensorType(int32_t data_type);
ONNX_LIGHT_IR_API TypeProto TensorType(int32_t data_type, const Shape& shape);
// Returns nothing unless the type is a tensor of known rank.
ONNX_LIGHT_IR_API std::optional<Shape> ShapeOf(const TypeProto& type);

}  // namespace ONNX_LIGHT_NAMESPACE::ir
