#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxlight/wire/substitutes.h"
#include "onnxlight/wire/transfer.h"
#include "onnxlight/wire/write_streams.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// The length of the `ordinal`th length-prefixed field to be opened. Only those are recorded that
// take more than a byte; the writer fills the others in once it has written what they count.
struct LongLength {
  uint64_t ordinal;
  uint64_t length : 60;
  uint64_t width : 4;
};

// Measures a message when it is made, and can then write it. Nothing is stored in the message, so
// threads may serialize one at once. It must not change in between.
class Serializer {
 public:
  explicit Serializer(const Message& message, const SerializeOptions* options = nullptr,
                      const Substitutes* substitutes = nullptr);

  uint64_t size() const { return size_; }

  // Writes exactly size() bytes.
  void WriteTo(uint8_t* target) const;
  void AppendTo(std::string& out) const;
  // Writes large payloads from where they are; with a `transfer`, on its threads.
  void WriteTo(utils::BinaryWriteStream& stream, Transfer* transfer = nullptr) const;

 private:
  const Message& message_;
  const SerializeOptions* options_;
  const Substitutes* substitutes_;
  std::vector<LongLength> lengths_;
  uint64_t size_ = 0;
};

// Writes a block that outlives the transfer, in pieces and on threads where the stream allows.
void WriteBlock(utils::BinaryWriteStream& stream, std::string_view bytes, Transfer& transfer);

void CheckSerializeOptions(const SerializeOptions& options);

}  // namespace ONNX_LIGHT_NAMESPACE::wire
