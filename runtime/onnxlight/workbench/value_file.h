// Inputs and outputs as files: numpy's .npy and .npz, and .pb files with one ONNX message.
#pragma once

#include <map>
#include <string>

#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Reads a file or a pipe: a .npy file, a .npz file with one array, or else the message that `type`
// calls for, which is a TensorProto if it is null. `type` also tells which of ml_dtypes' one-byte
// types an array has. Other content is a utils::BadInputError that names the file. The result may
// map the file.
ONNX_LIGHT_WORKBENCH_API core::runtime::Value ReadValue(const utils::PathRef& path,
                                                        const TypeProto* type = nullptr);

// Writes `stem`.npy, or `stem`.pb for what that cannot hold, whole or not at all. Returns the path.
// `type` tells an optional from its element.
ONNX_LIGHT_WORKBENCH_API std::string WriteValue(const core::runtime::Value& value,
                                                const utils::PathRef& stem,
                                                const TypeProto* type = nullptr,
                                                bool in_place = false);

// These write one tensor as a .npy file, and several as a .npz file, whole or not at all. The path
// may be a pipe. Types that numpy lacks are written as it writes those of ml_dtypes, as bare bytes.
// A sequence, a map or a string that is not text is a utils::BadInputError.
ONNX_LIGHT_WORKBENCH_API void WriteArray(const core::runtime::Value& value,
                                         const utils::PathRef& path, bool in_place = false);
ONNX_LIGHT_WORKBENCH_API void WriteArchive(const core::runtime::NamedValues& values,
                                           const utils::PathRef& path, bool in_place = false);

// Writes each output of a run in the folder, which it makes, and returns the paths by name. A file
// is named as its output, with "_" for unsafe characters and a number where names collide.
ONNX_LIGHT_WORKBENCH_API std::map<std::string, std::string> WriteOutputs(
    const core::runtime::RuntimeSession& session, const core::runtime::NamedValues& outputs,
    const utils::PathRef& folder, bool in_place = false);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
