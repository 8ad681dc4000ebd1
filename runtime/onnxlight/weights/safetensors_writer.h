// Writes safetensors files. Each failure is a std::runtime_error, and a save that fails leaves the
// old files. A save may replace a file that its own tensors are mapped from. To save a Tensor, use
// core::runtime::ToProto, which does not copy it.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "onnxlight/onnx.h"
#include "onnxlight/weights/safetensors_header.h"
#include "onnxlight/wire/write_streams.h"

namespace ONNX_LIGHT_NAMESPACE::weights {

// The settings of the functions below.
struct SaveOptions {
  // It is written into each shard.
  Metadata metadata;
  // The most bytes of data in a shard, unless one tensor is larger. 0 sets no limit.
  uint64_t max_shard_size = 0;
  // Whether a save waits until the files are on the disk.
  bool fsync = false;
  // Is told how many bytes of tensor data have been written. If it throws, the save is cancelled.
  std::function<void(uint64_t done, uint64_t total)> progress_callback;
  // Overwrites the files themselves, for places where none can be renamed. A process that is killed
  // meanwhile leaves them broken.
  bool in_place = false;
};

// Returns the reason why safetensors cannot hold the tensor, or an empty text if it can.
ONNX_LIGHT_WEIGHTS_API std::string WhyNotStorable(const TensorProto& tensor);

// These two write one file, whatever max_shard_size is. They throw before the first byte is written
// if a name comes twice, or if WhyNotStorable has a reason.
ONNX_LIGHT_WEIGHTS_API void WriteSafetensors(std::span<const TensorProto> tensors,
                                             utils::BinaryWriteStream& stream,
                                             const SaveOptions& options = {});
ONNX_LIGHT_WEIGHTS_API void SaveSafetensors(std::span<const TensorProto> tensors,
                                            const utils::PathRef& path,
                                            const SaveOptions& options = {});

// Writes an index and, beside it, the shards. Throws unless the name in `index_path` ends in
// ".safetensors.index.json".
ONNX_LIGHT_WEIGHTS_API void SaveShardedSafetensors(std::span<const TensorProto> tensors,
                                                   const utils::PathRef& index_path,
                                                   const SaveOptions& options);

// One file of a sharded save. It views the caller's tensors.
struct Shard {
  std::string file;
  std::span<const TensorProto> tensors;
};

// Writes the shards of a save that has other files too; the caller commits `transaction`. Shards
// are filled in order. One alone is named STEM.safetensors, and several
// STEM-00001-of-0000N.safetensors and so on.
ONNX_LIGHT_WEIGHTS_API std::vector<Shard> WriteShards(std::span<const TensorProto> tensors,
                                                      const std::string& stem,
                                                      wire::FileTransaction& transaction,
                                                      const SaveOptions& options);
// Returns the JSON of the index for these shards.
ONNX_LIGHT_WEIGHTS_API std::string FormatIndex(const std::vector<Shard>& shards);

}  // namespace ONNX_LIGHT_NAMESPACE::weights
