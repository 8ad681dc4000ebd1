// A graph made ready to run: names are slots, functions are inlined, and subgraphs share the slots
// of the graph around them. Nothing in this folder is public.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxlight/core/backend.h"
#include "onnxlight/core/kernel.h"
#include "onnxlight/core/plan/journal.h"
#include "onnxlight/core/plan/packed_store.h"
#include "onnxlight/core/value.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

using Slot = int32_t;
inline constexpr Slot kNoSlot = -1;
inline constexpr int32_t kControlFlow = -1;
// Less than this is not worth a lock in each run, or a place on a huge page.
inline constexpr size_t kSmallWeightBytes = size_t{64} << 10;

// An initializer, or all that share one payload. It is loaded for its first reader, and dropped if
// all of them release it.
struct Constant {
  Value value = {};
  const TensorProto* dense = nullptr;
  const SparseTensorProto* sparse = nullptr;
  bool may_empty_message = false;  // The plan owns it, and it has no other use.
  bool is_in_model = false;        // It is large, and the session's model holds its elements.
  int64_t readers = 0;
};

// Neither a constant nor a slot: a skipped input.
struct Operand {
  bool exists() const { return constant != nullptr || slot != kNoSlot; }

  Constant* constant = nullptr;
  Slot slot = kNoSlot;
  bool is_last_read = false;
};

// The call of a function, kept for messages.
struct Call {
  const NodeProto* node;
  const Call* caller;
};

struct Block;

struct Step {
  std::unique_ptr<KernelBase> kernel;
  absl::InlinedVector<Operand, 2> inputs;
  absl::InlinedVector<Slot, 2> outputs;  // kNoSlot for a skipped one.
  absl::InlinedVector<Slot, 2> dead;     // What no later step reads.
  int32_t op = kControlFlow;             // Or an index into Plan::ops.
  int32_t opset = 0;                     // 0 if the model imports none.
  bool is_producer = false;              // It is among Plan::producers.
  const NodeProto* node = nullptr;
  const Call* call = nullptr;
  const Backend* backend = nullptr;  // Whose kernel it has.
  mutable RunCounter fallbacks;
  std::vector<std::unique_ptr<Block>> blocks;
  // What the subgraphs of a kernel that runs them itself read from the graph around it.
  std::vector<std::pair<std::string_view, Operand>> captures;
};

// A graph or subgraph.
struct Block {
  const GraphProto* graph = nullptr;
  std::vector<Slot> inputs;
  std::vector<Step> steps;
  std::vector<Operand> outputs;
  std::vector<Slot> dead_on_entry;  // Unread inputs, and what only the other branch reads.
  std::vector<Slot> dead;           // What is still set when the last step has run.
};

struct Operator {
  std::string key;
  // A context's custom kernel stood for it when the plan was made, so its steps have no kernels.
  bool is_deferred = false;
  bool is_custom = false;  // So, or by a global custom kernel.
};

struct Plan {
  const ModelProto& model() const { return rewritten != nullptr ? *rewritten : *source; }

  // What the steps point into comes first, so that it outlives their kernels.
  const ModelProto* source = nullptr;
  std::shared_ptr<const KernelSources> sources;
  std::shared_ptr<PackedStore> packed;
  std::unique_ptr<ModelProto> rewritten;
  std::deque<NodeProto> bound_nodes;
  std::deque<Call> calls;
  std::deque<Constant> constants;

  Block main;
  // For each input of the main block, the initializer that stands in for it, or null.
  std::vector<Constant*> defaults;
  // For each output of the main block, the step of that block which makes it, or null.
  std::vector<const Step*> producers;
  std::vector<Operator> ops;
  Slot slot_count = 0;
  size_t constant_bytes = 0;
  // Only factories use it, and the session lets one thread call those at a time.
  mutable std::map<std::pair<std::vector<const Constant*>, std::string>,
                   std::weak_ptr<PackedWeights::Entry>>
      packed_forms;
  mutable Journal journal;
  // Rewritten, or with constants released, so that it cannot run other kernels than its own.
  bool is_specialized = false;
};

// What is registered for the process now.
std::shared_ptr<const KernelSources> RegisteredSources();

// Such as `node "probs" (Softmax, opset 13)`.
std::string DescribeNode(const NodeProto& node, int opset = 0, const Call* call = nullptr);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
