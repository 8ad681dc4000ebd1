#include "tools/command/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::command {

ParseOptions ReadingOptions(const Input& input, Payloads payloads, ProgressBar& bar) {
  ParseOptions options;
  options.num_threads = input.threads;
  options.max_recursion_depth = input.max_depth;
  options.max_memory_bytes = input.max_memory;
  options.skip_raw_data = payloads == Payloads::kSmall;
  options.no_copy = payloads != Payloads::kSmall;
  if (input.in_place && !wire::os::CanOverwriteMappedFiles()) {
    options.file_load_mode = FileLoadMode::kFileStream;
  }
  options.load_external_data = payloads >= Payloads::kAll;
  options._touch_raw_data_pages = payloads == Payloads::kTouched;
  options.progress_callback = [&](uint64_t done, uint64_t total) { bar.Update(done, total); };
  return options;
}

ModelProto ReadModel(const Input& input, Payloads payloads) {
  ProgressBar bar("reading");
  return workbench::ReadModelFile(input.path, ReadingOptions(input, payloads, bar));
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
