#include <algorithm>
#include <map>
#include <optional>

#include "onnxlight/c_api/allocator.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/c_api/session.h"

struct OrtIoBinding {
  struct Output {
    std::string name;
    std::optional<OrtValue> value;  // The caller's buffer, or else the result of the last run.
    bool is_buffer = false;
  };

  const OrtSession& session;
  std::map<std::string, OrtValue, std::less<>> inputs;
  mutable std::vector<Output> outputs;  // A run takes a const binding.
};

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

OrtIoBinding* CreateIoBinding(OrtSession& session) { return new OrtIoBinding{session, {}, {}}; }

void BindInput(OrtIoBinding& binding, std::string_view name, const OrtValue& value) {
  if (!binding.session.hosted.session().FindInput(name)) {
    Refuse(ErrorClass::kFail, {"the model has no input ", utils::Quoted(name)});
  }
  binding.inputs.insert_or_assign(std::string(name), value);
}

// An output that is bound again keeps its place.
void Bind(OrtIoBinding& binding, OrtIoBinding::Output output) {
  const auto bound = std::ranges::find(binding.outputs, output.name, &OrtIoBinding::Output::name);
  if (bound == binding.outputs.end()) return binding.outputs.push_back(std::move(output));
  *bound = std::move(output);
}

void BindOutput(OrtIoBinding& binding, std::string_view name, const OrtValue& value) {
  Bind(binding, {std::string(name), value, value.value().is_tensor()});
}

void BindOutputToDevice(OrtIoBinding& binding, std::string_view name, const OrtMemoryInfo& memory) {
  if (!memory.is_on_host()) RequirePlainCpu(memory);
  Bind(binding, {std::string(name), std::nullopt, false});
}

void ClearBoundInputs(OrtIoBinding& binding) { binding.inputs.clear(); }
void ClearBoundOutputs(OrtIoBinding& binding) { binding.outputs.clear(); }

void RunWithBinding(OrtSession& session, const OrtRunOptions* options,
                    const OrtIoBinding& binding) {
  ApiRun run(session, options);
  for (const auto& [name, value] : binding.inputs) run.SetInput(name, value);
  for (OrtIoBinding::Output& output : binding.outputs) {
    if (!output.is_buffer) output.value.reset();
    run.AddOutput(output.name, output.is_buffer ? &*output.value : nullptr);
  }
  run.Run();
  for (size_t place = 0; place < binding.outputs.size(); ++place) {
    if (!binding.outputs[place].is_buffer) binding.outputs[place].value = run.TakeOutput(place);
  }
}

void GetBoundOutputNames(const OrtIoBinding& binding, OrtAllocator& allocator, char*& text,
                         size_t*& lengths, size_t& count) {
  Allocated<size_t> own_lengths = AllocateArray<size_t>(allocator, binding.outputs.size());
  std::string joined;
  for (size_t place = 0; place < binding.outputs.size(); ++place) {
    joined += binding.outputs[place].name;
    own_lengths[place] = binding.outputs[place].name.size();
  }
  text = binding.outputs.empty() ? nullptr : AllocateText(allocator, joined);
  lengths = own_lengths.release();
  count = binding.outputs.size();
}

void GetBoundOutputValues(const OrtIoBinding& binding, OrtAllocator& allocator, OrtValue**& values,
                          size_t& count) {
  Allocated<OrtValue*> array = AllocateArray<OrtValue*>(allocator, binding.outputs.size());
  std::vector<std::unique_ptr<OrtValue>> copies;
  copies.reserve(binding.outputs.size());
  for (const OrtIoBinding::Output& output : binding.outputs) {
    copies.push_back(
        std::make_unique<OrtValue>(output.value.value_or(OrtValue(OrtValue::Value::None()))));
  }
  for (size_t place = 0; place < copies.size(); ++place) array[place] = copies[place].release();
  values = array.release();
  count = copies.size();
}

}  // namespace

void ServeIoBindings(OrtApi& api) {
  SERVE(CreateIoBinding);
  SERVE_RELEASE(ReleaseIoBinding, OrtIoBinding);
  SERVE(BindInput);
  SERVE(BindOutput);
  SERVE(BindOutputToDevice);
  SERVE(ClearBoundInputs);
  SERVE(ClearBoundOutputs);
  SERVE(RunWithBinding);
  SERVE(GetBoundOutputNames);
  SERVE(GetBoundOutputValues);
  // The CPU has nothing to wait for.
  ACCEPT(SynchronizeBoundInputs);
  ACCEPT(SynchronizeBoundOutputs);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
