#include "onnxlight/core/runtime_context.h"

#include <algorithm>

#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/core/plan/output_buffers.h"
#include "onnxlight/core/plan/shared_tasks.h"
#include "onnxlight/ops/domains.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

using State = RuntimeContext::State;

// Less work than this is not worth handing to another thread.
constexpr double kLeastTaskCost = 20000;
constexpr int64_t kTasksPerThread = 4;

const Step& CurrentStep(const State& state) {
  if (state.at.step == nullptr) wire::Fail({"no node is running in this context"});
  return *state.at.step;
}

const Operand* FindOperand(const State& state, int index) {
  const auto& inputs = CurrentStep(state).inputs;
  return static_cast<size_t>(index) < inputs.size() && inputs[index].exists() ? &inputs[index]
                                                                              : nullptr;
}

Value* Slots(const State& state) {
  if (state.at.slots == nullptr) wire::Fail({"a factory has no values but constant inputs"});
  return state.at.slots;
}

Value& OutputPlace(const State& state, int index) {
  const auto& outputs = CurrentStep(state).outputs;
  Value* slots = Slots(state);
  if (static_cast<size_t>(index) < outputs.size() && outputs[index] != kNoSlot) {
    return slots[outputs[index]];
  }
  return state.at.dropped_outputs->emplace_back();
}

// Null unless the caller has a buffer for this output that the kernel may write.
const Tensor* CallersBuffer(const State& state, int index, DataType type, const Shape& shape) {
  if (state.at.buffers == nullptr) return nullptr;
  const Step& step = CurrentStep(state);
  if (!step.is_producer || static_cast<size_t>(index) >= step.outputs.size()) return nullptr;
  const Tensor* buffer = state.at.buffers->Find(*state.at.plan, step, step.outputs[index]);
  // A kernel may count on new strings to be empty.
  if (buffer == nullptr || type == kString) return nullptr;
  return buffer->type() == type && buffer->shape() == shape ? buffer : nullptr;
}

Tensor* OverwritableTensor(const State& state, const Operand& operand) {
  if (!operand.is_last_read) return nullptr;
  Value& input = Slots(state)[operand.slot];
  if (!input.is_tensor() || input.deferred() != nullptr) return nullptr;
  return input.tensor().is_unshared() ? &input.mutable_tensor() : nullptr;
}

// -1 if it is not there.
int IndexOf(const auto& names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  return name.empty() || found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

const Value* FindValue(const RuntimeContext& rt, std::string_view name) {
  const State& state = rt.state();
  if (state.at.step != nullptr && state.at.slots != nullptr) {
    const NodeProto& node = *state.at.step->node;
    if (const int input = IndexOf(node.input(), name); input >= 0) {
      return rt.HasInput(input) ? &rt.InputValue(input) : nullptr;
    }
    if (const int output = IndexOf(node.output(), name); output >= 0) {
      const Value& value = OutputPlace(state, output);
      return value.is_set() ? &value : nullptr;
    }
    for (const auto& [captured, operand] : state.at.step->captures) {
      if (captured != name) continue;
      return operand.constant != nullptr ? &operand.constant->value : &state.at.slots[operand.slot];
    }
  }
  const auto found = state.values.find(name);
  return found != state.values.end() ? &found->second : nullptr;
}

}  // namespace

int State::DefaultOpset(std::string_view domain) const {
  const auto found = opsets.find(DomainName(domain));
  return found != opsets.end() ? found->second : std::max(ops::NewestOpset(domain), 1);
}

const ModelProto* PlannedModel(const RuntimeContext& rt) {
  const Plan* plan = rt.state().at.plan;
  return plan != nullptr ? &plan->model() : nullptr;
}

RuntimeContext::RuntimeContext() : state_(std::make_unique<State>()) {}
RuntimeContext::RuntimeContext(RuntimeContext&&) noexcept = default;
RuntimeContext& RuntimeContext::operator=(RuntimeContext&&) noexcept = default;
RuntimeContext::~RuntimeContext() = default;

