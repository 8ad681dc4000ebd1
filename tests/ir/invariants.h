// What must hold for a graph after any edit, and models from text.
#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "onnxlight/ir/ir.h"
#include "onnxlight/text/text_format.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE::test {

inline ModelProto FromText(const std::string& text) {
  ModelProto model;
  text::Merge(text, model, {});
  return model;
}

// Such as "t=Relu(x) y=If(c){a=Neg(t) >a} >y".
inline std::string Outline(const GraphProto& graph) {
  const auto joined = [](const auto& names) {
    std::string text;
    for (int i = 0; i < names.size(); ++i) text += (i != 0 ? "," : "") + names[i];
    return text;
  };
  std::string text;
  for (const NodeProto& node : graph.node()) {
    text += joined(node.output()) + "=" + node.op_type() + "(" + joined(node.input()) + ")";
    for (const AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) text += "{" + Outline(attribute.g()) + "}";
    }
    text += " ";
  }
  for (const ValueInfoProto& output : graph.output()) text += ">" + output.name();
  return text;
}

inline std::string Outline(const ir::Model& model) {
  return Outline(ir::encode_model_proto(model).graph());
}

inline void ExpectInvariants(ir::Graph& root) {
  std::map<const ir::Value*, size_t> reads;
  for (const ir::Graph* graph : root.graphs()) {
    size_t count = 0;
    const ir::Node* previous = nullptr;
    for (const ir::Value* input : graph->inputs()) reads.try_emplace(input);
    for (const ir::Value* weight : graph->initializers()) reads.try_emplace(weight);
    for (const ir::Node* node : graph->nodes()) {
      ++count;
      ASSERT_FALSE(node->is_removed());
      ASSERT_EQ(node->previous(), std::exchange(previous, node));
      for (size_t i = 0; i < node->inputs().size(); ++i) {
        if (node->input(i) == nullptr) continue;
        ++reads[node->input(i)];
        const auto is_this = [&](const ir::Use& use) { return use.node == node && use.index == i; };
        ASSERT_EQ(std::ranges::count_if(node->input(i)->uses(), is_this), 1);
      }
      for (const ir::Value* output : node->outputs()) {
        if (output == nullptr) continue;
        reads.try_emplace(output);
        ASSERT_EQ(output->producer(), node);
        ASSERT_EQ(node->output(output->output_index()), output);
      }
    }
    ASSERT_EQ(count, graph->node_count());
    ASSERT_EQ(previous, graph->last_node());
    for (const ir::Value* output : graph->outputs()) ASSERT_TRUE(output->is_output());
  }
  for (const auto& [value, count] : reads) {
    ASSERT_FALSE(value->is_removed()) << value->name();
    ASSERT_EQ(value->uses().size(), count) << value->name();
    ASSERT_EQ(value->graph().FindValue(value->name()), value);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::test
