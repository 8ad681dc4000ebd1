// Values as people give them on a command line: in files, in archives, or written out.
#pragma once

#include <string>
#include <vector>

#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Each argument has one of these forms, in which "-" is standard input:
//   NAME=FILE   a .npy or .pb file; or a .npz file that has this name, or only one array
//   NAME=VALUE  such as 16000, 1,2,3 or [[1,2],[3,4]], unless there is a file of that name
//   FILE        a .npz file, whose arrays are named as the inputs, or arr_0, arr_1, ... in their
//               order; or a .npy or .pb file, if the model needs only one input
// A value with a NAME wins over an archive's. Each is fitted to its input as FitToType does.
// Whatever is wrong is a utils::BadInputError that names the file or the input.
ONNX_LIGHT_WORKBENCH_API core::runtime::NamedValues ReadInputArguments(
    const ModelProto& model, const std::vector<std::string>& arguments);

// The same forms, for values that a run should give. A NAME may be that of any value of the main
// graph, arr_0 is the first output, and types stay as they are. A FILE may also be a folder, with
// files that are named as WriteOutputs names them.
ONNX_LIGHT_WORKBENCH_API core::runtime::NamedValues ReadSavedValues(
    const ModelProto& model, const std::vector<std::string>& arguments);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