void RuntimeContext::Set(std::string_view name, Value value) {
  const State::Position& at = state_->at;
  const bool in_node = at.step != nullptr && at.slots != nullptr;
  if (const int output = in_node ? IndexOf(at.step->node->output(), name) : -1; output >= 0) {
    SetOutput(output, std::move(value));
  } else if (const auto found = state_->values.find(name); found != state_->values.end()) {
    found->second = std::move(value);
  } else {
    state_->values.emplace(name, std::move(value));
  }
}

bool RuntimeContext::Has(std::string_view name) const { return FindValue(*this, name) != nullptr; }

const Value& RuntimeContext::Get(std::string_view name) const {
  const Value* value = FindValue(*this, name);
  if (value == nullptr)
    wire::Fail(wire::kBadInput, {"the context has no value ", utils::Quoted(name)});
  return *value;
}

void RuntimeContext::Erase(std::string_view name) { state_->values.erase(std::string(name)); }
void RuntimeContext::Clear() { state_->values.clear(); }

void RuntimeContext::RegisterCustomKernel(const std::string& domain, const std::string& op_type,
                                          CustomKernelFn fn) {
  state_->custom_kernels[KernelKey(domain, op_type)] = std::move(fn);
}

void RuntimeContext::SetOpset(std::string_view domain, int version) {
  state_->opsets[std::string(DomainName(domain))] = version;
}

void RuntimeContext::set_device(symbolic::Device device) { state_->device = device; }
symbolic::Device RuntimeContext::device() const { return state_->device; }

void RuntimeContext::set_num_threads(int count) {
  set_thread_pool(std::make_shared<utils::ThreadPool>(count));
}

void RuntimeContext::set_thread_pool(std::shared_ptr<utils::ThreadPool> pool) {
  state_->threads = pool && pool->size() > 1 ? std::move(pool) : nullptr;
}

int RuntimeContext::num_threads() const { return state_->threads ? state_->threads->size() : 1; }
void RuntimeContext::set_memory_limit(size_t bytes) { state_->memory->set_limit(bytes); }
size_t RuntimeContext::memory_limit() const { return state_->memory->limit(); }
size_t RuntimeContext::peak_memory() const { return state_->memory->peak(); }
void RuntimeContext::set_profiler(NodeProfiler profiler) { state_->profiler = std::move(profiler); }
void RuntimeContext::Cancel() noexcept { state_->is_cancelled = true; }
void RuntimeContext::Resume() noexcept { state_->is_cancelled = false; }
void RuntimeContext::set_poll(std::function<void()> poll) { state_->poll = std::move(poll); }

void RuntimeContext::ThrowIfCancelled() const {
  if (state_->poll) state_->poll();
  if (state_->is_cancelled.load(std::memory_order_relaxed)) {
    throw RunCancelled("the run was cancelled");
  }
}

int RuntimeContext::opset() const {
  const Step* step = state_->at.step;
  if (step == nullptr) return state_->DefaultOpset("");
  if (step->opset <= 0) {
    wire::Fail(wire::kBadModel, {"the model imports no version of ",
                                 utils::Quoted(DomainName(step->node->domain()))});
  }
  return step->opset;
}

const Tensor* RuntimeContext::ConstantInput(int index) {
  const Operand* operand = state_->at.step != nullptr ? FindOperand(*state_, index) : nullptr;
  if (operand == nullptr || operand->constant == nullptr) return nullptr;
  return &operand->constant->value.tensor();
}

void RuntimeContext::ReleaseConstantInput(int index) {
  if (state_->at.released_inputs != nullptr && ConstantInput(index) != nullptr) {
    state_->at.released_inputs->push_back(index);
  }
}

int RuntimeContext::input_count() const {
  return static_cast<int>(CurrentStep(*state_).inputs.size());
}

int RuntimeContext::output_count() const {
  return static_cast<int>(CurrentStep(*state_).outputs.size());
}

bool RuntimeContext::HasInput(int index) const { return FindOperand(*state_, index) != nullptr; }

bool RuntimeContext::HasOutput(int index) const {
  const auto& outputs = CurrentStep(*state_).outputs;
  return static_cast<size_t>(index) < outputs.size() && outputs[index] != kNoSlot;
}

