// What every fusion works with: it finds formulas, replaces them, and keeps the record from which
// the session's report is made.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/core/report.h"
#include "onnxlight/ir/ir.h"
#include "onnxlight/ir/pattern.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

using ir::pattern::Any;
using ir::pattern::Constant;
using ir::pattern::Integers;
using ir::pattern::Match;
using ir::pattern::NodePattern;
using ir::pattern::Op;
using ir::pattern::Pattern;
using ir::pattern::Scalar;
using ir::pattern::Skipped;

class Rewriter {
 public:
  using Rule = void (*)(Rewriter& rewriter, const Match& match);

  // The nodes of each graph of the model are in order, and every rule keeps them so.
  Rewriter(ir::Model& model, core::runtime::RuntimeContext& rt);

  const core::runtime::RuntimeContext& context() const { return rt_; }
  // Lets new nodes have that domain, at version 1 unless the model has one.
  void Import(std::string_view domain);
  // Each before those inside it.
  const std::vector<ir::Graph*>& graphs() const { return graphs_; }
  // Whether a node has one of these operators. A pattern that cannot match need not even be built.
  bool HasAny(std::initializer_list<std::string_view> op_types) const;
  // Whether a new node of that standard operator would get one of our kernels.
  bool CanRun(std::string_view op_type) const;

  // What was inferred before the first fusion, if the model has convolutions or FusedMatMul.
  // Nothing is known of null or of a new value. A size may be wrong where a tensor is empty, and
  // float16 may have become float.
  const analysis::Type& TypeOf(const ir::Value* value) const;

  // Calls the rule for each match. `goal` names what it makes, for the report.
  void Apply(std::string_view goal, const Pattern& pattern, Rule rule);
  // The same for one node.
  void ApplyTo(ir::Node& node, const Pattern& pattern, Rule rule);

  // Replaces `last` by a node of kFusedDomain with the same output, which stands for all the nodes
  // between `inputs` and `last`, and runs them for input that its kernel does not cover. What these
  // read besides `inputs` must be constant, and small, as it is copied. An input may be null.
  ir::Node& Fuse(ir::Node& last, std::string_view op_type, std::vector<ir::Value*> inputs,
                 std::vector<ir::Attribute> attributes = {});
  // As Graph::ReplaceNode, for a node of one output. The new node stands for `absorbed`, or for
  // `old` if that is empty.
  ir::Node& Replace(ir::Node& old, ir::Op op, const std::vector<ir::Value*>& inputs,
                    std::vector<ir::Attribute> attributes = {},
                    const std::vector<ir::Node*>& absorbed = {});
  // A constant made from another. Nodes that ask for the same form share it, and so its packing.
  ir::Value* Derived(ir::Value& constant, std::string_view form,
                     utils::FunctionRef<TensorProto(const TensorProto&)> make);

  // Records that `heir` does the work of nodes, which must not have been removed yet.
  void Absorb(ir::Node& heir, ir::Node& node);
  void Absorb(ir::Node& heir, const Match& match);
  // Records why a node stays as it is.
  void Leave(ir::Node& node, std::string_view goal, std::string_view cause);
  void Note(std::string_view text);
  // Writes the records into the nodes, where the session finds them.
  void Finish();

 private:
  ir::Model& model_;
  core::runtime::RuntimeContext& rt_;
  std::vector<ir::Graph*> graphs_;
  std::optional<analysis::Shapes> types_;
  std::unordered_set<const ir::Node*> originals_;
  std::unordered_map<ir::Node*, std::vector<core::runtime::OriginalNode>> absorbed_;
  std::unordered_map<ir::Node*, std::string> reasons_;
  std::map<std::pair<const ir::Value*, std::string>, ir::Value*> derived_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
