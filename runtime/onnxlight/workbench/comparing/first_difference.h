// Finds the first value inside a model that is not as expected.
#pragma once

#include <functional>
#include <string>

#include "onnxlight/workbench/compare_runs.h"
#include "onnxlight/workbench/comparing/subject.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Where expected values come from: another model, or files.
struct Expectation {
  std::function<bool(const std::string&)> has;
  // As Subject::IsHidden.
  std::function<bool(const std::string&)> is_hidden;
  // Gives at least those values.
  std::function<core::runtime::NamedValues(const ValueNames&)> get;
  // Those of the subject's outputs that differ, by its names. There is at least one.
  core::runtime::NamedValues outputs;
};

// Sets `result.first`, and adds notes on how it came about.
void FindFirstDifference(Subject& subject, const Expectation& expectation,
                         const ComparisonOptions& options, Comparison& result);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
