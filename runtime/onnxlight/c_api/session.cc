// Making sessions, and what they tell of their inputs and outputs.
#include "onnxlight/c_api/session.h"

#include "onnxlight/c_api/allocator.h"
#include "onnxlight/c_api/custom/backend.h"
#include "onnxlight/c_api/environment.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/c_api/type_info.h"
#include "onnxlight/system/os.h"

// A session shares no packed weights with another, so this holds nothing.
struct OrtPrepackedWeightsContainer {};

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

using core::runtime::Port;
using workbench::HostedSession;
using workbench::SessionSettings;

OrtLogger LoggerFor(const OrtSessionOptions& options, OrtLogger logger) {
  logger.id = options.log_id;
  if (options.log_level != -1) logger.level = LoggingLevelOf(options.log_level);
  if (options.logging_function != nullptr) {
    logger.function = options.logging_function;
    logger.parameter = options.logging_parameter;
  }
  return logger;
}

void UseGlobalThreads(const Environment& environment, SessionSettings& settings) {
  if (environment.threads == nullptr) {
    Refuse(ErrorClass::kFail,
           {"a session without threads of its own needs an environment with global ones"});
  }
  settings.thread_pool = environment.threads;
  const bool flushes =
      workbench::ConfigValue(settings.config, "session.set_denormal_as_zero") == "1";
  if (flushes && !environment.flushes_denormals) {
    Refuse(ErrorClass::kNotImplemented,
           {"global threads flush denormals only by SetGlobalDenormalAsZero"});
  }
  if (environment.flushes_denormals) settings.config["session.set_denormal_as_zero"] = "1";
}

OrtSession* NewSession(const OrtEnv& env, const OrtSessionOptions* given,
                       utils::FunctionRef<HostedSession(const SessionSettings&)> open) {
  OrtSessionOptions options = given != nullptr ? *given : OrtSessionOptions();
  SessionSettings& settings = options.settings;
  const Environment environment = SettingsOf(env);
  auto facts = std::make_shared<SessionFacts>(
      SessionFacts{LoggerFor(options, environment.logger), &DefaultAllocator(), settings.config});
  if (environment.shared_allocator &&
      workbench::ConfigValue(settings.config, "session.use_env_allocators") == "1") {
    facts->allocator = environment.shared_allocator->allocator;
    settings.memory_limit = environment.shared_allocator->memory_limit;
  }
  if (!options.has_own_threads) UseGlobalThreads(environment, settings);
  settings.warn = [facts](const std::string& text) {
    facts->logger.Log(ORT_LOGGING_LEVEL_WARNING, text.c_str());
  };
  if (!options.domains.empty()) {
    settings.make_custom_backend = [&](ModelProto& model) {
      return MakeCustomBackend(model, options.domains, facts);
    };
  }
  const int asked_threads =
      settings.thread_pool != nullptr ? settings.thread_pool->size() : settings.threads;
  const int threads = asked_threads > 0 ? asked_threads : wire::os::AvailableCpus();
  auto* session = new OrtSession{options.libraries, facts, asked_threads == 1, open(settings),
                                 TaskQueue(std::max(threads - 1, 1))};
  facts->logger.Log(ORT_LOGGING_LEVEL_INFO, "the session is prepared, on onnxlight's engine");
  return session;
}

OrtSession* CreateSession(const OrtEnv& env, const utils::PathRef& path,
                          const OrtSessionOptions* options) {
  return NewSession(env, options, [&](const SessionSettings& settings) {
    return HostedSession::OfFile(path, settings);
  });
}

OrtSession* CreateSessionFromArray(const OrtEnv& env, const void* data, size_t size,
                                   const OrtSessionOptions* options) {
  const std::string_view bytes(ArrayAt(static_cast<const char*>(data), size).data(), size);
  return NewSession(env, options, [&](const SessionSettings& settings) {
    return HostedSession::OfBytes(bytes, settings);
  });
}

OrtPrepackedWeightsContainer* CreatePrepackedWeightsContainer() {
  return new OrtPrepackedWeightsContainer;
}

OrtSession* CreateSessionWithPrepackedWeightsContainer(
    const OrtEnv& env, const utils::PathRef& path, const OrtSessionOptions* options,
    OrtPrepackedWeightsContainer* /*container*/) {
  return CreateSession(env, path, options);
}

OrtSession* CreateSessionFromArrayWithPrepackedWeightsContainer(
    const OrtEnv& env, const void* data, size_t size, const OrtSessionOptions* options,
    OrtPrepackedWeightsContainer* /*container*/) {
  return CreateSessionFromArray(env, data, size, options);
}

