// Reads the attributes of a node for its kernel.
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

// Reads the attributes of a node, and records which were read. The node must outlive it. Each
// reader throws a BadModelError if its attribute has another type, is given twice, or still refers
// to a function's attribute.
class ONNX_LIGHT_CORE_API Attributes {
 public:
  explicit Attributes(const NodeProto& node);

  // These return the node, and count its inputs and outputs, including those that it skips.
  const NodeProto& node() const { return node_; }
  int input_count() const;
  int output_count() const;

  // Returns whether the node has the attribute. This does not count as reading it.
  bool Has(std::string_view name) const;
  // These read a single value. If the attribute is missing they return the fallback, or throw a
  // BadModelError if there is none.
  int64_t Int(std::string_view name);
  int64_t Int(std::string_view name, int64_t fallback);
  bool Bool(std::string_view name, bool fallback) { return Int(name, fallback ? 1 : 0) != 0; }
  float Float(std::string_view name);
  float Float(std::string_view name, float fallback);
  std::string String(std::string_view name);
  std::string String(std::string_view name, std::string_view fallback);
  // Reads a string, and returns its position among `choices` as an enum or integer. The first
  // choice is the default. Any other string is a BadModelError.
  template <class Enum = int>
  Enum Choice(std::string_view name, std::initializer_list<std::string_view> choices) {
    return static_cast<Enum>(ChoiceIndex(name, choices));
  }
  // Reads an element type. A missing attribute or 0 gives the fallback, and an unknown type is a
  // BadModelError.
  DataType Type(std::string_view name, DataType fallback = kUndefined);
  // These read a list, which is empty if the attribute is missing.
  std::vector<int64_t> Ints(std::string_view name);
  std::vector<float> Floats(std::string_view name);
  std::vector<std::string> Strings(std::string_view name);
  // Reads a tensor, or returns nothing if the attribute is missing. The result is read-only, and a
  // sparse tensor is made dense. A faulty tensor throws as FromProto does.
  std::optional<Tensor> TensorValue(std::string_view name);
  // Reads a graph, which the node owns. A missing one is a BadModelError.
  const GraphProto& Graph(std::string_view name);
  // Reads an attribute of any type, which the node owns. Returns null if it is missing.
  const AttributeProto* Find(std::string_view name);
  // Marks an attribute as read. Use it for one that has no effect on the result.
  void Ignore(std::string_view name) { Find(name); }

  // Throws an UnsupportedError if an attribute was not read, so that an option which the kernel
  // lacks never gives a wrong result. Names that start with "__" are exempt.
  void CheckAllRead() const;

 private:
  const AttributeProto* Find(std::string_view name, int type, bool required);
  int ChoiceIndex(std::string_view name, std::initializer_list<std::string_view> choices);

  const NodeProto& node_;
  std::vector<bool> was_read_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
