#include "onnxlight/core/packed_weights.h"

#include <algorithm>
#include <cstdlib>

#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/core/report.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/wire/memory.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

std::vector<const Constant*> ConstantsOf(const Packing& packing, RuntimeContext& rt) {
  std::vector<const Constant*> constants;
  for (const int input : packing.inputs) {
    if (!rt.HasInput(input)) continue;
    if (rt.ConstantInput(input) == nullptr) wire::Fail({"input ", input, " is not constant"});
    constants.push_back(rt.state().at.step->inputs[input].constant);
  }
  return constants;
}

bool IsLargeCopy(const Constant* constant) {
  return !constant->is_in_model && constant->value.tensor().byte_size() >= kSmallWeightBytes;
}

}  // namespace

PackedWeights::PackedWeights(RuntimeContext& rt, const Packing& packing,
                             utils::FunctionRef<std::shared_ptr<const void>()> pack) {
  RuntimeContext::State& state = rt.state();
  if (state.at.step == nullptr || (!packing.inputs.empty() && state.at.slots != nullptr)) {
    wire::Fail({"only a factory may pack constant inputs"});
  }
  const Plan& plan = *state.at.plan;
  const std::vector<const Constant*> constants = ConstantsOf(packing, rt);
  std::weak_ptr<Entry> unshared;
  std::weak_ptr<Entry>& known =
      constants.empty() ? unshared : plan.packed_forms[{constants, packing.form}];
  entry_ = known.lock();
  if (entry_ == nullptr) {
    // Weights that the model does not hold, such as folded ones, are freed once they are packed.
    // To keep them instead would save nothing.
    const bool frees_source =
        packing.replaces_inputs && std::ranges::any_of(constants, IsLargeCopy);
    const bool costs_nothing =
        frees_source && IsLargeCopy(constants[0]) && constants[0]->readers == 1;
    const size_t room = costs_nothing ? SIZE_MAX : state.memory->room();
    auto entry = std::make_shared<Entry>();
    entry->store = plan.packed;
    if (!plan.packed->Reserve(packing.bytes, room)) {
      AddNote(rt, "the memory limit leaves no room to pack all weights");
      return;
    }
    entry->counted_bytes = packing.bytes;
    entry->weights = pack();
    entry->is_permanent = frees_source || packing.bytes < kSmallWeightBytes;
    if (!entry->is_permanent) plan.packed->Offer(*entry);
    for (const Constant* constant : constants) constant->value.tensor().ReleasePages();
    known = entry_ = std::move(entry);
  }
  if (entry_->is_permanent) permanent_ = entry_->weights.get();
}

std::shared_ptr<const void> PackedWeights::Find() const {
  if (permanent_ != nullptr || entry_ == nullptr) return {std::shared_ptr<void>(), permanent_};
  const std::lock_guard lock(entry_->mutex);
  return entry_->weights;
}

std::shared_ptr<void> AllocatePacked(RuntimeContext& rt, size_t bytes) {
  constexpr size_t kCacheLine = 64;
  // A slab takes memory in whole huge pages, and gives it back only as a whole. So it is not for a
  // small model, nor under a tight limit.
  constexpr size_t kLeastModelBytes = 2 * wire::kHugePage;
  constexpr size_t kLeastLimit = 16 * PackedStore::kSlabBytes;
  const RuntimeContext::State& state = rt.state();
  const Plan* plan = state.at.slots == nullptr ? state.at.plan : nullptr;
  if (plan != nullptr && bytes >= kSmallWeightBytes && bytes <= PackedStore::kSlabBytes / 2 &&
      plan->constant_bytes >= kLeastModelBytes && state.memory->limit() >= kLeastLimit) {
    return plan->packed->AllocateFromSlab(bytes);
  }
  return {wire::AllocateBuffer(bytes, kCacheLine), wire::FreeBuffer()};
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
