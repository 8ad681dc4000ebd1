#include "onnxlight/c_api/environment.h"

#include <algorithm>
#include <mutex>

#include "onnxlight/c_api/allocator.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/system/denormals.h"
#include "onnxlight/workbench/hosted/hosted_session.h"

struct OrtEnv : ONNX_LIGHT_NAMESPACE::c_api::Environment {
  int holders = 1;
};

struct OrtThreadingOptions {
  int threads = 0;
  bool flushes_denormals = false;
};

struct OrtArenaCfg {
  size_t memory_limit = 0;
};

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

OrtEnv* process_environment = nullptr;

// It is never destroyed, since clients release their environment in their own static destructors.
std::mutex& EnvironmentMutex() {
  static auto& mutex = *new std::mutex;
  return mutex;
}

// As in onnxruntime, later calls get the first one, whatever they ask for.
OrtEnv* ShareEnvironment(OrtLogger logger, const OrtThreadingOptions* threading) {
  const std::lock_guard lock(EnvironmentMutex());
  if (process_environment != nullptr) {
    ++process_environment->holders;
    return process_environment;
  }
  auto env = std::make_unique<OrtEnv>();
  env->logger = std::move(logger);
  if (threading != nullptr) {
    env->threads =
        std::make_shared<utils::ThreadPool>(threading->threads > 0 ? threading->threads : -1);
    env->flushes_denormals = threading->flushes_denormals;
    if (env->flushes_denormals) workbench::FlushDenormalsIn(*env->threads);
  }
  process_environment = env.release();
  return process_environment;
}

OrtEnv* CreateEnvWithCustomLogger(OrtLoggingFunction function, void* parameter,
                                  OrtLoggingLevel level, std::string_view id) {
  return ShareEnvironment({function, parameter, level, std::string(id)}, nullptr);
}

OrtEnv* CreateEnvWithCustomLoggerAndGlobalThreadPools(OrtLoggingFunction function, void* parameter,
                                                      OrtLoggingLevel level, std::string_view id,
                                                      const OrtThreadingOptions* threading) {
  return ShareEnvironment({function, parameter, level, std::string(id)}, threading);
}

OrtEnv* CreateEnv(OrtLoggingLevel level, std::string_view id) {
  return CreateEnvWithCustomLogger(nullptr, nullptr, level, id);
}

OrtEnv* CreateEnvWithGlobalThreadPools(OrtLoggingLevel level, std::string_view id,
                                       const OrtThreadingOptions* threading) {
  return CreateEnvWithCustomLoggerAndGlobalThreadPools(nullptr, nullptr, level, id, threading);
}

OrtEnv* CreateEnvWithOptions(const OrtEnvCreationOptions& options) {
  const int32_t level = options.logging_severity_level;
  if (level < ORT_LOGGING_LEVEL_VERBOSE || level > ORT_LOGGING_LEVEL_FATAL ||
      options.log_id == nullptr) {
    RefuseArgument({"the options of an environment need a log id, and a level from 0 to 4"});
  }
  return CreateEnvWithCustomLoggerAndGlobalThreadPools(
      options.custom_logging_function, options.custom_logging_param, LoggingLevelOf(level),
      options.log_id, options.threading_options);
}

void ReleaseEnv(OrtEnv* env) {
  const std::lock_guard lock(EnvironmentMutex());
  if (env == nullptr || env != process_environment || --env->holders > 0) return;
  process_environment = nullptr;
  delete env;
}

void UpdateEnvWithCustomLogLevel(OrtEnv& env, OrtLoggingLevel level) {
  const std::lock_guard lock(EnvironmentMutex());
  env.logger.level = level;
}

OrtThreadingOptions* CreateThreadingOptions() { return new OrtThreadingOptions; }
void SetGlobalIntraOpNumThreads(OrtThreadingOptions& options, int count) {
  options.threads = count;
}

void SetGlobalSpinControl(OrtThreadingOptions& /*options*/, int allows_spinning) {
  if (allows_spinning != 0 && allows_spinning != 1) RefuseArgument({"allow_spinning is 0 or 1"});
}

void SetGlobalDenormalAsZero(OrtThreadingOptions& options) {
  if (!wire::kCanFlushDenormals) {
    Refuse(ErrorClass::kNotImplemented, {"onnxlight cannot flush denormals on this processor"});
  }
  options.flushes_denormals = true;
}

OrtArenaCfg* CreateArenaCfg(size_t memory_limit, int /*strategy*/, int /*first_chunk*/,
                            int /*dead_bytes*/) {
  return new OrtArenaCfg{memory_limit};
}

