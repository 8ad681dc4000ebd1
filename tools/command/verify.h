// Holds a converted model to the results of its original.
#pragma once

#include <iosfwd>

#include "onnxlight/ir/ir.h"
#include "onnxlight/workbench/made_up_inputs.h"
#include "tools/command/verbs.h"

namespace ONNX_LIGHT_NAMESPACE::command {

class Verifier {
 public:
  // Takes a copy of the model before its edits, which shares the weights, and reads --input.
  Verifier(const Input& input, const ConvertSettings& settings, const ir::Model& original);

  // Runs both, and writes what was found.
  bool Accepts(const ModelProto& converted, std::ostream& report);

 private:
  const Input& input_;
  const ConvertSettings& settings_;
  ModelProto original_;
  workbench::InputChoice choice_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::command
