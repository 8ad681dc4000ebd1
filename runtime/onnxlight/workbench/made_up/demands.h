// What a graph demands of its inputs, beyond what they declare.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "onnxlight/workbench/made_up/open_axes.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Two sizes that should be equal, in the symbols of open axes.
struct SizeEquation {
  analysis::Size left;
  analysis::Size right;
};

struct Demands {
  std::vector<SizeEquation> equations;
  // For each input that picks rows of a table, how many rows the smallest such table has.
  std::map<std::string, int64_t> table_rows;
};

// Infers shapes to find them. They are hints: a model that cannot be inferred demands nothing.
Demands FindDemands(const ModelProto& model, const OpenAxes& open);

// Changes as few of `sizes` as it can, so that the equations hold. One that cannot is passed over.
void SolveEquations(const std::vector<SizeEquation>& equations, const OpenAxes& open,
                    analysis::SymbolValues& sizes);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