OrtArenaCfg* CreateArenaCfgV2(const char* const* keys, const size_t* values, size_t count) {
  constexpr std::string_view kTuningKeys[] = {
      "arena_extend_strategy",          "initial_chunk_size_bytes",
      "max_dead_bytes_per_chunk",       "initial_growth_chunk_size_bytes",
      "max_power_of_two_extend_bytes",  "use_cuda_mempool",
      "cuda_mempool_release_threshold", "cuda_mempool_bytes_to_keep_on_shrink"};
  OrtArenaCfg config;
  for (size_t index = 0; index < count; ++index) {
    const std::string_view key = TextAt(ArrayAt(keys, count)[index]);
    if (key == "max_mem") {
      config.memory_limit = ArrayAt(values, count)[index];
    } else if (std::ranges::count(kTuningKeys, key) == 0) {
      RefuseArgument({"an arena has no setting ", utils::Quoted(key)});
    }
  }
  return new OrtArenaCfg(config);
}

void ShareAllocator(OrtEnv& env, const OrtMemoryInfo& memory, SharedAllocator shared) {
  RequirePlainCpu(memory);
  const std::lock_guard lock(EnvironmentMutex());
  env.shared_allocator = shared;
}

void CreateAndRegisterAllocator(OrtEnv& env, const OrtMemoryInfo& memory,
                                const OrtArenaCfg* arena) {
  const bool has_limit = arena != nullptr && memory.allocator_type == OrtArenaAllocator;
  ShareAllocator(env, memory, {&DefaultAllocator(), has_limit ? arena->memory_limit : 0});
}

void CreateAndRegisterAllocatorV2(OrtEnv& env, std::string_view provider,
                                  const OrtMemoryInfo& memory, const OrtArenaCfg* arena,
                                  const char* const* /*keys*/, const char* const* /*values*/,
                                  size_t /*count*/) {
  if (provider != workbench::kCpuProvider)
    RefuseArgument({"there is no provider ", utils::Quoted(provider)});
  CreateAndRegisterAllocator(env, memory, arena);
}

void RegisterAllocator(OrtEnv& env, OrtAllocator& allocator) {
  const OrtMemoryInfo& memory = MemoryOf(allocator);
  if (memory.allocator_type == OrtArenaAllocator) {
    RefuseArgument({"an allocator of your own must have the type OrtDeviceAllocator"});
  }
  ShareAllocator(env, memory, {&allocator});
}

void UnregisterAllocator(OrtEnv& env, const OrtMemoryInfo& memory) {
  const std::lock_guard lock(EnvironmentMutex());
  if (!env.shared_allocator || !memory.is_plain_cpu())
    RefuseArgument({"no allocator is registered for that memory"});
  env.shared_allocator.reset();
}

OrtAllocator* GetSharedAllocator(OrtEnv& env, const OrtMemoryInfo& memory) {
  if (!memory.is_plain_cpu()) return nullptr;
  const std::lock_guard lock(EnvironmentMutex());
  return env.shared_allocator ? env.shared_allocator->allocator : &DefaultAllocator();
}

}  // namespace

Environment SettingsOf(const OrtEnv& env) {
  const std::lock_guard lock(EnvironmentMutex());
  return static_cast<const Environment&>(env);
}

OrtLogger LoggerOfProcess() {
  const std::lock_guard lock(EnvironmentMutex());
  return process_environment != nullptr ? process_environment->logger : OrtLogger();
}

void ServeEnvironments(OrtApi& api) {
  SERVE(CreateEnv);
  SERVE(CreateEnvWithCustomLogger);
  SERVE(CreateEnvWithGlobalThreadPools);
  SERVE(CreateEnvWithCustomLoggerAndGlobalThreadPools);
  SERVE(CreateEnvWithOptions);
  SERVE(ReleaseEnv);
  SERVE(UpdateEnvWithCustomLogLevel);
  ACCEPT(EnableTelemetryEvents);
  ACCEPT(DisableTelemetryEvents);
  ACCEPT(SetLanguageProjection);

  SERVE(CreateThreadingOptions);
  SERVE_RELEASE(ReleaseThreadingOptions, OrtThreadingOptions);
  SERVE(SetGlobalIntraOpNumThreads);
  SERVE(SetGlobalDenormalAsZero);
  ACCEPT_CHECKED(SetGlobalSpinControl);
  ACCEPT(SetGlobalInterOpNumThreads);
  ACCEPT(SetGlobalIntraOpThreadAffinity);

  SERVE(CreateArenaCfg);
  SERVE(CreateArenaCfgV2);
  SERVE_RELEASE(ReleaseArenaCfg, OrtArenaCfg);
  SERVE(CreateAndRegisterAllocator);
  SERVE(CreateAndRegisterAllocatorV2);
  SERVE(RegisterAllocator);
  SERVE(UnregisterAllocator);
  SERVE(GetSharedAllocator);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
