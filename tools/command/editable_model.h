// Reads a model into the IR, and writes it from there.
#pragma once

#include <cstddef>
#include <string>

#include "onnxlight/ir/ir.h"
#include "onnxlight/wire/function_ref.h"
#include "tools/command/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// Runs `work`, and puts the input's path before the message of its error.
void WithPath(const Input& input, utils::FunctionRef<void()> work);

ir::Model ReadEditable(const Input& input, Payloads payloads);
// Of the main graph, the functions, and their subgraphs.
size_t CountNodes(ir::Model& model);
// Where the first external initializer is; empty if there is none.
std::string DataLocationOf(const ir::Model& model);
// Marks the large initializers that are inline, such as those that a pass made, to go there.
void MoveLargeTensors(ir::Model& model, const std::string& location,
                      const SerializeOptions& options);

}  // namespace ONNX_LIGHT_NAMESPACE::command
