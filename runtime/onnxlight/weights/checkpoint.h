#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/model/location.h"
#include "onnxlight/system/snapshot.h"
#include "onnxlight/weights/safetensors_file.h"

namespace ONNX_LIGHT_NAMESPACE::weights {

// Where a tensor of a checkpoint is. The pointers are valid as long as the checkpoint, even if that
// is moved.
struct StoredTensor {
  const SafetensorsFile* file;
  const TensorEntry* entry;
};

// One safetensors file, or all the shards that an index lists. Any file named *.json is taken for
// an index. Each failure is a std::runtime_error that names the file. Threads may share a
// checkpoint.
class ONNX_LIGHT_WEIGHTS_API Checkpoint {
 public:
  // Maps the files and checks their headers, and reads no tensor data. If a save replaces the files
  // meanwhile, the result is still all of one version.
  static Checkpoint Open(const utils::PathRef& path);
  // The same for a location that was read from another file. It throws unless that file and the
  // shards lie in `folder`.
  static Checkpoint Open(const external::DataFolder& folder, std::string_view location);
  // Internal. The same, as a part of what `files` reads.
  static Checkpoint Open(const external::DataFolder& folder, std::string_view location,
                         wire::Snapshot& files);

  Checkpoint(Checkpoint&&) noexcept = default;
  Checkpoint& operator=(Checkpoint&&) noexcept = default;

  // The one file, or the shards.
  const std::vector<SafetensorsFile>& files() const { return files_; }
  // All tensors, sorted by name.
  const std::vector<StoredTensor>& tensors() const { return tensors_; }
  // Returns null if there is no tensor of that name.
  const StoredTensor* Find(std::string_view name) const;
  // Returns a read-only tensor as SafetensorsFile::Get does. Throws if there is none of that name.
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
