#include "onnxlight/workbench/hosted/hosted_session.h"

#include <condition_variable>

#include "onnxlight/system/denormals.h"
#include "onnxlight/workbench/hosted/config_rules.h"
#include "onnxlight/workbench/hosted/inferred_types.h"
#include "onnxlight/workbench/hosted/load_errors.h"
#include "onnxlight/workbench/hosted/model_source.h"
#include "onnxlight/workbench/hosted/session_state.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

using namespace core::runtime;

HostedSession::Impl::Impl(const SessionSettings& settings, const char* loading_event,
                          const std::string& path, utils::FunctionRef<ModelProto()> load)
    : threads(settings.thread_pool),
      memory_limit(settings.memory_limit),
      flushes_denormals(ConfigValue(settings.config, "session.set_denormal_as_zero") == "1"),
      warn(settings.warn) {
  RefuseUnservedConfig(settings.config);
  const wire::DenormalsFlushed flushed(flushes_denormals);
  if (threads == nullptr) {
    threads = std::make_shared<utils::ThreadPool>(settings.threads > 0 ? settings.threads : -1);
    if (flushes_denormals) FlushDenormalsIn(*threads);
  }
  if (settings.is_profiled) {
    trace = std::make_shared<Trace>();
    profile_path = trace->FileName(settings.profile_prefix);
    profiling_start_ns = trace->start_ns();
  }

  const Trace::Clock::time_point start = Trace::Clock::now();
  ModelProto model = load();
  if (trace) trace->AddSpan(loading_event, start);

  const Trace::Clock::time_point loaded = Trace::Clock::now();
  std::optional<ModelProto> to_save;
  if (!settings.optimized_model_path.empty()) to_save = model;
  const Backends backends = BackendsFor(model, settings);
  session.emplace(std::move(model));
  Prepare(settings, backends, path);
  if (to_save) SaveOptimizedModel(std::move(*to_save), settings);
  if (trace) trace->AddSpan("session_initialization", loaded);

  for (const Port& port : session->inputs()) {
    (port.has_default ? overridable_initializers : inputs).push_back(&port);
  }
  if (warn) {
    for (const std::string& warning : session->Warnings()) warn(warning);
  }
}

HostedSession::Impl::~Impl() {
  try {
    EndProfiling();
  } catch (const std::exception& error) {
    if (warn) warn(error.what());
  }
}

void HostedSession::Impl::Prepare(const SessionSettings& settings, const Backends& backends,
                                  const std::string& path) {
  session->SetBackends(backends);
  std::unique_ptr<Runner> runner = TakeRunner();
  try {
    const Terminator::Watch watch(settings.load_terminator.get(), runner->rt);
    runner->rt.ThrowIfCancelled();
    session->Prepare(runner->rt);
    if (ConfigValue(settings.config, "session.strict_shape_type_inference") == "1") {
      CheckTypesStrictly(session->model());
    }
  } catch (const std::runtime_error& error) {
    Refuse(ClassOfLoadError(error, session->model(), backends),
           {utils::Printable(path), path.empty() ? "" : ": ", error.what()});
  }
  GiveBack(std::move(runner));
}

std::string HostedSession::Impl::EndProfiling() {
  std::unique_lock lock(mutex);
  const std::shared_ptr<Trace> ended = std::move(trace);
  lock.unlock();
  if (ended == nullptr) return "";
  ended->Save(profile_path);
  return profile_path;
}

std::unique_ptr<HostedSession::Runner> HostedSession::Impl::TakeRunner() {
  const std::lock_guard lock(mutex);
  std::unique_ptr<Runner> runner;
  if (idle_runners.empty()) {
    // So that GiveBack cannot fail.
    idle_runners.reserve(static_cast<size_t>(runner_count) + 1);
    runner = std::make_unique<Runner>(*session, runner_count++);
    runner->rt.set_thread_pool(threads);
    runner->rt.set_memory_limit(memory_limit);
  } else {
    runner = std::move(idle_runners.back());
    idle_runners.pop_back();
  }
  runner->session_trace = trace;
  return runner;
}

void HostedSession::Impl::GiveBack(std::unique_ptr<Runner> runner) {
  const std::lock_guard lock(mutex);
  if (runner == nullptr) {
    --runner_count;
    return;
  }
  runner->session_trace = nullptr;
  idle_runners.push_back(std::move(runner));
}

HostedSession HostedSession::OfFile(const utils::PathRef& path, const SessionSettings& settings) {
  const auto load = [&] { return HostedModelOfFile(path.str(), settings); };
  return HostedSession(std::make_unique<Impl>(settings, "model_loading_uri", path.str(), load));
}

HostedSession HostedSession::OfBytes(std::string_view bytes, const SessionSettings& settings) {
  const auto load = [&] { return HostedModelOfBytes(bytes, settings); };
  return HostedSession(std::make_unique<Impl>(settings, "model_loading_array", "", load));
}

HostedSession HostedSession::OfModel(ModelProto model, const SessionSettings& settings) {
  const auto load = [&] { return HostedModelOf(std::move(model), settings); };
  return HostedSession(std::make_unique<Impl>(settings, "model_loading_proto", "", load));
}

HostedSession::HostedSession(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
HostedSession::HostedSession(HostedSession&&) noexcept = default;
HostedSession& HostedSession::operator=(HostedSession&&) noexcept = default;
HostedSession::~HostedSession() = default;

const RuntimeSession& HostedSession::session() const { return *impl_->session; }
const HostedSession::Ports& HostedSession::inputs() const { return impl_->inputs; }
const std::vector<Port>& HostedSession::outputs() const { return session().outputs(); }
std::string HostedSession::EndProfiling() const { return impl_->EndProfiling(); }
uint64_t HostedSession::profiling_start_ns() const { return impl_->profiling_start_ns; }

const HostedSession::Ports& HostedSession::overridable_initializers() const {
  return impl_->overridable_initializers;
}

const std::vector<TypeProto>& HostedSession::OutputTypes() const {
  const std::lock_guard lock(impl_->output_types_mutex);
  if (impl_->output_types.empty()) impl_->output_types = InferOutputTypes(session().model());
  return impl_->output_types;
}

void FlushDenormalsIn(utils::ThreadPool& pool) {
  std::mutex mutex;
  std::condition_variable has_arrived;
  int absent = pool.size();
  // Each task waits for all the others, so that no thread takes two.
  pool.ParallelFor(static_cast<size_t>(pool.size()), [&](size_t /*index*/, int thread) {
    if (thread != 0) wire::FlushDenormals();
    std::unique_lock lock(mutex);
    --absent;
    has_arrived.notify_all();
    if (!has_arrived.wait_for(lock, std::chrono::seconds(10), [&] { return absent == 0; })) {
      wire::Fail({"the threads of the session did not start"});
    }
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
