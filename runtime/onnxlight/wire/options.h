// The options of parsing and serializing. docs/options.md has the details.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "onnxlight/system/config.h"
#include "onnxlight/system/path_ref.h"

namespace ONNX_LIGHT_NAMESPACE {

class TensorProto;

inline constexpr int64_t kSmallTensorDataThresholdBytes = 64;

enum class SerializeFormat : int32_t { kOnnx, kOrtFlatbuffers };
enum class FileLoadMode : int32_t { kAuto, kMmap, kFileStream };

struct TensorBufferOptions {
  // A smaller payload stays in place: it is not skipped, borrowed, consolidated or moved out.
  int64_t raw_data_threshold = kSmallTensorDataThresholdBytes;
  // 0, or a number up to 2^30 that divides payload offsets and the addresses of parsed copies.
  int64_t alignment = 0;
};

namespace wire {

// What parsing and serializing have in common.
struct TransferOptions : TensorBufferOptions {
  SerializeFormat format = SerializeFormat::kOnnx;
  // Payloads from the threshold up are neither read nor written.
  bool skip_raw_data = false;
  // 0 or 1: the calling thread alone. Negative: by the CPUs available.
  int32_t num_threads = 1;
  // Smaller blocks stay on the calling thread.
  int64_t min_parallel_block_size = 0;
  // Called on the calling thread as files and streams are read or written. `total` is 0 where it
  // is not known. An exception cancels the work.
  std::function<void(uint64_t done, uint64_t total)> progress_callback;

  bool is_parallel() const { return num_threads > 1 || num_threads < 0; }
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

struct ParseOptions : wire::TransferOptions {
  ParseOptions() { raw_data_threshold = 1024; }

  // Payloads borrow: from the caller's bytes, or from a file that they keep alive.
  bool no_copy = false;
  // False makes LoadModel leave external tensors as references, as ParseFromFile does.
  bool load_external_data = true;
  bool _touch_raw_data_pages = false;
  // ParseFromFile brings external tensors that are shorter than this into the model.
  int64_t tiny_external_data_threshold = -1;
  FileLoadMode file_load_mode = FileLoadMode::kAuto;
  int32_t max_recursion_depth = 50;
  // Not a setting. The depth is kept in the parser, so that threads can share their options.
  int32_t _recursion_depth = 0;
  int64_t max_tensor_size_bytes = 0;
  // Caps what one call allocates for messages, strings and payloads. 0 sets no cap.
  int64_t max_memory_bytes = 0;
  // Sees each tensor once its bytes are there. What it returns runs when they are dropped.
  std::function<std::function<void()>(TensorProto&)> raw_data_callback;
};

struct SerializeOptions : wire::TransferOptions {
  // A tensor marked EXTERNAL goes to the file that its metadata names.
  bool use_external_data_location = true;
  int64_t max_serialized_size_bytes = 0;
  int64_t max_external_file_size = 0;
  // 0, or a power of two that divides the file offsets of inline payloads from the threshold up.
  int64_t inline_alignment = 0;
  // Lets SaveModel write a model file over 2 GB, which other readers refuse.
  bool allow_large_model_file = false;
  // Waits until the files are on the disk.
  bool fsync = false;
  // The folder with the data of tensors that were never loaded. ParseFromFile remembers it itself.
  utils::PathRef external_data_source;
  // (tensor, nullptr, 0, true) returns a size; (tensor, buffer, size, false) fills the buffer.
  std::function<int64_t(TensorProto&, uint8_t*, size_t, bool)> raw_data_callback;
  // Overwrites the files themselves, where none can be renamed. A kill then leaves them broken.
  bool in_place = false;
};

namespace wire {

// The same as {}.
inline ParseOptions DefaultParseOptions() { return {}; }
inline SerializeOptions DefaultSerializeOptions() { return {}; }

}  // namespace wire

struct SerializeSizeResult {
  int64_t proto_size = 0;
  int64_t external_data_size = 0;

  int64_t size() const { return proto_size + external_data_size; }
};

// False when a limit is set and the total passes it.
inline bool EnforceMaxSerializedSize(const SerializeSizeResult& result,
                                     const SerializeOptions& options, const char* /*context*/) {
  return options.max_serialized_size_bytes <= 0 ||
         result.size() <= options.max_serialized_size_bytes;
}

}  // namespace ONNX_LIGHT_NAMESPACE
