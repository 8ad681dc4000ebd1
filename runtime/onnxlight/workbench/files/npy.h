// numpy's .npy files.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/core/tensor.h"
#include "onnxlight/wire/streams.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

bool StartsAsNpy(std::string_view content);
// Of either byte order and either layout. Text arrays become UTF-8 strings.
core::runtime::Tensor ParseNpy(const utils::MemoryRange& content);

// Whether numpy has the element type and, for strings, can hold them as they are.
bool FitsNpy(const core::runtime::Tensor& tensor);
void WriteNpy(const core::runtime::Tensor& tensor, const std::string& path, bool in_place);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
