// numpy's .npy files.
#pragma once

#include <string>

#include "onnxlight/core/tensor.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// Of either byte order and either layout. Text arrays become UTF-8 strings.
core::runtime::Tensor ReadNpy(const std::string& path);

// Whether numpy has the element type and, for strings, can hold them as they are.
bool FitsNpy(const core::runtime::Tensor& tensor);
void WriteNpy(const core::runtime::Tensor& tensor, const std::string& path);

}  // namespace ONNX_LIGHT_NAMESPACE::command
