// One side of a comparison: a model that can be run again and again for its inner values.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "onnxlight/core/session.h"
#include "onnxlight/workbench/comparing/value_table.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// The model and the context outlive it. Each run has a session of its own, so that the packed
// weights of two models never take memory at once.
class Subject {
 public:
  Subject(const ModelProto& model, core::runtime::Backends backends,
          core::runtime::RuntimeContext& rt);

  const ModelProto& model() const { return model_; }
  const ValueTable& table() const { return table_; }

  // Prepared, with these values as further outputs.
  core::runtime::RuntimeSession Open(const ValueNames& extra = {}) const;
  // Runs a session with no further outputs, and keeps the inputs, the outputs and its fusions.
  void RunAsItIs(const core::runtime::RuntimeSession& session,
                 const core::runtime::NamedValues& inputs);
  const core::runtime::NamedValues& outputs() const { return outputs_; }
  const std::vector<std::string>& warnings() const { return report_.warnings; }
  // The outputs and these values, for the same inputs.
  core::runtime::NamedValues RunFor(const ValueNames& extra) const;

  // Whether that run had no such value, since a fused node or a folded constant took its place.
  // Asking for it changes how the model runs.
  bool IsHidden(const std::string& name) const { return hidden_.contains(name); }
  // Such as `Dense, from MatMul "a" and Add "b"`, if the value's node was fused; or else empty.
  std::string FusionOf(const std::string& name) const;

  // Splits the values, in order, into groups of about this many bytes.
  std::vector<ValueNames> Batches(const ValueNames& names, size_t max_bytes);

 private:
  void FindHiddenValues();
  void EstimateSizes();

  const ModelProto& model_;
  ValueTable table_;
  core::runtime::Backends backends_;
  core::runtime::RuntimeContext& rt_;
  core::runtime::NamedValues inputs_;
  core::runtime::NamedValues outputs_;
  core::runtime::SessionReport report_;
  std::map<const NodeProto*, const core::runtime::NodeReport*> fused_into_;
  std::set<std::string> hidden_;
  std::map<std::string, double> bytes_;  // Of the values whose shapes can be inferred.
  double largest_bytes_ = -1;            // Negative until they are estimated.
};

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
