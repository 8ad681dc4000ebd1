#include "onnxlight/wire/options.h"

#include "onnxlight/system/error.h"
#include "onnxlight/wire/format_codec.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
void CheckAlignment(int64_t alignment, const char* option) {
  if (alignment < 0 || alignment > (1 << 30)) {
    Fail(kBadInput, {option, " is ", alignment, ", but must be from 0 to 2^30"});
  }
}

void CheckOptions(const TransferOptions& options) {
  CheckAlignment(options.alignment, "alignment");
  if (options.format != SerializeFormat::kOnnx) OrtCodec();
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
