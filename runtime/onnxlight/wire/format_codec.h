// How a format other than ONNX's own takes part in parsing and serializing. onnxlight::ort is the
// one codec; this layer reads the input, applies the options and writes the output for it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/system/function_ref.h"
#include "onnxlight/wire/byte_span.h"
#include "onnxlight/wire/substitutes.h"
#include "onnxlight/wire/write_streams.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

struct Decoding {
  std::string_view input;
  const ParseOptions& options;
  // Gives a tensor its raw_data, a range of the input: copied, borrowed or skipped.
  utils::FunctionRef<void(Message& tensor, std::string_view payload)> store;
  // Counts other memory against max_memory_bytes.
  utils::FunctionRef<void(uint64_t bytes)> spend;
  // Throws the ParseError.
  utils::FunctionRef<void(const std::string& cause, uint64_t offset, const std::string& path)> fail;
};

struct FormatCodec {
  // Fills a new message. Returns false if the input is not in this format at all.
  bool (*decode)(Message& fresh, const Decoding& decoding);
  // Returns the output in pieces, so that payloads are written from where they are. `name` is the
  // file for errors, or empty.
  std::vector<utils::ByteSpan> (*encode)(const Message& message, const Substitutes& substitutes,
                                         const SerializeOptions& options, const std::string& name);
};

// `codec` must last as long as the program.
ONNX_LIGHT_PROTO_API void RegisterOrtCodec(const FormatCodec& codec);
// Throws if there is none.
const FormatCodec& OrtCodec();

// Calls `open` and writes there, unless the output passes max_serialized_size_bytes.
bool WriteWithCodec(const Message& message, const Substitutes& substitutes,
                    const SerializeOptions& options, const std::string& name,
                    utils::FunctionRef<utils::BinaryWriteStream&()> open);

}  // namespace ONNX_LIGHT_NAMESPACE::wire
