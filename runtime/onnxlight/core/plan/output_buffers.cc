#include "onnxlight/core/plan/output_buffers.h"

#include <algorithm>
#include <cstdint>

#include "onnxlight/core/deferred_tensor.h"
#include "onnxlight/core/element_copy.h"
#include "onnxlight/core/memory_pool.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

struct Addresses {
  explicit Addresses(const Tensor& tensor)
      : begin(reinterpret_cast<uintptr_t>(tensor.address())), end(begin + tensor.byte_size()) {}

  bool Overlap(const Addresses& other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }

  uintptr_t begin;
  uintptr_t end;
};

// Null for other kinds, and for a backend's own form, which no caller can point into.
const Tensor* VisibleTensor(const Value& value) {
  const DeferredTensor* deferred = value.deferred();
  if (!value.is_tensor() || (deferred != nullptr && !deferred->is_compacted())) return nullptr;
  return &value.tensor();
}

bool Touches(const Value& value, const Addresses& memory) {
  if (const Tensor* tensor = VisibleTensor(value)) return memory.Overlap(Addresses(*tensor));
  if (value.is_map()) {
    return memory.Overlap(Addresses(value.map().keys)) ||
           memory.Overlap(Addresses(value.map().values));
  }
  return value.is_sequence() && std::ranges::any_of(value.sequence().items, [&](const Value& item) {
           return Touches(item, memory);
         });
}

bool LiesExactlyIn(const Value& value, const Tensor& buffer) {
  const Tensor* tensor = VisibleTensor(value);
  return tensor != nullptr && tensor->address() == buffer.address() &&
         tensor->type() == buffer.type() && tensor->size() == buffer.size();
}

Tensor CopyOf(RuntimeContext& rt, const Tensor& tensor) {
  Tensor copy = rt.Allocate(tensor.type(), tensor.shape());
  CopyElements(tensor, 0, copy, 0, tensor.size());
  return copy;
}

void MoveOutOf(RuntimeContext& rt, const Addresses& memory, Value& value) {
  if (!Touches(value, memory)) return;
  if (value.is_tensor()) {
    value = CopyOf(rt, value.tensor());
  } else if (value.is_map()) {
    value = Map{CopyOf(rt, value.map().keys), CopyOf(rt, value.map().values)};
  } else {
    for (Value& item : value.mutable_sequence().items) MoveOutOf(rt, memory, item);
  }
}

}  // namespace

void OutputBuffers::Set(size_t output, Tensor buffer) {
  const bool is_given = buffer.type() != kUndefined;
  if (is_given && !buffer.is_writable()) {
    wire::Fail(wire::kBadInput, {"output ", utils::Quoted(outputs_[output].name), ": its buffer, ",
                                 buffer.Describe(), ", is not writable host memory"});
  }
  if (buffers_[output].type() != kUndefined) --buffer_count_;
  if (is_given) ++buffer_count_;
  buffers_[output] = std::move(buffer);
}

void OutputBuffers::Clear() {
  if (buffer_count_ == 0) return;
  std::ranges::fill(buffers_, Tensor());
  buffer_count_ = 0;
}

bool OutputBuffers::Choose(const std::vector<bool>& wants_output) {
  chosen_.clear();
  if (buffer_count_ == 0) return false;
  for (size_t output = 0; output < buffers_.size(); ++output) {
    if (!wants_output[output] || buffers_[output].type() == kUndefined) continue;
    const Addresses memory(buffers_[output]);
    for (const Destination& other : chosen_) {
      if (!memory.Overlap(Addresses(buffers_[other.output]))) continue;
      wire::Fail(wire::kBadInput,
                 {"the buffers of outputs ", utils::Quoted(outputs_[other.output].name), " and ",
                  utils::Quoted(outputs_[output].name), " share memory"});
    }
    chosen_.push_back({output, true});
  }
  return !chosen_.empty();
}

void OutputBuffers::Lend(std::span<Value> inputs) {
  for (Destination& destination : chosen_) {
    const Tensor& buffer = buffers_[destination.output];
    const Addresses memory(buffer);
    const auto touches = [&](const Value& input) { return Touches(input, memory); };
    const auto first = std::ranges::find_if(inputs, touches);
    if (first == inputs.end()) continue;
    destination.is_direct = false;
    if (LiesExactlyIn(*first, buffer) && std::none_of(first + 1, inputs.end(), touches)) {
      *first = MemoryPool::AsUnshared(buffer.Reshaped(first->shape()));
    }
  }
}

const Tensor* OutputBuffers::Find(const Plan& plan, const Step& step, Slot slot) const {
  for (const auto& [output, is_direct] : chosen_) {
    if (is_direct && plan.producers[output] == &step && plan.main.outputs[output].slot == slot) {
      return &buffers_[output];
    }
  }
  return nullptr;
}

void OutputBuffers::Deliver(RuntimeContext& rt, std::span<Value> results) const {
  for (const Destination& destination : chosen_) {
    const Tensor& buffer = buffers_[destination.output];
    const Value& result = results[destination.output];
    if (!result.is_tensor() || result.element_type() != buffer.type() ||
        result.shape() != buffer.shape()) {
      wire::Fail(wire::kBadInput,
                 {"output ", utils::Quoted(outputs_[destination.output].name), " is ",
                  result.Describe(), ", and its buffer is ", buffer.Describe()});
    }
    // A result may be a view of an input or of another output, which is written now or later.
    const Addresses memory(buffer);
    for (Value& other : results) {
      if (&other != &result || !LiesExactlyIn(other, buffer)) MoveOutOf(rt, memory, other);
    }
  }
  for (const Destination& destination : chosen_) {
    Tensor buffer = buffers_[destination.output];
    Value& result = results[destination.output];
    if (!LiesExactlyIn(result, buffer)) CopyElements(result.tensor(), 0, buffer, 0, buffer.size());
    result = std::move(buffer);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
