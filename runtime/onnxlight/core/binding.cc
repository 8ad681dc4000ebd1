#include "onnxlight/core/binding.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "onnxlight/core/plan/executor.h"
#include "onnxlight/core/plan/output_buffers.h"
#include "onnxlight/core/plan/session_state.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

struct Binding::Impl {
  struct Input {
    std::optional<size_t> carried_from;
    bool is_lost = false;
  };

  explicit Impl(RuntimeSession::Impl& source)
      : session(source),
        inputs(session.inputs.size()),
        input_values(inputs.size()),
        wants_output(session.outputs.size(), true),
        buffers(session.outputs.list()) {}

  void UpdateWantedOutputs() {
    selection_plan = nullptr;
    wants_output.assign(wants_output.size(), !selects);
    for (const size_t output : selected) wants_output[output] = true;
    for (const Input& input : inputs) {
      if (input.carried_from) wants_output[*input.carried_from] = true;
    }
  }

  const Selection* SelectionFor(const Plan& plan) {
    if (!selects) return nullptr;
    if (selection_plan != &plan) selection = Select(plan, wants_output);
    selection_plan = &plan;
    return &selection;
  }

  void RefuseLostInputs() const {
    for (size_t index = 0; index < inputs.size(); ++index) {
      if (!inputs[index].is_lost) continue;
      wire::Fail(wire::kBadInput,
                 {"the carried input ", utils::Quoted(session.inputs.list()[index].name),
                  " was lost in a run that failed; set it again"});
    }
  }

  // A carried input is moved, so that the run is its only holder.
  void StartValues() {
    for (size_t index = 0; index < inputs.size(); ++index) {
      if (inputs[index].carried_from) {
        inputs[index].is_lost = true;
        values.push_back(std::move(input_values[index]));
      } else {
        values.push_back(input_values[index]);
      }
    }
  }

  void DropUnwantedOutputs() {
    for (size_t output = 0; selects && output < values.size(); ++output) {
      if (!wants_output[output]) values[output].Reset();
    }
  }

  void CarryOutputs() {
    for (size_t index = 0; index < inputs.size(); ++index) {
      if (!inputs[index].carried_from) continue;
      input_values[index] = values[*inputs[index].carried_from];
      inputs[index].is_lost = false;
    }
  }

  void Run(RuntimeContext& rt) {
    const Plan& plan = session.preparation.PlanFor(rt);
    RunChoices choices{.selection = SelectionFor(plan)};
    RefuseLostInputs();
    CheckInputs(session.inputs, input_values, plan, choices.selection, rt.device());
    if (buffers.Choose(wants_output)) choices.buffers = &buffers;
    rt.ThrowIfCancelled();

    StartValues();
    AddDefaultInputs(session.inputs, values, plan);
    buffers.Lend(values);
    RunPlan(plan, rt, values, choices);
    DropUnwantedOutputs();
    buffers.Deliver(rt, values);
    CarryOutputs();
  }

  RuntimeSession::Impl& session;
  std::vector<Input> inputs;
  std::vector<Value> input_values;
  std::vector<Value> values;  // Between runs: the outputs, or none.

  bool selects = false;
  std::vector<size_t> selected;
  std::vector<bool> wants_output;
  Selection selection;
  const Plan* selection_plan = nullptr;

  OutputBuffers buffers;
};

Binding::Binding(const RuntimeSession& session) : impl_(std::make_unique<Impl>(*session.impl_)) {}
Binding::Binding(Binding&&) noexcept = default;
Binding& Binding::operator=(Binding&&) noexcept = default;
Binding::~Binding() = default;

size_t Binding::InputIndex(std::string_view name) const {
  return impl_->session.inputs.IndexOf(name);
}

size_t Binding::OutputIndex(std::string_view name) const {
  return impl_->session.outputs.IndexOf(name);
}

void Binding::SetInput(size_t input, Value value) {
  impl_->inputs[impl_->session.inputs.Checked(input)].is_lost = false;
  impl_->input_values[input] = std::move(value);
}

const Value& Binding::input(size_t index) const {
  return impl_->input_values[impl_->session.inputs.Checked(index)];
}

void Binding::SelectOutputs(std::span<const size_t> outputs) {
  if (impl_->selects && std::ranges::equal(outputs, impl_->selected)) return;
  for (const size_t output : outputs) impl_->session.outputs.Checked(output);
  impl_->selected.assign(outputs.begin(), outputs.end());
  impl_->selects = true;
  impl_->UpdateWantedOutputs();
}

void Binding::SelectAllOutputs() {
  if (!impl_->selects) return;
  impl_->selected.clear();
  impl_->selects = false;
  impl_->UpdateWantedOutputs();
}

void Binding::SetOutputBuffer(size_t output, Tensor buffer) {
  impl_->buffers.Set(impl_->session.outputs.Checked(output), std::move(buffer));
}

void Binding::Carry(size_t output, size_t input) {
  impl_->inputs[impl_->session.inputs.Checked(input)].carried_from =
      impl_->session.outputs.Checked(output);
  impl_->UpdateWantedOutputs();
}

void Binding::Run(RuntimeContext& rt) {
  impl_->values.clear();
  try {
    impl_->Run(rt);
  } catch (...) {
    impl_->values.clear();
    throw;
  }
}

const Value& Binding::output(size_t index) const {
  static const Value unset;
  return impl_->session.outputs.Checked(index) < impl_->values.size() ? impl_->values[index]
                                                                      : unset;
}

Value Binding::TakeOutput(size_t index) {
  if (impl_->session.outputs.Checked(index) >= impl_->values.size()) return {};
  return std::move(impl_->values[index]);
}

void Binding::ClearValues() {
  for (Impl::Input& input : impl_->inputs) input.is_lost = false;
  for (Value& value : impl_->input_values) value.Reset();
  impl_->values.clear();
  impl_->buffers.Clear();
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
