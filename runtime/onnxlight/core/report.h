// The report of how a session runs its model, and the calls by which backends add to it. Names come
// from the model and are not escaped. Reasons, notes and warnings are safe to print.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// What kind of kernel runs a node.
enum class Handling : uint8_t {
  kPlain,   // The dispatch table's kernel, or the session's own control flow.
  kTuned,   // A backend's kernel.
  kFused,   // A backend's rewrite made the node from others.
  kCustom,  // A custom kernel.
};

// Returns "plain", "tuned", "fused" or "custom".
ONNX_LIGHT_CORE_API const char* HandlingName(Handling handling);

// A node of the model as it was given, which a fused node has replaced.
struct OriginalNode {
  std::string op_type;
  std::string name;  // The name of the node, or of its first output if it has none.
};

// How one node runs.
struct NodeReport {
  std::string name;  // The name of the node, or of its first output if it has none.
  std::string domain;
  std::string op_type;
  Handling handling = Handling::kPlain;
  std::string backend;  // The backend whose kernel runs it. Empty if no backend's does.
  std::string reason;   // Why no backend took it, or why it was not fused.
  std::vector<OriginalNode> fused_from;  // The nodes that it replaces.
  // How often its kernel has taken a slower path at run time, and why it first did.
  int64_t fallbacks = 0;
  std::string fallback_reason;
};

// What RuntimeSession::Report returns. It is a copy, which later runs do not change.
struct SessionReport {
  // The names of the session's backends, in the order in which they are asked.
  std::vector<std::string> backends;
  // The nodes in the order in which they run, with functions inlined. A node comes before the nodes
  // of its subgraphs.
  std::vector<NodeReport> nodes;
  // What the backends did besides fusing, such as folding constants.
  std::vector<std::string> notes;
  // What may make the results or the speed other than the caller expects.
  std::vector<std::string> warnings;
  // The memory that the backends' packed weights take now.
  size_t packed_bytes = 0;
};

// These add to the report of the session that the context is preparing or running. Rewrites,
// factories and kernels may call them. A text that is already there is not added again, and outside
// of a session they do nothing.
ONNX_LIGHT_CORE_API void AddNote(RuntimeContext& rt, std::string_view text);
ONNX_LIGHT_CORE_API void AddWarning(RuntimeContext& rt, std::string_view text);
// Records that the running kernel has taken a slower path. The first reason of each node is kept,
// and the session adds the types and shapes of the node's inputs to it.
ONNX_LIGHT_CORE_API void CountFallback(RuntimeContext& rt, std::string_view reason);

// Records that a node of a rewritten model replaces one of the original. Call it for each such
// node. The record is kept in the metadata_props of `fused`.
ONNX_LIGHT_CORE_API void AddFusedFrom(NodeProto& fused, std::string_view op_type,
                                      std::string_view name);
// Returns what AddFusedFrom has recorded on a node.
ONNX_LIGHT_CORE_API std::vector<OriginalNode> FusedFrom(const NodeProto& node);
// Records on a node why the rewrite left it as it is, in place of any earlier reason.
ONNX_LIGHT_CORE_API void SetReason(NodeProto& node, std::string_view reason);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
