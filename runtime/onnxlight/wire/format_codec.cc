#include "onnxlight/wire/format_codec.h"

#include <atomic>

#include "onnxlight/system/error.h"
#include "onnxlight/wire/serializer.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

std::atomic<const FormatCodec*> ort_codec{nullptr};

}  // namespace

void RegisterOrtCodec(const FormatCodec& codec) { ort_codec = &codec; }

const FormatCodec& OrtCodec() {
  const FormatCodec* codec = ort_codec;
  if (codec == nullptr) {
    Fail(kUnsupported,
         {"for kOrtFlatbuffers (.ort), link onnxlight::ort and call ort::RegisterFormat()"});
  }
  return *codec;
}

bool WriteWithCodec(const Message& message, const Substitutes& substitutes,
                    const SerializeOptions& options, const std::string& name,
                    utils::FunctionRef<utils::BinaryWriteStream&()> open) {
  const std::vector<utils::ByteSpan> pieces =
      OrtCodec().encode(message, substitutes, options, name);
  uint64_t size = 0;
  for (const utils::ByteSpan& piece : pieces) size += piece.size();
  if (!EnforceMaxSerializedSize({static_cast<int64_t>(size), 0}, options, "serialize")) {
    return false;
  }
  utils::BinaryWriteStream& stream = open();
  stream.Reserve(size);
  Transfer transfer(options);
  transfer.Expect(size);
  for (const utils::ByteSpan& piece : pieces) WriteBlock(stream, piece.view(), transfer);
  transfer.Finish();
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
