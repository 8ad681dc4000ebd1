#include "onnxlight/wire/options.h"

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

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
  if (options.format != SerializeFormat::kOnnx) {
    Fail({"the format kOrtFlatbuffers (.ort) is not available: no codec for it is registered"});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
