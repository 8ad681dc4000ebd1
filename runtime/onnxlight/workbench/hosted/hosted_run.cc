#include <algorithm>

#include "onnxlight/system/denormals.h"
#include "onnxlight/workbench/hosted/hosted_session.h"
#include "onnxlight/workbench/hosted/owned_values.h"
#include "onnxlight/workbench/hosted/session_state.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

using namespace core::runtime;

HostedRun::HostedRun(const HostedSession& session, const RunSettings* settings)
    : session_(*session.impl_), settings_(settings), runner_(session_.TakeRunner()) {}

HostedRun::~HostedRun() {
  runner_->binding.ClearValues();
  runner_->requests.clear();
  runner_->selected.clear();
  runner_->results.clear();
  // The spare buffers end with their context.
  if (settings_ != nullptr &&
      !ConfigValue(settings_->config, "memory.enable_memory_arena_shrinkage").empty()) {
    runner_ = nullptr;
  }
  session_.GiveBack(std::move(runner_));
}

void HostedRun::SetInput(std::string_view name, Value value) {
  runner_->binding.SetInput(name, std::move(value));
}

void HostedRun::AddOutput(std::string_view name, const Tensor* buffer) {
  const size_t output = session_.session->OutputIndex(name);
  std::vector<size_t>& selected = runner_->selected;
  const bool is_repeated = std::ranges::find(selected, output) != selected.end();
  runner_->requests.push_back({output, is_repeated, buffer != nullptr ? *buffer : Tensor()});
  if (is_repeated) return;
  selected.push_back(output);
  if (buffer != nullptr) runner_->binding.SetOutputBuffer(output, *buffer);
}

void HostedRun::AddAllOutputs() {
  for (const Port& port : session_.session->outputs()) AddOutput(port.name);
}

RuntimeContext& HostedRun::context() { return runner_->rt; }

void HostedRun::Run() {
  HostedSession::Runner& runner = *runner_;
  if (runner.requests.empty()) Refuse(ErrorClass::kInvalidArgument, {"no output was asked for"});
  runner.binding.SelectOutputs(runner.selected);
  const Terminator::Watch watch(settings_ != nullptr ? &settings_->terminator : nullptr, runner.rt);
  const wire::DenormalsFlushed flushed(session_.flushes_denormals);
  if (settings_ != nullptr && settings_->is_profiled) {
    Trace trace;
    runner.RunTraced(trace);
    trace.Save(trace.FileName(settings_->profile_prefix));
  } else if (runner.session_trace != nullptr) {
    runner.RunTraced(*runner.session_trace);
  } else {
    runner.binding.Run(runner.rt);
  }
  runner.CollectResults();
}

Value HostedRun::TakeOutput(size_t place) { return std::move(runner_->results.at(place)); }

void HostedSession::Runner::RunTraced(Trace& trace) {
  const Trace::Clock::time_point start = Trace::Clock::now();
  rt.set_profiler([&](const NodeProto& node, int64_t nanoseconds) {
    trace.AddNode(node, nanoseconds, number);
  });
  try {
    binding.Run(rt);
  } catch (...) {
    rt.set_profiler(nullptr);  // It refers to this frame.
    throw;
  }
  rt.set_profiler(nullptr);
  trace.AddSpan("model_run", start, number);
}

void HostedSession::Runner::CollectResults() {
  results.resize(requests.size());
  // From the back, so that the first request of an output takes it after the others have copied it.
  for (size_t place = requests.size(); place-- > 0;) {
    Request& request = requests[place];
    Value& result = results[place];
    result =
        request.is_repeated ? binding.output(request.output) : binding.TakeOutput(request.output);
    if (request.buffer.type() == kUndefined) {
      MakeOwned(result);
    } else if (request.is_repeated) {
      if (result.element_type() != request.buffer.type() ||
          result.shape() != request.buffer.shape()) {
        Refuse(ErrorClass::kInvalidArgument, {"the buffer ", request.buffer.Describe(),
                                              " does not fit the output ", result.Describe()});
      }
      CopyElements(result.tensor(), request.buffer);
      result = request.buffer;
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
