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

// One safetensors file, which is mapped into memory, or read where it cannot be mapped. Each
// failure is a std::runtime_error that names the file. Threads may share it.
class ONNX_LIGHT_WEIGHTS_API SafetensorsFile {
 public:
  // These check the header, and read no tensor data. They keep no file descriptor open.
  static SafetensorsFile Open(const utils::PathRef& path);
  static SafetensorsFile Open(const wire::os::File& file);
  // Takes the bytes of a whole file. `name` stands for its path in messages.
  static SafetensorsFile FromBytes(utils::ByteSpan bytes, std::string name = "safetensors data");

  // The path that was opened, or the name that FromBytes got.
  const std::string& path() const { return path_; }
  // All tensors, sorted by name.
  const std::vector<TensorEntry>& entries() const { return header_.entries; }
  // The texts under the header's key "__metadata__".
  const Metadata& metadata() const { return header_.metadata; }
  // Returns null if there is no tensor of that name.
  const TensorEntry* Find(std::string_view name) const;

  // Returns a read-only tensor, which may outlive this object. It shares the file's bytes. Only if
  // they lie at an offset that does not suit the element type does each call make a copy. Throws if
  // there is no tensor of that name.
  core::runtime::Tensor Get(std::string_view name) const;
  // The same for an entry, which must be one of entries().
  core::runtime::Tensor Get(const TensorEntry& entry) const;

  // Opens the file again, to read it without the mapping. Throws if it has changed since Open.
  wire::os::File Reopen() const;
  // Whether a save has put another file at the path since Open. This object then still has the old
  // bytes.
  bool IsReplaced() const { return !wire::os::Stat(path_).IsSameFile(info_); }
  // The whole file, valid as long as this object.
  std::string_view bytes() const { return bytes_->view(); }

 private:
  SafetensorsFile() = default;

  std::string path_;
  wire::os::FileInfo info_;
  std::shared_ptr<const utils::ByteSpan> bytes_;
  SafetensorsHeader header_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::weights
