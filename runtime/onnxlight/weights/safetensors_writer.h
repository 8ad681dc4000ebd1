// Failures are a std::runtime_error. A save is all or nothing, and may replace a file that its own
// tensors are mapped from. core::runtime::ToProto makes a TensorProto of a Tensor with no copy.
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

struct SaveOptions {
  // Each shard gets it.
  Metadata metadata;
  // The most bytes of data in a shard, unless one tensor is larger. 0 sets no limit.
  uint64_t max_shard_size = 0;
  // Waits until the files are on the disk.
  bool fsync = false;
  // An exception cancels the save.
  std::function<void(uint64_t done, uint64_t total)> progress_callback;
  // Overwrites the files themselves, where none can be renamed. A kill then leaves them broken.
  bool in_place = false;
};

// Why safetensors cannot hold the tensor; empty if it can.
ONNX_LIGHT_WEIGHTS_API std::string WhyNotStorable(const TensorProto& tensor);

// These two write one file, whatever max_shard_size is.
ONNX_LIGHT_WEIGHTS_API void WriteSafetensors(std::span<const TensorProto> tensors,
                                             utils::BinaryWriteStream& stream,
                                             const SaveOptions& options = {});
ONNX_LIGHT_WEIGHTS_API void SaveSafetensors(std::span<const TensorProto> tensors,
                                            const utils::PathRef& path,
                                            const SaveOptions& options = {});

// Writes NAME.safetensors.index.json, which `index_path` names, and its shards beside it.
ONNX_LIGHT_WEIGHTS_API void SaveShardedSafetensors(std::span<const TensorProto> tensors,
                                                   const utils::PathRef& index_path,
                                                   const SaveOptions& options);

struct Shard {
  std::string file;
  std::span<const TensorProto> tensors;
};

// The parts of a sharded save, for a transaction that has other files too. Shards are filled in
// order, and named STEM.safetensors if there is one, or else STEM-00001-of-0000N.safetensors.
ONNX_LIGHT_WEIGHTS_API std::vector<Shard> WriteShards(std::span<const TensorProto> tensors,
                                                      const std::string& stem,
                                                      wire::FileTransaction& transaction,
                                                      const SaveOptions& options);
ONNX_LIGHT_WEIGHTS_API std::string FormatIndex(const std::vector<Shard>& shards);

}  // namespace ONNX_LIGHT_NAMESPACE::weights
