// Reads attributes and makes nodes, for the rewrites that come before writing.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

const AttributeProto* FindAttribute(const NodeProto& node, std::string_view name);
// An empty one if the node lacks it.
const AttributeProto& AttributeOf(const NodeProto& node, std::string_view name);
// Empty if the node lacks it.
std::string InputOf(const NodeProto& node, int index);

AttributeProto IntAttribute(std::string_view name, int64_t value);
AttributeProto FloatAttribute(std::string_view name, float value);

// Hands out names that no value or node of a model has.
class FreshNames {
 public:
  explicit FreshNames(const GraphProto& graph) { Reserve(graph); }
  std::string Make(std::string_view stem);

 private:
  void Reserve(const GraphProto& graph);

  std::unordered_set<std::string> taken_;
  uint64_t count_ = 0;
};

// Standard nodes that stand in for another. Methods that add one return the name of its output.
class NodeList {
 public:
  using Names = std::initializer_list<std::string_view>;
  using Attributes = std::initializer_list<AttributeProto>;

  NodeList(FreshNames& names, int64_t opset) : names_(names), opset_(opset) {}

  int64_t opset() const { return opset_; }
  FreshNames& names() const { return names_; }
  std::vector<NodeProto>& nodes() { return nodes_; }

  std::string Add(std::string_view op_type, Names inputs, Attributes attributes = {});
  // Gives the output of the last node its final name.
  void NameResult(std::string_view name) { nodes_.back().set_output(0, name); }

  std::string Real(double value, int32_t data_type);
  std::string Integer(int64_t value);
  std::string Integers(const std::vector<int64_t>& values);
  std::string Cast(std::string_view input, int32_t data_type);
  // For an operator whose `axes` is an attribute in older opsets, and an input in newer ones.
  std::string OnAxis(std::string_view op_type, std::string_view input, int64_t axis);

 private:
  std::string Constant(TensorProto tensor);

  FreshNames& names_;
  int64_t opset_;
  std::vector<NodeProto> nodes_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ort
