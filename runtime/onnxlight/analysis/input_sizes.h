// Sizes for the axes that a model's inputs leave open.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "onnxlight/analysis/shapes/size.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// The sizes that a caller chooses.
struct InputSizes {
  // By the name of a dimension, such as "batch".
  std::map<std::string, int64_t> dims = {};
  // By the name of an input. An entry of -1 leaves that axis open.
  std::map<std::string, std::vector<int64_t>> shapes = {};
};

// How far SetInputSizes holds the sizes to what the inputs declare.
enum class Declarations : uint8_t {
  // As a run does. Two axes of one name may differ, and then the name keeps the first size that it
  // got. An input that is declared as a scalar may have any shape, as some exporters mean it.
  kLoose,
  // Each name has one size, which agrees with its formula, and a scalar stays a scalar.
  kStrict,
};

// Writes the sizes into the declarations of the graph's inputs, and changes nothing else. A shape
// also gives its sizes to the axes of the same names in other inputs. Returns the size of each name
// that now has one. Throws utils::BadInputError for a name that no input has, and for a size that
// contradicts a declaration; the graph may then have some of the sizes.
ONNX_LIGHT_ANALYSIS_API SymbolValues SetInputSizes(
    GraphProto& graph, const InputSizes& sizes, Declarations declarations = Declarations::kLoose);

// Puts the sizes of named dimensions into a type, also where they are parts of a formula such as
// "past + new". Returns whether the type has changed.
ONNX_LIGHT_ANALYSIS_API bool SetDimensions(TypeProto& type, const SymbolValues& dims);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
