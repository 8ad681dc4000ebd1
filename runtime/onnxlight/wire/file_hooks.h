#pragma once

#include <string>

#include "onnxlight/wire/options.h"
#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

class Snapshot;
class Substitutes;

// How the model layer takes part in the I/O of messages that can hold ONNX tensors. Their tables
// point here, so this layer need not know of external data.
struct FileHooks {
  // After a file is parsed, and before the callbacks.
  void (*after_parse)(Message& message, Snapshot& files, const ParseOptions& options);
  // Returns what the file is instead, or nothing.
  std::string (*identify_foreign)(const std::string& path);
  // Before a string or stream is written.
  void (*before_serialize)(const Message& message, const SerializeOptions& options,
                           Substitutes& substitutes);
  bool (*serialize_to_file)(const Message& message, const std::string& path,
                            const SerializeOptions& options);
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
