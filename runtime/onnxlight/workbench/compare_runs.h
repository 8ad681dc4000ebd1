// Runs models on the same inputs, and finds where their results first part.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "onnxlight/workbench/engine.h"
#include "onnxlight/workbench/made_up_inputs.h"
#include "onnxlight/workbench/value_gap.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// How to compare runs.
struct ComparisonOptions {
  Closeness closeness = {};
  // What runs the model whose results are expected, and the model that is held to them. An empty
  // list stands for the plain kernels.
  core::runtime::Backends expected_backends = BackendsOf({});
  core::runtime::Backends backends = BackendsOf({});
  // Whether to look for the first inner value that differs, once an output does. It takes more
  // runs.
  bool find_first = true;
  // That search holds about this many bytes of each model's inner values at a time.
  size_t max_held_bytes = size_t{256} << 20;
};

// One value of the two runs.
struct ComparedValue {
  std::string name;  // As the model has it; it is not escaped.
  std::string node;  // What makes it, such as `node "fc" (Gemm)`. It is safe to print.
  ValueGap gap;
};

// What a comparison found.
struct ONNX_LIGHT_WORKBENCH_API Comparison {
  // Whether no entry of `outputs` differs.
  bool agrees() const;
  // Lines that are safe to print: the outputs that differ, `first`, the notes, and a verdict.
  std::string ToString() const;

  core::runtime::NamedValues inputs;  // Those that were used, whether given or made up.
  std::vector<ComparedValue> outputs;
  // The first value that differs, in the order in which the nodes run. It is set if an output
  // differs in its content, and `find_first` is on.
  std::optional<ComparedValue> first;
  std::vector<std::string> notes;  // Safe to print.
};

// Runs both models and holds the outputs of `model` to those of `expected`. Their tensor data must
// be loaded or mapped; it is not copied, and only one of them is prepared at a time. Inputs and
// outputs are matched by name, and those that are left over by position. Inner values are matched
// by name. An input that only `model` has must be given. A run that fails throws its own error.
ONNX_LIGHT_WORKBENCH_API Comparison CompareModels(const ModelProto& expected,
                                                  const ModelProto& model,
                                                  const InputChoice& inputs,
                                                  core::runtime::RuntimeContext& rt,
                                                  const ComparisonOptions& options = {});

// Runs one model with the plain kernels, and holds its run with `options.backends` to that. Having
// no backend is a utils::BadInputError.
ONNX_LIGHT_WORKBENCH_API Comparison CompareWithPlainKernels(const ModelProto& model,
                                                            const InputChoice& inputs,
                                                            core::runtime::RuntimeContext& rt,
                                                            const ComparisonOptions& options = {});

// Runs the model and holds it to saved values, which may be outputs or inner values. They may have
// a wider or narrower type than the model's. A name that the model lacks, or having no value to
// compare, is a utils::BadInputError.
ONNX_LIGHT_WORKBENCH_API Comparison CompareWithValues(const core::runtime::NamedValues& expected,
                                                      const ModelProto& model,
                                                      const InputChoice& inputs,
                                                      core::runtime::RuntimeContext& rt,
                                                      const ComparisonOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
