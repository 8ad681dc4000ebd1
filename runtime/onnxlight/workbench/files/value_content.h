// The parts of value_file.cc that the reading of arguments shares.
#pragma once

#include <set>
#include <string>

#include "onnxlight/core/value.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// From the bytes of a .npy or .pb file, or of a .npz file with one array. Errors name no file.
core::runtime::Value ParseValue(const utils::MemoryRange& content, const std::string& extension,
                                const TypeProto* type);

// The name of a value's file, without its extension. `taken` has those of the values before it.
std::string FileStem(const std::string& name, std::set<std::string>& taken);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
