// numpy's .npy files.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/core/tensor.h"
#include "onnxlight/wire/streams.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

bool StartsAsNpy(std::string_view content);
// Of either byte order and either layout. Text arrays become UTF-8 strings. numpy saves the types
// of ml_dtypes as bare bytes, so `declared` must say which of those of one byte an array has.
core::runtime::Tensor ParseNpy(const utils::MemoryRange& content, core::runtime::DataType declared);

// Whether numpy has the element type and, for strings, can hold them as they are.
bool FitsNpy(const core::runtime::Tensor& tensor);

// The two parts of a file. Types that numpy lacks are written as it writes those of ml_dtypes.
struct NpyParts {
  std::string header;
  utils::MemoryRange data;
};
NpyParts EncodeNpy(const core::runtime::Tensor& tensor);
void WriteNpy(const core::runtime::Tensor& tensor, const std::string& path, bool in_place);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
