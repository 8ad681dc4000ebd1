// Edits of a model's interface: the sizes of its inputs, the names of its values, and its metadata.
// They read no weights. A request that does not suit the model is a utils::BadInputError, after
// which the model is as it was.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "onnxlight/analysis/input_sizes.h"
#include "onnxlight/ir/ir.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

// Gives the inputs these sizes, and declares what follows from them for the outputs and for all
// other values, in subgraphs too. An axis that has a name passes its size on to all axes of that
// name. An If that the sizes decide is replaced by its branch. Throws for a name that no input has,
// for a wrong rank, for two sizes of one axis or one name, and if a node that every run reaches
// cannot take the sizes.
ONNX_LIGHT_PASSES_API void FixSizes(ir::Model& model, const analysis::InputSizes& sizes);

// Renames values of the main graph and its subgraphs, from each key to its entry. All names change
// at once, so two values may swap theirs. Throws for a name that no value has, for a new name that
// another value keeps or gets, and for a value that something else finds by its name, such as an
// EPContext node or a quantization annotation.
ONNX_LIGHT_PASSES_API void RenameValues(ir::Model& model,
                                        const std::map<std::string, std::string>& names);

// Sets an entry of the model's metadata_props, in the place of any that have this key. Throws for
// an empty key.
ONNX_LIGHT_PASSES_API void SetMetadata(ir::Model& model, std::string_view key,
                                       std::string_view value);

}  // namespace ONNX_LIGHT_NAMESPACE::passes
