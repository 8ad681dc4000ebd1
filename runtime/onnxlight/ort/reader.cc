// The codec that LoadModel, SaveModel and their kin call for kOrtFlatbuffers.
#include "onnxlight/ort/reader.h"

#include <atomic>

#include "onnxlight/ort/codec.h"
#include "onnxlight/ort/decode.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

std::atomic<Writer> registered_writer = nullptr;

void RequireModel(const Message& message) {
  if (&message._type() == &ModelProto()._type()) return;
  wire::Fail(wire::kBadInput, {"the .ort format holds a ModelProto, not ", message.GetTypeName()});
}

bool DecodeMessage(Message& fresh, const wire::Decoding& decoding) {
  RequireModel(fresh);
  if (!IsOrt(decoding.input)) return false;
  Decode(decoding, static_cast<ModelProto&>(fresh));
  return true;
}

[[noreturn]] void FailWriting(const std::string& name, const std::exception& error) {
  wire::Fail(wire::BlameOf(error, wire::kBadModel),
             {utils::Printable(name), name.empty() ? "" : ": ", error.what()});
}

std::vector<utils::ByteSpan> EncodeMessage(const Message& message,
                                           const wire::Substitutes& substitutes,
                                           const SerializeOptions& options,
                                           const std::string& name) {
  try {
    RequireModel(message);
    const Writer writer = registered_writer;
    if (writer == nullptr) {
      wire::Fail(wire::kUnsupported,
                 {"to write an .ort file, link onnxlight::ort and call ort::RegisterFormat()"});
    }
    return writer(static_cast<const ModelProto&>(message), substitutes, options);
  } catch (const std::runtime_error& error) {
    FailWriting(name, error);
  } catch (const std::invalid_argument& error) {
    FailWriting(name, error);
  }
}

}  // namespace

void RegisterReader() {
  static constexpr wire::FormatCodec kCodec = {DecodeMessage, EncodeMessage};
  wire::RegisterOrtCodec(kCodec);
}

void RegisterWithWriter(Writer writer) {
  registered_writer = writer;
  RegisterReader();
}

bool IsOrt(std::string_view bytes) { return bytes.size() >= 8 && bytes.substr(4, 4) == "ORTM"; }

}  // namespace ONNX_LIGHT_NAMESPACE::ort
