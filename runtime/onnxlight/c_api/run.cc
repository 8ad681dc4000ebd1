// Runs, on the caller's thread and in the background.
#include "onnxlight/c_api/allocator.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/c_api/session.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

bool IsBuffer(const OrtValue* output) { return output != nullptr && output->value().is_tensor(); }

void Run(OrtSession& session, const OrtRunOptions* options, const char* const* input_names,
         const OrtValue* const* inputs, size_t input_count, const char* const* output_names,
         size_t output_count, OrtValue** outputs) {
  ApiRun run(session, options);
  for (size_t index = 0; index < input_count; ++index) {
    run.SetInput(TextAt(ArrayAt(input_names, input_count)[index]),
                 ObjectAt(ArrayAt(inputs, input_count)[index]));
  }
  for (size_t index = 0; index < output_count; ++index) {
    run.AddOutput(TextAt(ArrayAt(output_names, output_count)[index]),
                  ArrayAt(outputs, output_count)[index]);
  }
  run.Run();
  for (size_t index = 0; index < output_count; ++index) {
    if (outputs[index] == nullptr) {
      outputs[index] = new OrtValue(run.TakeOutput(index));
    } else if (!IsBuffer(outputs[index])) {
      *outputs[index] = run.TakeOutput(index);
    }
  }
}

// As in onnxruntime, the caller keeps all the arguments until the callback.
void RunAsync(OrtSession& session, const OrtRunOptions* options, const char* const* input_names,
              const OrtValue* const* inputs, size_t input_count, const char* const* output_names,
              size_t output_count, OrtValue** outputs, RunAsyncCallbackFn callback,
              void* parameter) {
  if (callback == nullptr) RefuseNull("RunAsync");
  if (session.has_one_thread)
    RefuseArgument({"RunAsync needs a session with more than one thread"});
  session.background_runs.Add([=, &session] {
    OrtStatus* status = nullptr;
    try {
      Run(session, options, input_names, inputs, input_count, output_names, output_count, outputs);
    } catch (...) {
      status = StatusOfException();
    }
    callback(parameter, outputs, status == nullptr ? output_count : 0, status);
  });
}

}  // namespace

ApiRun::ApiRun(const OrtSession& session, const OrtRunOptions* options)
    : session_(session),
      options_(options),
      run_(session.hosted, options != nullptr ? &options->settings : nullptr) {}

void ApiRun::AddOutput(std::string_view name, const OrtValue* given) {
  run_.AddOutput(name, IsBuffer(given) ? &given->tensor() : nullptr);
}

void ApiRun::Run() {
  try {
    run_.Run();
  } catch (const std::exception& error) {
    if (!workbench::IsFromKernel(error)) throw;
    OrtLogger logger = session_.facts->logger;
    if (options_ != nullptr && options_->log_level != -1)
      logger.level = LoggingLevelOf(options_->log_level);
    if (options_ != nullptr && !options_->tag.empty())
      logger.id += (logger.id.empty() ? "" : ":") + options_->tag;
    logger.Log(ORT_LOGGING_LEVEL_ERROR, error.what());
    throw;
  }
}

OrtValue ApiRun::TakeOutput(size_t place) {
  OrtValue::Value value = run_.TakeOutput(place);
  OrtAllocator& allocator = *session_.facts->allocator;
  if (&allocator != &DefaultAllocator() && value.is_tensor())
    return CopyWith(allocator, value.tensor());
  return OrtValue(std::move(value));
}

void ServeRuns(OrtApi& api) {
  SERVE(Run);
  SERVE(RunAsync);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
