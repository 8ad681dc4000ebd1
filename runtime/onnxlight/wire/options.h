// The options of parsing and serializing. docs/options.md has the details.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "onnxlight/system/config.h"
#include "onnxlight/system/path_ref.h"

namespace ONNX_LIGHT_NAMESPACE {

class TensorProto;

// The default of raw_data_threshold, except for parsing.
inline constexpr int64_t kSmallTensorDataThresholdBytes = 64;

// ONNX's protobuf format, or onnxruntime's .ort, which needs ort::RegisterFormat().
enum class SerializeFormat : int32_t { kOnnx, kOrtFlatbuffers };
// Whether a file is mapped into memory or read. kAuto maps it under no_copy, and otherwise reads
// it.
enum class FileLoadMode : int32_t { kAuto, kMmap, kFileStream };

// Says which tensors count as large, and how their data is aligned. The other options derive from
// it.
struct TensorBufferOptions {
  // The raw_data of a tensor that is smaller than this stays in place: it is not skipped, borrowed,
  // consolidated or moved to a data file.
  int64_t raw_data_threshold = kSmallTensorDataThresholdBytes;
  // 0, or a number up to 2^30. It divides the offsets of tensor data in a buffer or a data file,
  // and the addresses of the copies that parsing makes.
  int64_t alignment = 0;
};

namespace wire {

// The members that ParseOptions and SerializeOptions both have. Threads may share const options.
struct TransferOptions : TensorBufferOptions {
  SerializeFormat format = SerializeFormat::kOnnx;
  // Tensor data from the threshold up is neither read nor written.
  bool skip_raw_data = false;
  // With 0 or 1 the calling thread works alone. A negative number means one for each CPU available.
  int32_t num_threads = 1;
  // Smaller blocks stay on the calling thread.
  int64_t min_parallel_block_size = 0;
  // Called on the calling thread as files and streams are read or written. `total` is 0 where it
  // is not known. An exception cancels the work.
  std::function<void(uint64_t done, uint64_t total)> progress_callback;

  // Whether num_threads asks for more than the calling thread.
  bool is_parallel() const { return num_threads > 1 || num_threads < 0; }
  // Internal. These apply the options to data of some size.
  bool Reaches(uint64_t payload_size) const {
    return raw_data_threshold <= 0 || payload_size >= static_cast<uint64_t>(raw_data_threshold);
  }
  bool Skips(uint64_t payload_size) const { return skip_raw_data && Reaches(payload_size); }
  bool AllowsWorkers(uint64_t block_size) const {
    return is_parallel() && static_cast<int64_t>(block_size) >= min_parallel_block_size;
  }
};

// Throws unless the value is from 0 to 2^30.
void CheckAlignment(int64_t alignment, const char* option);
// Throws for a value that cannot be honoured.
void CheckOptions(const TransferOptions& options);

}  // namespace wire

// How a message is parsed, or a model is loaded. Here raw_data_threshold starts as 1024.
struct ParseOptions : wire::TransferOptions {
  ParseOptions() { raw_data_threshold = 1024; }

  // Tensors borrow their data: from the caller's bytes, which must then outlive them, or from a
  // file, which they keep mapped.
  bool no_copy = false;
  // False makes LoadModel leave external tensors as references, as ParseFromFile does.
  bool load_external_data = true;
  // After parsing, reads a byte of each page of tensor data, which brings mapped data into memory.
  bool _touch_raw_data_pages = false;
  // ParseFromFile brings external tensors that are shorter than this into the model.
  int64_t tiny_external_data_threshold = -1;
  // Whether a file is mapped or read.
  FileLoadMode file_load_mode = FileLoadMode::kAuto;
  // Messages that are nested deeper than this are an error. It may be up to 1000.
  int32_t max_recursion_depth = 50;
  // Not a setting. The depth is kept in the parser, so that threads can share their options.
  int32_t _recursion_depth = 0;
  // A tensor with more data is an error, before that is allocated. 0 sets no limit.
  int64_t max_tensor_size_bytes = 0;
  // Limits what one call allocates for messages, strings and tensor data. 0 sets no limit.
  int64_t max_memory_bytes = 0;
  // Sees each tensor once its bytes are there. What it returns runs when they are dropped.
  std::function<std::function<void()>(TensorProto&)> raw_data_callback;
};

// How a message is serialized, or a model is saved.
struct SerializeOptions : wire::TransferOptions {
  // A tensor marked EXTERNAL goes to the file that its metadata names.
  bool use_external_data_location = true;
  // If the message and its data files together are larger, the call returns false and writes
  // nothing. 0 sets no limit.
  int64_t max_serialized_size_bytes = 0;
  // External data past this size goes on in NAME.1, NAME.2 and so on. 0 keeps it in one file.
  int64_t max_external_file_size = 0;
  // 0, or a power of two. It divides the file offsets of inline tensor data from the threshold up.
  int64_t inline_alignment = 0;
  // Lets SaveModel write a model file over 2 GB, which other readers refuse.
  bool allow_large_model_file = false;
  // Waits until the files are on the disk.
  bool fsync = false;
  // The folder with the data of tensors that were never loaded. ParseFromFile remembers it itself.
  utils::PathRef external_data_source;
  // Rewrites the data of each tensor in the output, and is called twice for it. First (tensor,
  // nullptr, 0, true) returns the new size; then (tensor, buffer, size, false) fills the buffer.
  std::function<int64_t(TensorProto&, uint8_t*, size_t, bool)> raw_data_callback;
  // Overwrites the files themselves, where none can be renamed. A kill then leaves them broken.
  bool in_place = false;
};

namespace wire {

// The same as {}.
inline ParseOptions DefaultParseOptions() { return {}; }
inline SerializeOptions DefaultSerializeOptions() { return {}; }

}  // namespace wire

// The bytes that a save writes: into the model file, and into its data files.
struct SerializeSizeResult {
  int64_t proto_size = 0;
  int64_t external_data_size = 0;

  // The sum of both.
  int64_t size() const { return proto_size + external_data_size; }
};

// Returns false if max_serialized_size_bytes is set and the total is larger.
inline bool EnforceMaxSerializedSize(const SerializeSizeResult& result,
                                     const SerializeOptions& options, const char* /*context*/) {
  return options.max_serialized_size_bytes <= 0 ||
         result.size() <= options.max_serialized_size_bytes;
}

}  // namespace ONNX_LIGHT_NAMESPACE
