#include "onnxlight/wire/options.h"

#include <atomic>

#include "onnxlight/system/error.h"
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

void CheckAlignment(int64_t alignment, const char* option) {
  if (alignment < 0 || alignment > (1 << 30)) {
    Fail({option, " is ", alignment, ", but must be from 0 to 2^30"});
  }
}

void CheckOptions(const TransferOptions& options) {
  CheckAlignment(options.alignment, "alignment");
  if (options.format != SerializeFormat::kOnnx) OrtCodec();
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
