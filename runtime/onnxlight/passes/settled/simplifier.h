// What the rewrites share that build on inferred types and shapes. Internal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/passes/edit_rules.h"
#include "onnxlight/passes/folding.h"

namespace ONNX_LIGHT_NAMESPACE::passes::settled {

using Integers = std::vector<int64_t>;

class Simplifier;

// Rewrites the node, which is plain and has one output, and returns whether it has. Every value
// that remains must hold what it did before, so that one inference serves all rules.
using Rule = bool (*)(Simplifier& simplifier, ir::Node& node);

class Simplifier {
 public:
  Simplifier(ir::Model& model, const FoldOptions& options, Folding& folding);

  // Tries the rule on each node in turn, and counts where it applied.
  size_t Apply(Rule rule);

  const std::vector<ir::Graph*>& graphs() const { return graphs_; }
  const EditRules& rules() const { return rules_; }
  const FoldOptions& options() const { return options_; }
  Folding& folding() const { return folding_; }

  // It holds for every run that a session accepts.
  const analysis::Type& TypeOf(const ir::Value* value) const { return types_[value]; }
  // Null if the rank is unknown.
  const analysis::Sizes* ShapeOf(const ir::Value* value) const;
  bool HaveOneShape(const ir::Value* a, const ir::Value* b) const;
  // The elements of a small constant of integers. Nothing for any other value, and for null.
  std::optional<Integers> NumbersIn(const ir::Value* value) const;

  // Whether it is a deterministic node of one output, whose operator and attributes we know, and
  // which nothing forbids us to change. Takes null.
  bool IsPlain(const ir::Node* node) const;
  // The producer, if it is plain, of the reader's graph, and that operator unless this is empty.
  ir::Node* PlainProducer(const ir::Node& reader, size_t input,
                          std::string_view op_type = {}) const;

  // Removes the node, whose readers then read `same`. Returns false if a name forbids that.
  bool Bypass(ir::Node& node, ir::Value* same) const;
  // A new node before `position`, with its type inferred.
  ir::Value* Insert(ir::Node& position, ir::Op op, const std::vector<ir::Value*>& inputs,
                    std::vector<ir::Attribute> attributes = {});

 private:
  const FoldOptions& options_;
  Folding& folding_;
  EditRules rules_;
  analysis::Shapes types_;
  std::vector<ir::Graph*> graphs_;
};

// A new constant for the node to read.
ir::Value* ListFor(const ir::Node& node, const Integers& numbers);
// Replaces an input, and removes what only the old one needed.
void ReplaceInput(ir::Node& node, size_t index, ir::Value* value);
// A constant second input with which Reshape makes `to` of `from`, also if a tensor is empty.
// `from` may be null. `open_axis` is one that may be -1 in any case, as it was before.
std::optional<Integers> ReshapeTarget(const analysis::Sizes* from, const analysis::Sizes& to,
                                      std::optional<size_t> open_axis = std::nullopt);
// Whether the node gives the elements of its first input in their order, in another shape.
bool IsView(const Simplifier& simplifier, const ir::Node& node);
// The order of a Transpose's axes. Nothing if it is unknown or no permutation.
std::optional<Integers> OrderOf(const Simplifier& simplifier, const ir::Node& transpose);

// The rules, as passes.h describes them.
bool FoldKnownIntegers(Simplifier& simplifier, ir::Node& node);
bool FoldTargetShape(Simplifier& simplifier, ir::Node& node);
size_t MergeEqualIntegers(Simplifier& simplifier);
bool RemoveIfIdle(Simplifier& simplifier, ir::Node& node);
bool MergeWithProducer(Simplifier& simplifier, ir::Node& node);
bool FoldIntoLayer(Simplifier& simplifier, ir::Node& node);

}  // namespace ONNX_LIGHT_NAMESPACE::passes::settled
