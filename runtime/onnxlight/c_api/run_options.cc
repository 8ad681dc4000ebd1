#include "onnxlight/c_api/options.h"
#include "onnxlight/c_api/serving.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

OrtRunOptions* CreateRunOptions() { return new OrtRunOptions; }
void RunOptionsSetTerminate(OrtRunOptions& options) { options.settings.terminator.Set(); }
void RunOptionsUnsetTerminate(OrtRunOptions& options) { options.settings.terminator.Clear(); }

void RunOptionsSetRunTag(OrtRunOptions& options, const char* tag) {
  if (tag != nullptr) options.tag = tag;
}

const char* RunOptionsGetRunTag(const OrtRunOptions& options) { return options.tag.c_str(); }
void RunOptionsSetRunLogSeverityLevel(OrtRunOptions& options, int level) {
  options.log_level = level;
}
int RunOptionsGetRunLogSeverityLevel(const OrtRunOptions& options) { return options.log_level; }
void RunOptionsSetRunLogVerbosityLevel(OrtRunOptions& options, int level) {
  options.log_verbosity = level;
}
int RunOptionsGetRunLogVerbosityLevel(const OrtRunOptions& options) {
  return options.log_verbosity;
}

void AddRunConfigEntry(OrtRunOptions& options, std::string_view key, std::string_view value) {
  workbench::AddConfigEntry(options.settings.config, key, value);
}

const char* GetRunConfigEntry(const OrtRunOptions& options, std::string_view key) {
  const auto found = options.settings.config.find(key);
  return found != options.settings.config.end() ? found->second.c_str() : nullptr;
}

void RunOptionsEnableProfiling(OrtRunOptions& options, const utils::PathRef& prefix) {
  options.settings.is_profiled = true;
  options.settings.profile_prefix = prefix.str();
}

void RunOptionsDisableProfiling(OrtRunOptions& options) { options.settings.is_profiled = false; }

}  // namespace

void ServeRunOptions(OrtApi& api) {
  SERVE(CreateRunOptions);
  SERVE_RELEASE(ReleaseRunOptions, OrtRunOptions);
  SERVE(RunOptionsSetTerminate);
  SERVE(RunOptionsUnsetTerminate);
  SERVE(RunOptionsSetRunTag);
  SERVE(RunOptionsGetRunTag);
  SERVE(RunOptionsSetRunLogSeverityLevel);
  SERVE(RunOptionsGetRunLogSeverityLevel);
  ACCEPT_CHECKED(RunOptionsSetRunLogVerbosityLevel);
  SERVE(RunOptionsGetRunLogVerbosityLevel);
  SERVE(AddRunConfigEntry);
  SERVE(GetRunConfigEntry);
  SERVE(RunOptionsEnableProfiling);
  SERVE(RunOptionsDisableProfiling);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
