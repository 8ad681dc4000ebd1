// The drivers behind Message's parse methods, for onnxlight's other layers.
#pragma once

#include <string>

#include "onnxlight/wire/message.h"
#include "onnxlight/wire/streams.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Both fill a new message, without the callbacks or the model layer's part.
void ParseStreamOnly(Message& fresh, utils::BinaryStream& stream, const ParseOptions& options);
void ParseFileOnly(Message& fresh, const os::File& file, const ParseOptions& options);

// Runs raw_data_callback and _touch_raw_data_pages on all the payloads in a message.
void FinishPayloads(Message& message, const ParseOptions& options);

// Merges by protobuf's rules: false for bad input, a depth of 100, and payloads as strings.
struct CompatibleMerge {
  int max_depth = 100;
  bool stops_at_end_tag = false;
  // Set by Run: whether it stopped at an end tag, at which, and how many bytes it read beyond it.
  bool stopped = false;
  uint32_t stop_tag = 0;
  size_t unparsed = 0;

  bool Run(Message& message, utils::BinaryStream& stream);
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
