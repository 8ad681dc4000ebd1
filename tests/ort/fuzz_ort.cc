// A libFuzzer target for .ort files. Any input must be refused with an error, or give a model. That
// model, or the input read as ONNX, must be refused by the writer, or give a file that can be read
// and written again.
#include <onnxlight/ort/ort.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace ONNX_LIGHT_NAMESPACE {
namespace {

void Run(std::string_view bytes) {
  std::string written;
  try {
    ModelProto model;
    if (ort::IsOrt(bytes)) {
      model = ort::Parse(bytes);
    } else {
      model.ParseFromString(bytes, {});
    }
    ort::Serialize(model, &written);
  } catch (const std::runtime_error&) {
    return;
  }
  ParseOptions options;
  options.max_recursion_depth = 100;
  const ModelProto model = ort::Parse(written, options);
  ort::Serialize(model, &written);
  if (ort::Parse(written, options).graph().node_size() != model.graph().node_size()) std::abort();
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ONNX_LIGHT_NAMESPACE::Run({reinterpret_cast<const char*>(data), size});
  return 0;
}
