#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/core/tensor.h"
#include "onnxlight/system/os.h"
#include "onnxlight/system/path_ref.h"
#include "onnxlight/weights/safetensors_header.h"
#include "onnxlight/wire/byte_span.h"

namespace ONNX_LIGHT_NAMESPACE::weights {

// One safetensors file, mapped where that can be done. Failures are a std::runtime_error that names
// it. Threads may share it.
class ONNX_LIGHT_WEIGHTS_API SafetensorsFile {
 public:
  // Checks the header, and reads no data. No descriptor stays open.
  static SafetensorsFile Open(const utils::PathRef& path);
  static SafetensorsFile Open(const wire::os::File& file);
  // `name` stands for the path in messages.
  static SafetensorsFile FromBytes(utils::ByteSpan bytes, std::string name = "safetensors data");

  const std::string& path() const { return path_; }
  // Sorted by name.
  const std::vector<TensorEntry>& entries() const { return header_.entries; }
  const Metadata& metadata() const { return header_.metadata; }
  // Null if there is none.
  const TensorEntry* Find(std::string_view name) const;

  // Read-only, and outlives this object. It shares the file's bytes, unless its writer left them at
  // an offset that does not suit the element type; then each call makes a copy.
  core::runtime::Tensor Get(std::string_view name) const;
  // The same, for one of entries().
  core::runtime::Tensor Get(const TensorEntry& entry) const;

  // For reads that pass by the mapping. Throws if the file has changed since Open.
  wire::os::File Reopen() const;
  // Whether a save has put another file at the path since Open, which leaves these bytes as they
  // are.
  bool IsReplaced() const { return !wire::os::Stat(path_).IsSameFile(info_); }
  // All of the file.
  std::string_view bytes() const { return bytes_->view(); }

 private:
  SafetensorsFile() = default;

  std::string path_;
  wire::os::FileInfo info_;
  std::shared_ptr<const utils::ByteSpan> bytes_;
  SafetensorsHeader header_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::weights
