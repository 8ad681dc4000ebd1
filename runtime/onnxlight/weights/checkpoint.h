#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/model/location.h"
#include "onnxlight/system/snapshot.h"
#include "onnxlight/weights/safetensors_file.h"

namespace ONNX_LIGHT_NAMESPACE::weights {

// Valid as long as its checkpoint, moves included.
struct StoredTensor {
  const SafetensorsFile* file;
  const TensorEntry* entry;
};

// One safetensors file, or all the shards of an index, which is any file named *.json. Failures are
// a std::runtime_error that names the file. Threads may share it.
class ONNX_LIGHT_WEIGHTS_API Checkpoint {
 public:
  static Checkpoint Open(const utils::PathRef& path);
  // For a path that came from another file: it, and the shards, must lie in `folder`.
  static Checkpoint Open(const external::DataFolder& folder, std::string_view location);
  // The same, as a part of what `files` reads.
  static Checkpoint Open(const external::DataFolder& folder, std::string_view location,
                         wire::Snapshot& files);

  Checkpoint(Checkpoint&&) noexcept = default;
  Checkpoint& operator=(Checkpoint&&) noexcept = default;

  const std::vector<SafetensorsFile>& files() const { return files_; }
  // Sorted by name.
  const std::vector<StoredTensor>& tensors() const { return tensors_; }
  // Null if there is none.
  const StoredTensor* Find(std::string_view name) const;
  // See SafetensorsFile::Get.
  core::runtime::Tensor Get(std::string_view name) const;

 private:
  // The shards of an index are at `prefix` in `folder`.
  Checkpoint(const wire::os::File& source, const external::DataFolder& folder,
             const std::string& prefix, wire::Snapshot& files);
  void OpenShards(std::string_view index_text, const external::DataFolder& folder,
                  const std::string& prefix, wire::Snapshot& files);

  std::string path_;
  std::vector<SafetensorsFile> files_;
  std::vector<StoredTensor> tensors_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::weights
