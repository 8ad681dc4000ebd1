// Builds the nodes that stand in for another.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "onnxlight/ir/graph.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Each method adds to the graph at once, so calls go in braces or in statements of their own: the
// order of a function's arguments, and so the file, would depend on the compiler.
class Steps {
 public:
  using Values = std::vector<ir::Value*>;
  using Attributes = std::vector<ir::Attribute>;

  explicit Steps(ir::Node& replaced) : node_(replaced) {}

  const ir::Node& node() const { return node_; }
  // Throws if the node lacks it.
  ir::Value* Input(size_t index) const;
  // Those of the node, where it has them.
  Attributes AttributesNamed(std::initializer_list<std::string_view> names) const;

  ir::Node* AddNode(ir::Op op, const Values& inputs, Attributes attributes, size_t output_count);
  ir::Value* Add(ir::Op op, const Values& inputs, Attributes attributes = {}) {
    return AddNode(op, inputs, std::move(attributes), 1)->output();
  }
  // For an operator whose `axes` is an attribute in older opsets, and an input in newer ones.
  ir::Value* OnAxes(const char* op_type, ir::Value* input, const std::vector<int64_t>& axes);
  // Adds nothing where the input is known to have that type.
  ir::Value* Cast(ir::Value* input, int32_t data_type);
  // A list of one number. It needs opset 15.
  ir::Value* SizeOf(ir::Value* input, int64_t axis);
  // To sizes that are lists of one number, and may be 0. It needs opset 14.
  ir::Value* Reshape(ir::Value* input, const Values& sizes);

  ir::Value* Constant(TensorProto tensor);
  ir::Value* Real(double value, int32_t data_type);
  ir::Value* Integer(int64_t value);
  ir::Value* Integers(const std::vector<int64_t>& values);

  // Gives the outputs of the node to the steps that make `results`, and removes the node.
  void Finish(const Values& results);

 private:
  ir::Node& node_;
  std::unordered_set<const ir::Node*> added_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ort