template <class Item>
const Item& PortAt(const std::vector<Item>& ports, size_t index) {
  if (index >= ports.size())
    Refuse(ErrorClass::kFail, {"there is no index ", index, " among ", ports.size()});
  return ports[index];
}

OrtTypeInfo* DeclaredTypeOf(const Port* port) {
  return new OrtTypeInfo(port->type != nullptr ? TypeInfoOf(*port->type) : OrtTypeInfo());
}

size_t SessionGetInputCount(const OrtSession& session) { return session.hosted.inputs().size(); }
size_t SessionGetOutputCount(const OrtSession& session) { return session.hosted.outputs().size(); }

size_t SessionGetOverridableInitializerCount(const OrtSession& session) {
  return session.hosted.overridable_initializers().size();
}

char* SessionGetInputName(const OrtSession& session, size_t index, OrtAllocator& allocator) {
  return AllocateText(allocator, PortAt(session.hosted.inputs(), index)->name);
}

char* SessionGetOutputName(const OrtSession& session, size_t index, OrtAllocator& allocator) {
  return AllocateText(allocator, PortAt(session.hosted.outputs(), index).name);
}

char* SessionGetOverridableInitializerName(const OrtSession& session, size_t index,
                                           OrtAllocator& allocator) {
  return AllocateText(allocator, PortAt(session.hosted.overridable_initializers(), index)->name);
}

OrtTypeInfo* SessionGetInputTypeInfo(const OrtSession& session, size_t index) {
  return DeclaredTypeOf(PortAt(session.hosted.inputs(), index));
}

OrtTypeInfo* SessionGetOutputTypeInfo(const OrtSession& session, size_t index) {
  return new OrtTypeInfo(TypeInfoOf(PortAt(session.hosted.OutputTypes(), index)));
}

OrtTypeInfo* SessionGetOverridableInitializerTypeInfo(const OrtSession& session, size_t index) {
  return DeclaredTypeOf(PortAt(session.hosted.overridable_initializers(), index));
}

void ListCpuMemory(size_t ports, std::span<const OrtMemoryInfo*> memories) {
  if (memories.size() < ports)
    RefuseArgument({"expected room for ", ports, " items, got ", memories.size()});
  std::ranges::fill(memories.first(ports), &kCpuMemory);
}

void SessionGetMemoryInfoForInputs(const OrtSession& session, const OrtMemoryInfo** memories,
                                   size_t count) {
  ListCpuMemory(SessionGetInputCount(session), ArrayAt(memories, count));
}

void SessionGetMemoryInfoForOutputs(const OrtSession& session, const OrtMemoryInfo** memories,
                                    size_t count) {
  ListCpuMemory(SessionGetOutputCount(session), ArrayAt(memories, count));
}

OrtAllocator* CreateAllocator(const OrtSession& session, const OrtMemoryInfo& memory) {
  RequirePlainCpu(memory);
  return LendAllocator(*session.facts->allocator);
}

char* SessionEndProfiling(OrtSession& session, OrtAllocator& allocator) {
  return AllocateText(allocator, session.hosted.EndProfiling());
}

uint64_t SessionGetProfilingStartTimeNs(const OrtSession& session) {
  return session.hosted.profiling_start_ns();
}

}  // namespace

void ServeSessions(OrtApi& api) {
  SERVE(CreateSession);
  SERVE(CreateSessionFromArray);
  SERVE(CreateSessionWithPrepackedWeightsContainer);
  SERVE(CreateSessionFromArrayWithPrepackedWeightsContainer);
  ACCEPT_CHECKED(CreatePrepackedWeightsContainer);
  SERVE_RELEASE(ReleasePrepackedWeightsContainer, OrtPrepackedWeightsContainer);
  SERVE_RELEASE(ReleaseSession, OrtSession);
  SERVE(SessionGetInputCount);
  SERVE(SessionGetOutputCount);
  SERVE(SessionGetOverridableInitializerCount);
  SERVE(SessionGetInputName);
  SERVE(SessionGetOutputName);
  SERVE(SessionGetOverridableInitializerName);
  SERVE(SessionGetInputTypeInfo);
  SERVE(SessionGetOutputTypeInfo);
  SERVE(SessionGetOverridableInitializerTypeInfo);
  SERVE(SessionGetMemoryInfoForInputs);
  SERVE(SessionGetMemoryInfoForOutputs);
  SERVE(CreateAllocator);
  SERVE(SessionEndProfiling);
  SERVE(SessionGetProfilingStartTimeNs);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
