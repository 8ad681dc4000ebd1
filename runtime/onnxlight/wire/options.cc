#include "onnxlight/wire/options.h"

#include <atomic>

#include "onnxlight/wire/error.h"
#include "onnxlight/wire/format_codec.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

std::atomic<const FormatCodec*> ort_codec{nullptr};

}  // namespace

void RegisterOrtCodec(const FormatCodec& codec) { ort_codec = &codec; }

const FormatCodec& OrtCodec() {
  const FormatCodec* codec = ort_codec;
  if (codec == nullptr) {
    Fail({"for kOrtFlatbuffers (.ort), link onnxlight::ort and call ort::RegisterFormat()"});
  }
  return *codec;
}

// Flattened, so that no trace of NewCrew remains.
[[gnu::flatten]] ParseOptions DefaultParseOptions() {
  ParseOptions options;
  options._new_crew = nullptr;
  return options;
}

[[gnu::flatten]] SerializeOptions DefaultSerializeOptions() {
  SerializeOptions options;
  options._new_crew = nullptr;
  return options;
}

void CheckAlignment(int64_t alignment, const char* option) {
  if (alignment < 0 || alignment > (1 << 30) || (alignment & (alignment - 1)) != 0) {
    Fail({option, " is ", alignment, ", but must be 0 or a power of two up to 2^30"});
  }
}

void CheckOptions(const TransferOptions& options) {
  CheckAlignment(options.alignment, "alignment");
  if (options.format != SerializeFormat::kOnnx) OrtCodec();
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
