// What a tensor's external_data entries say. Internal to onnxlight.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "onnxlight/model/tensor_view.h"

namespace ONNX_LIGHT_NAMESPACE::external {

// The value of a key; empty if it is absent. Throws if it is given twice with different values.
ONNX_LIGHT_PROTO_API std::string_view EntryOf(const tensors::Entries& entries,
                                              std::string_view key);
// Nothing if the key is absent or blank. Throws unless the value is a decimal number.
std::optional<uint64_t> NumberOf(const tensors::Entries& entries, std::string_view key);

struct ONNX_LIGHT_PROTO_API Reference {
  // Checks the entries against each other and against the shape.
  explicit Reference(const tensors::TensorView& tensor);

  std::string location;  // As it is written.
  uint64_t offset = 0;
  std::optional<uint64_t> length;  // Nothing stands for the whole file.
  std::string checksum;            // In lower case; empty if there is none.
};

// Runs `step`, and rethrows its failure as a std::runtime_error that names the file and tensor.
void WithContext(std::string_view file, const tensors::TensorView& tensor,
                 utils::FunctionRef<void()> step);

}  // namespace ONNX_LIGHT_NAMESPACE::external
