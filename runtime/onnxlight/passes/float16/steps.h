// A model as the conversion to float16 sees it: steps that each work in one precision. Internal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/passes/edit_rules.h"

namespace ONNX_LIGHT_NAMESPACE::passes::float16 {

// Why a step stays in float.
enum class Cause : uint8_t {
  kNone,
  kAsked,
  kNoForm,
  kQuantizes,
  kOutOfRange,
  kMayOverflow,
  kNotWorthCasts,
};

// A place that reads a value: an input of a node, or else an output of a subgraph.
struct Read {
  ir::Value* value;
  ir::Node* node;
  ir::Graph* graph;
  size_t index;
};

// A node that reads or makes float tensors. An If, Loop or Scan is one step for each float value
// that it hands into or out of its subgraphs, since all ends of that value must have one type.
struct Step {
  bool is_half() const { return cause == Cause::kNone; }

  ir::Node* node = nullptr;
  // The float tensors that would become float16. In a step without such a form, all of them.
  std::vector<Read> reads;
  std::vector<ir::Value*> results;
  bool only_moves = false;    // It computes no new numbers.
  bool takes_either = false;  // It can read float16, whatever it makes.
  Cause cause = Cause::kNone;
};

struct Steps {
  std::vector<Step> all;
  // Indexes into `all`.
  std::unordered_map<const ir::Value*, size_t> makers;
  std::unordered_map<const ir::Value*, std::vector<size_t>> readers;
};

// Sets the causes kNoForm and kQuantizes.
Steps FindSteps(ir::Model& model, const analysis::Shapes& types, const EditRules& rules);
// Sets the causes kOutOfRange and kMayOverflow.
void KeepWhatOverflows(Steps& steps, const analysis::Shapes& types);
// Sets the cause kNotWorthCasts. It comes last.
void KeepIslands(Steps& steps);

// The tensor of a float constant, or else null.
const TensorProto* FloatConstant(const ir::Value& value);
// Whether it is a constant of the size that a trained parameter has, and a formula's has not.
bool IsWeight(const ir::Value& value);

}  // namespace ONNX_LIGHT_NAMESPACE::passes::float16
