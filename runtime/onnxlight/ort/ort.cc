#include "onnxlight/ort/ort.h"

#include "onnxlight/ort/codec.h"
#include "onnxlight/ort/writer/encode.h"
#include "onnxlight/ort/writer/lower.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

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

std::vector<utils::ByteSpan> WriteFile(const ModelProto& model,
                                       const wire::Substitutes& substitutes,
                                       const SerializeOptions& options) {
  return Encode(Lower(WithSubstitutes(model, substitutes)), options);
}

template <class Options>
Options& Choose(Options& options) {
  RegisterFormat();
  options.format = SerializeFormat::kOrtFlatbuffers;
  return options;
}

}  // namespace

void RegisterFormat() { RegisterWithWriter(WriteFile); }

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
