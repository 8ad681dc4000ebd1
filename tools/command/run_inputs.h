// What the verbs that run a model share.
#pragma once

#include "onnxlight/workbench/engine.h"
#include "onnxlight/workbench/made_up_inputs.h"
#include "tools/command/errors.h"
#include "tools/command/progress_bar.h"
#include "tools/command/verbs.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// The options refer to `bar`.
workbench::EngineOptions EngineOptionsOf(const Input& input, const KernelSettings& kernels,
                                         ProgressBar& bar);
core::runtime::RuntimeContext MakeContext(const Input& input);
// Prepared, for the values of --output. `weights` gets those of --weights, of the same save as the
// model.
core::runtime::RuntimeSession OpenSession(const Input& input, const RunSettings& settings,
                                          core::runtime::RuntimeContext& rt,
                                          core::runtime::NamedValues& weights);

// Prints the session's warnings when it ends, so that those of a run that fails are seen too.
class WarningsAtEnd {
 public:
  WarningsAtEnd(const Input& input, const core::runtime::RuntimeSession& session)
      : input_(input), session_(session) {}
  WarningsAtEnd(const WarningsAtEnd&) = delete;
  WarningsAtEnd& operator=(const WarningsAtEnd&) = delete;
  ~WarningsAtEnd() { PrintWarnings(input_.path, session_.Warnings()); }

 private:
  const Input& input_;
  const core::runtime::RuntimeSession& session_;
};

// Reads what --input gives.
workbench::InputChoice ReadInputChoice(const InputSettings& settings, const ModelProto& model);

}  // namespace ONNX_LIGHT_NAMESPACE::command