const Value& RuntimeContext::InputValue(int index) const {
  const Operand* operand = FindOperand(*state_, index);
  if (operand == nullptr) wire::Fail(wire::kBadModel, {"input ", index, " is required"});
  return operand->constant != nullptr ? operand->constant->value : Slots(*state_)[operand->slot];
}

const Tensor& RuntimeContext::Input(int index) const { return InputValue(index).tensor(); }

const Tensor* RuntimeContext::OptionalInput(int index) const {
  return HasInput(index) ? &Input(index) : nullptr;
}

Value RuntimeContext::TakeInput(int index) {
  const Value& value = InputValue(index);
  if (!FindOperand(*state_, index)->is_last_read) return value;
  return std::move(const_cast<Value&>(value));
}

Tensor* RuntimeContext::InputToOverwrite(int index) {
  const Operand* operand = FindOperand(*state_, index);
  return operand != nullptr ? OverwritableTensor(*state_, *operand) : nullptr;
}

void RuntimeContext::SetOutput(int index, Value value) {
  if (HasOutput(index)) OutputPlace(*state_, index) = std::move(value);
}

Tensor& RuntimeContext::Output(int index, DataType type, Shape shape) {
  Value& place = OutputPlace(*state_, index);
  const Tensor* buffer = CallersBuffer(*state_, index, type, shape);
  place = buffer != nullptr ? *buffer : Allocate(type, std::move(shape));
  return place.mutable_tensor();
}

Tensor& RuntimeContext::OutputInPlace(int index, DataType type, const Shape& shape) {
  if (CallersBuffer(*state_, index, type, shape) != nullptr) return Output(index, type, shape);
  for (const Operand& operand : CurrentStep(*state_).inputs) {
    const Tensor* input = OverwritableTensor(*state_, operand);
    if (input == nullptr || input->type() != type) continue;
    const bool has_shape = input->shape() == shape;
    if (!has_shape && input->size() != shape.ElementCount()) continue;
    Value& place = OutputPlace(*state_, index);
    place = has_shape ? *input : input->Reshaped(shape);
    return place.mutable_tensor();
  }
  return Output(index, type, shape);
}

Tensor RuntimeContext::Allocate(DataType type, Shape shape) {
  const Plan* plan = state_->at.plan;
  return MemoryPool::Allocate(state_->memory.get(), type, std::move(shape),
                              plan != nullptr ? plan->packed.get() : nullptr);
}

Tensor RuntimeContext::Zeros(DataType type, Shape shape) {
  Tensor tensor = Allocate(type, std::move(shape));
  tensor.Zero();
  return tensor;
}

void RuntimeContext::ParallelFor(int64_t count, double cost,
                                 utils::FunctionRef<void(int64_t, int64_t)> work) {
  if (count <= 0) return;
  const double worthwhile = static_cast<double>(count) * cost / kLeastTaskCost;
  if (!(worthwhile >= 2)) return work(0, count);
  // One thread splits long work too, so that it hears of a cancellation.
  const double most =
      std::max(state_->threads ? static_cast<double>(num_threads() * kTasksPerThread) : 1.0,
               worthwhile / 16384);
  const auto tasks = static_cast<int64_t>(std::min({worthwhile, most, static_cast<double>(count)}));
  const auto start = [&](int64_t task) {
    return count / tasks * task + std::min(task, count % tasks);
  };
  ParallelTasks(tasks, [&](int64_t task, int /*thread*/) { work(start(task), start(task + 1)); });
}

void RuntimeContext::ParallelTasks(int64_t count, utils::FunctionRef<void(int64_t, int)> task) {
  const auto checked_task = [&](size_t index, int thread) {
    ThrowIfCancelled();
    task(static_cast<int64_t>(index), thread);
  };
  if (state_->threads && count > 1) {
    RunSharedTasks(*state_->threads, static_cast<size_t>(count), checked_task);
  } else {
    for (int64_t index = 0; index < count; ++index) checked_task(static_cast<size_t>(index), 0);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
