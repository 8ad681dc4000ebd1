// What a hosted session and its runs share.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "onnxlight/core/binding.h"
#include "onnxlight/system/thread_pool.h"
#include "onnxlight/workbench/hosted/hosted_session.h"
#include "onnxlight/workbench/trace.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// All that one run at a time needs. Runners are kept, so that a warm run allocates little.
struct HostedSession::Runner {
  struct Request {
    size_t output;
    bool is_repeated;
    core::runtime::Tensor buffer;  // Of no type if there is none.
  };

  Runner(const core::runtime::RuntimeSession& session, int runner_number)
      : binding(session), number(runner_number) {}

  void RunTraced(Trace& trace);
  void CollectResults();

  core::runtime::RuntimeContext rt;
  core::runtime::Binding binding;
  int number;
  std::vector<Request> requests;
  std::vector<size_t> selected;  // The outputs of the requests, each once.
  std::vector<core::runtime::Value> results;
  std::shared_ptr<Trace> session_trace;
};

struct HostedSession::Impl {
  Impl(const SessionSettings& settings, const char* loading_event, const std::string& path,
       utils::FunctionRef<ModelProto()> load);
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl();

  void Prepare(const SessionSettings& settings, const core::runtime::Backends& backends,
               const std::string& path);
  std::string EndProfiling();
  std::unique_ptr<Runner> TakeRunner();
  // Takes null for a runner that was dropped.
  void GiveBack(std::unique_ptr<Runner> runner);

  std::optional<core::runtime::RuntimeSession> session;
  Ports inputs;
  Ports overridable_initializers;
  std::shared_ptr<utils::ThreadPool> threads;
  size_t memory_limit;
  bool flushes_denormals;
  std::function<void(const std::string&)> warn;
  std::string profile_path;
  uint64_t profiling_start_ns = 0;

  std::mutex output_types_mutex;
  std::vector<TypeProto> output_types;

  std::mutex mutex;  // For the rest.
  std::shared_ptr<Trace> trace;
  std::vector<std::unique_ptr<Runner>> idle_runners;
  int runner_count = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
