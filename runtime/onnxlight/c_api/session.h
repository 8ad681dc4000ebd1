#pragma once

#include <memory>
#include <vector>

#include "onnxlight/c_api/logger.h"
#include "onnxlight/c_api/options.h"
#include "onnxlight/c_api/task_queue.h"
#include "onnxlight/c_api/value.h"
#include "onnxlight/workbench/hosted/hosted_session.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {

// What a session shares with the kernels of its custom operators.
struct SessionFacts {
  OrtLogger logger;
  OrtAllocator* allocator;  // The default one, or the one that the environment was given.
  workbench::ConfigEntries config;
};

}  // namespace ONNX_LIGHT_NAMESPACE::c_api

// The members end from the last to the first: runs, then kernels, then the libraries of their code.
struct OrtSession {
  std::vector<std::shared_ptr<void>> libraries;
  std::shared_ptr<const ONNX_LIGHT_NAMESPACE::c_api::SessionFacts> facts;
  bool has_one_thread;
  ONNX_LIGHT_NAMESPACE::workbench::HostedSession hosted;
  ONNX_LIGHT_NAMESPACE::c_api::TaskQueue background_runs;
};

namespace ONNX_LIGHT_NAMESPACE::c_api {

// One run by the API, whose failure is logged with the run's tag.
class ApiRun {
 public:
  ApiRun(const OrtSession& session, const OrtRunOptions* options);

  void SetInput(std::string_view name, const OrtValue& value) {
    run_.SetInput(name, value.value());
  }
  // A tensor that is given gets the output.
  void AddOutput(std::string_view name, const OrtValue* given);
  void Run();
  // For an output that was given no tensor.
  OrtValue TakeOutput(size_t place);

 private:
  const OrtSession& session_;
  const OrtRunOptions* options_;
  workbench::HostedRun run_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
