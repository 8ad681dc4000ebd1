// A libFuzzer target for the parser, external data, text format and JSON. Any input must be
// refused with an error, or else give the same model however it is read, written and read again.
#include <onnxlight/onnx.h>

#include <cstdlib>
#include <string>

#include "onnxlight/json/json_format.h"
#include "onnxlight/model/location.h"
#include "onnxlight/text/text_format.h"
#include "onnxlight/well_known/types.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

void Require(bool condition) {
  if (!condition) std::abort();
}

template <class Action>
bool Succeeds(Action action) {
  try {
    action();
    return true;
  } catch (const std::runtime_error&) {
    return false;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

class Pipe final : public utils::BinaryStream {
 public:
  explicit Pipe(std::string_view bytes) : bytes_(bytes) {}
  size_t Read(void* buffer, size_t size) override {
    return bytes_.Read(buffer, std::min<size_t>(size, 23));
  }

 private:
  utils::StringStream bytes_;
};

// The data is in memory, so that no location can reach a real file.
void UseTensors(ModelProto& model) {
  static const utils::ByteSpan kData(std::string(300, '\x55'));
  Succeeds([&] {
    LoadExternalData(model, [](const std::string& location) {
      const std::string normal = "/" + external::NormalLocation(location) + "/";
      Require(normal.find("/../") == std::string::npos && normal.find("//") == std::string::npos);
      return kData;
    });
  });
  wire::ForEachTensor(model, [](Message& message) {
    auto& tensor = static_cast<TensorProto&>(message);
    Succeeds([&] { tensors::ReadValues<double>(tensor); });
    Succeeds([&] { tensors::ReadValues<int16_t>(tensor); });
    Succeeds([&] { ImportDLPack(ReleaseDLPack(tensor)); });
  });
}

template <class Proto>
void ReadJson(std::string_view text) {
  Proto lenient;
  Proto strict;
  const bool is_lenient = Succeeds([&] { json_format::Parse(text, lenient); });
  if (!Succeeds([&] {
        json_format::Parse(text, strict, {.allow_legacy_nonconformant_behavior = false});
      }))
    return;
  Require(is_lenient && lenient == strict);
  std::string written;
  if (!json_format::MessageToJsonString(strict, &written).ok()) return;
  Require(json_format::JsonStringToMessage(written, &lenient).ok() && lenient == strict);
}

void Run(std::string_view bytes) {
  ReadJson<ModelProto>(bytes);
  ReadJson<pb::Any>(bytes);  // It can name each of the well-known types.
  ModelProto from_text;
  Succeeds([&] { text::Merge(bytes, from_text); });
  ModelProto model;
  ModelProto again;
  Pipe pipe(bytes);
  ParseOptions options;
  options.max_recursion_depth = 100;
  const bool valid = model.ParseFromString(bytes);
  Require(Succeeds([&] { again.ParseFromStream(pipe, options); }) == valid);
  if (!valid) return;
  Require(again == model && ModelProto(model) == model);
  SerializeOptions aligned;
  aligned.inline_alignment = 128;
  aligned.raw_data_threshold = 2;
  std::string written;
  model.SerializeToString(&written, aligned);
  Require(again.ParseFromString(written) && again == model);
  Succeeds([&] { text::Merge(model.DebugString(), from_text, {.allow_unknown_fields = true}); });
  UseTensors(model);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ONNX_LIGHT_NAMESPACE::Run({reinterpret_cast<const char*>(data), size});
  return 0;
}
