#include "onnxlight/ort/ort.h"

#include "onnxlight/ort/decode.h"
#include "onnxlight/ort/encode.h"
#include "onnxlight/ort/lower.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

void RequireModel(const Message& message) {
  if (&message._type() != &ModelProto()._type()) {
    wire::Fail({"the .ort format holds a ModelProto, not ", message.GetTypeName()});
  }
}

bool DecodeMessage(Message& fresh, const wire::Decoding& decoding) {
  RequireModel(fresh);
  if (!IsOrt(decoding.input)) return false;
  Decode(decoding, static_cast<ModelProto&>(fresh));
  return true;
}

// A copy that shares the payloads, with the tensors as they are to be written.
ModelProto WithSubstitutes(const ModelProto& model, const wire::Substitutes& substitutes) {
  ModelProto copy = model;
  if (substitutes.empty()) return copy;
  std::vector<const Message*> written;
  wire::ForEachTensor(model,
                      [&](Message& tensor) { written.push_back(&substitutes.Resolve(tensor)); });
  size_t next = 0;
  wire::ForEachTensor(copy, [&](Message& tensor) {
    static_cast<TensorProto&>(tensor) = static_cast<const TensorProto&>(*written[next++]);
  });
  return copy;
}

std::vector<utils::ByteSpan> EncodeMessage(const Message& message,
                                           const wire::Substitutes& substitutes,
                                           const SerializeOptions& options,
                                           const std::string& name) {
  const auto fail = [&](const std::exception& error) {
    wire::Fail({utils::Printable(name), name.empty() ? "" : ": ", error.what()});
  };
  std::vector<utils::ByteSpan> pieces;
  try {
    RequireModel(message);
    ModelProto model = WithSubstitutes(static_cast<const ModelProto&>(message), substitutes);
    Lower(model);
    pieces = Encode(model, options);
  } catch (const std::runtime_error& error) {
    fail(error);
  } catch (const std::invalid_argument& error) {
    fail(error);
  }
  return pieces;
}

template <class Options>
Options& Choose(Options& options) {
  RegisterFormat();
  options.format = SerializeFormat::kOrtFlatbuffers;
  return options;
}

}  // namespace

void RegisterFormat() {
  static constexpr wire::FormatCodec kCodec = {DecodeMessage, EncodeMessage};
  wire::RegisterOrtCodec(kCodec);
}

bool IsOrt(std::string_view bytes) { return bytes.size() >= 8 && bytes.substr(4, 4) == "ORTM"; }

ModelProto Load(const utils::PathRef& path, ParseOptions options) {
  return LoadModel(path, Choose(options));
}

ModelProto Parse(std::string_view bytes, ParseOptions options) {
  ModelProto model;
  model.ParseFromString(bytes, Choose(options));
  return model;
}

bool Save(const ModelProto& model, const utils::PathRef& path, SerializeOptions options) {
  return SaveModel(model, path, Choose(options));
}

bool Serialize(const ModelProto& model, std::string* out, SerializeOptions options) {
  return model.SerializeToString(out, Choose(options));
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
