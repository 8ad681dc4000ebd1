#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/core/tensor.h"

namespace ONNX_LIGHT_NAMESPACE {
class AttributeProto;
class GraphProto;
class NodeProto;
}  // namespace ONNX_LIGHT_NAMESPACE

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Reads the attributes of a node, and records which were read. A reader throws for an attribute of
// another type, and for a missing one if it has no fallback. A missing list is empty.
class ONNX_LIGHT_CORE_API Attributes {
 public:
  explicit Attributes(const NodeProto& node);

  const NodeProto& node() const { return node_; }
  int input_count() const;
  int output_count() const;

  // Does not count as a read.
  bool Has(std::string_view name) const;
  int64_t Int(std::string_view name);
  int64_t Int(std::string_view name, int64_t fallback);
  bool Bool(std::string_view name, bool fallback) { return Int(name, fallback ? 1 : 0) != 0; }
  float Float(std::string_view name);
  float Float(std::string_view name, float fallback);
  std::string String(std::string_view name);
  std::string String(std::string_view name, std::string_view fallback);
  // The position of the text among `choices`, as an enum or integer. The first is the default.
  template <class Enum = int>
  Enum Choice(std::string_view name, std::initializer_list<std::string_view> choices) {
    return static_cast<Enum>(ChoiceIndex(name, choices));
  }
  // A known element type. 0 reads as the fallback.
  DataType Type(std::string_view name, DataType fallback = kUndefined);
  std::vector<int64_t> Ints(std::string_view name);
  std::vector<float> Floats(std::string_view name);
  std::vector<std::string> Strings(std::string_view name);
  // Read-only. A sparse tensor is made dense.
  std::optional<Tensor> TensorValue(std::string_view name);
  const GraphProto& Graph(std::string_view name);
  // Of any type; null if it is missing.
  const AttributeProto* Find(std::string_view name);
  // For one that has no effect on the result.
  void Ignore(std::string_view name) { Find(name); }

  // Throws if one was not read: half an operator should be an error, not a wrong tensor.
  void CheckAllRead() const;

 private:
  const AttributeProto* Find(std::string_view name, int type, bool required);
  int ChoiceIndex(std::string_view name, std::initializer_list<std::string_view> choices);

  const NodeProto& node_;
  std::vector<bool> was_read_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
