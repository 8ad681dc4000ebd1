#include "onnxlight/c_api/allocator.h"
#include "onnxlight/c_api/key_value_pairs.h"
#include "onnxlight/c_api/options.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/c_api/value.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

OrtSessionOptions* CloneSessionOptions(const OrtSessionOptions& options) {
  auto clone = std::make_unique<OrtSessionOptions>(options);
  clone->settings.load_terminator = std::make_shared<workbench::Terminator>();
  const auto& original = options.settings.load_terminator;
  if (original != nullptr && original->is_set()) clone->settings.load_terminator->Set();
  return clone.release();
}

OrtSessionOptions* CreateSessionOptions() { return CloneSessionOptions(OrtSessionOptions()); }

void SessionOptionsSetLoadCancellationFlag(OrtSessionOptions& options, bool is_cancelled) {
  if (is_cancelled) return options.settings.load_terminator->Set();
  options.settings.load_terminator->Clear();
}

void SetIntraOpNumThreads(OrtSessionOptions& options, int count) {
  options.settings.threads = count;
}
void DisablePerSessionThreads(OrtSessionOptions& options) { options.has_own_threads = false; }

void SetSessionGraphOptimizationLevel(OrtSessionOptions& options, GraphOptimizationLevel level) {
  if (level != ORT_ENABLE_ALL && (level < ORT_DISABLE_ALL || level > ORT_ENABLE_LAYOUT)) {
    RefuseArgument({"there is no level of optimization ", static_cast<int>(level)});
  }
  options.settings.optimization_level = level;
}

void SetOptimizedModelFilePath(OrtSessionOptions& options, const utils::PathRef& path) {
  options.settings.optimized_model_path = path.str();
}

void EnableProfiling(OrtSessionOptions& options, const utils::PathRef& prefix) {
  options.settings.is_profiled = true;
  options.settings.profile_prefix = prefix.str();
}

void DisableProfiling(OrtSessionOptions& options) { options.settings.is_profiled = false; }

void SetSessionLogId(OrtSessionOptions& options, std::string_view id) { options.log_id = id; }
void SetSessionLogSeverityLevel(OrtSessionOptions& options, int level) {
  options.log_level = level;
}

void SetUserLoggingFunction(OrtSessionOptions& options, OrtLoggingFunction function,
                            void* parameter) {
  options.logging_function = function;
  options.logging_parameter = parameter;
}

void SetSessionExecutionMode(OrtSessionOptions& options, ExecutionMode mode) {
  if (mode != ORT_SEQUENTIAL && mode != ORT_PARALLEL)
    RefuseArgument({"there is no execution mode ", static_cast<int>(mode)});
  options.execution_mode = mode;
}

ExecutionMode GetSessionExecutionMode(const OrtSessionOptions& options) {
  return options.execution_mode;
}
void EnableMemPattern(OrtSessionOptions& options) { options.has_memory_pattern = true; }
void DisableMemPattern(OrtSessionOptions& options) { options.has_memory_pattern = false; }
int GetMemPatternEnabled(const OrtSessionOptions& options) {
  return options.has_memory_pattern ? 1 : 0;
}

void AddFreeDimensionOverride(OrtSessionOptions& options, std::string_view denotation,
                              int64_t size) {
  options.settings.dimensions.push_back({std::string(denotation), true, size});
}

void AddFreeDimensionOverrideByName(OrtSessionOptions& options, std::string_view name,
                                    int64_t size) {
  options.settings.dimensions.push_back({std::string(name), false, size});
}

void AddSessionConfigEntry(OrtSessionOptions& options, std::string_view key,
                           std::string_view value) {
  workbench::AddConfigEntry(options.settings.config, key, value);
}

int HasSessionConfigEntry(const OrtSessionOptions& options, std::string_view key) {
  return options.settings.config.contains(key) ? 1 : 0;
}

void GetSessionConfigEntry(const OrtSessionOptions& options, std::string_view key, char* buffer,
                           size_t& size) {
  const auto found = options.settings.config.find(key);
  if (found == options.settings.config.end())
    RefuseArgument({"there is no config entry ", utils::Quoted(key)});
  CopyToBuffer(found->second, buffer, size);
}

OrtKeyValuePairs* GetSessionOptionsConfigEntries(const OrtSessionOptions& options) {
  return new OrtKeyValuePairs(options.settings.config);
}

const OrtValue::Tensor& InitializerOf(const OrtValue& value) {
  if (!value.value().is_tensor())
    RefuseArgument({"an initializer is a tensor, not ", value.value().Describe()});
  if (!value.is_callers_memory())
    RefuseArgument({"an initializer must be made with CreateTensorWithDataAsOrtValue"});
  return value.tensor();
}

void AddInitializer(OrtSessionOptions& options, std::string_view name, const OrtValue& value) {
  workbench::AddInitializer(options.settings.shared_initializers, name, InitializerOf(value));
}

void AddExternalInitializers(OrtSessionOptions& options, const char* const* names,
                             const OrtValue* const* values, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    workbench::AddInitializer(options.settings.external_initializers,
                              TextAt(ArrayAt(names, count)[index]),
                              InitializerOf(ObjectAt(ArrayAt(values, count)[index])));
  }
}

void AddExternalInitializersFromFilesInMemory(OrtSessionOptions& options,
                                              const ORTCHAR_T* const* names, char* const* contents,
                                              const size_t* sizes, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    const utils::PathRef name(&ObjectAt(ArrayAt(names, count)[index]));
    const std::string_view content(&ObjectAt(ArrayAt(contents, count)[index]),
                                   ArrayAt(sizes, count)[index]);
    if (!options.settings.external_files.emplace(name.str(), content).second) {
      RefuseArgument({"the file ", utils::Quoted(name.str()), " was added before"});
    }
  }
}

}  // namespace

void ServeSessionOptions(OrtApi& api) {
  SERVE(CreateSessionOptions);
  SERVE(CloneSessionOptions);
  SERVE_RELEASE(ReleaseSessionOptions, OrtSessionOptions);
  SERVE(SessionOptionsSetLoadCancellationFlag);
  SERVE(SetIntraOpNumThreads);
  SERVE(DisablePerSessionThreads);
  SERVE(SetSessionGraphOptimizationLevel);
  SERVE(SetOptimizedModelFilePath);
  SERVE(EnableProfiling);
  SERVE(DisableProfiling);
  SERVE(SetSessionLogId);
  SERVE(SetSessionLogSeverityLevel);
  SERVE(SetUserLoggingFunction);
  SERVE(AddFreeDimensionOverride);
  SERVE(AddFreeDimensionOverrideByName);
  SERVE(AddSessionConfigEntry);
  SERVE(HasSessionConfigEntry);
  SERVE(GetSessionConfigEntry);
  SERVE(GetSessionOptionsConfigEntries);
  SERVE(AddInitializer);
  SERVE(AddExternalInitializers);
  SERVE(AddExternalInitializersFromFilesInMemory);
  SERVE(GetSessionExecutionMode);
  SERVE(GetMemPatternEnabled);
  ACCEPT_CHECKED(SetSessionExecutionMode);
  ACCEPT_CHECKED(EnableMemPattern);
  ACCEPT_CHECKED(DisableMemPattern);
  ACCEPT(EnableCpuMemArena);
  ACCEPT(DisableCpuMemArena);
  ACCEPT(SetInterOpNumThreads);
  ACCEPT(SetSessionLogVerbosityLevel);
  ACCEPT(SetDeterministicCompute);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
