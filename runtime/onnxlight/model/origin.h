// Remembers where the data of a tensor is, until it is loaded or saved. Internal to onnxlight.
#pragma once

#include <string>
#include <vector>

#include "onnxlight/model/location.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/system/snapshot.h"
#include "onnxlight/wire/byte_block.h"
#include "onnxlight/wire/options.h"

namespace ONNX_LIGHT_NAMESPACE::external {

// Where the data of a tensor was when its model was parsed without it. It rides on the tensor's
// raw_data, so copies keep it and new bytes end it. With it a save can find the data, and can tell
// that the file has since been rewritten, which makes the tensor's offset worthless.
struct Origin final : wire::PayloadNote {
  explicit Origin(const std::string& model) : folder(DataFolder::OfModel(model)) {}

  // Null if the tensor has none.
  static const Origin* Of(const tensors::TensorView& tensor);
  // `files` has the model file from which the tensors were parsed.
  static void Record(const std::vector<tensors::TensorView>& unloaded, wire::Snapshot& files);
  static void Record(const std::vector<tensors::TensorView>& unloaded,
                     const std::string& model_path) {
    wire::Snapshot::Read(model_path, [&](wire::Snapshot& files) { Record(unloaded, files); });
  }
  // Throws if the data file at this location was there, and is `now` another one or has been
  // written.
  void CheckDataUnchanged(const std::string& location, const wire::os::FileInfo& now) const;
  void CheckDataUnchanged() const { CheckDataUnchanged(data_location, wire::os::Stat(data_path)); }

  DataFolder folder;
  std::string model_path;
  wire::os::FileInfo model_file;
  std::string data_location;
  std::string data_path;
  wire::os::FileInfo data_file;
};

// Loads the tensors that have an Origin, each from there. Throws if its data has been rewritten.
ONNX_LIGHT_PROTO_API void LoadFromOrigins(Message& model, const ParseOptions& options);

}  // namespace ONNX_LIGHT_NAMESPACE::external
