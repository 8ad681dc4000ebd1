// What a session made of its model, and the calls by which backends add to that.
// Names come from the model and are not escaped; reasons, notes and warnings are safe to print.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

enum class Handling : uint8_t {
  kPlain,   // By the table's entry, or by the session's own control flow.
  kTuned,   // By a backend's kernel.
  kFused,   // A rewrite made the node from others.
  kCustom,  // By a custom kernel.
};

// "plain", "tuned", "fused" or "custom".
ONNX_LIGHT_CORE_API const char* HandlingName(Handling handling);

struct OriginalNode {
  std::string op_type;
  std::string name;  // Of the node, or else of its first output.
};

struct NodeReport {
  std::string name;  // Of the node, or else of its first output.
  std::string domain;
  std::string op_type;
  Handling handling = Handling::kPlain;
  std::string backend;  // Whose kernel it has. Empty for the table's.
  std::string reason;   // Why it was left plain, or was not fused.
  std::vector<OriginalNode> fused_from;
  // How often its kernel has taken a slower way at run time, and why it first did.
  int64_t fallbacks = 0;
  std::string fallback_reason;
};

struct SessionReport {
  std::vector<std::string> backends;
  // In the order in which they run, with functions inlined. A node comes before its subgraphs.
  std::vector<NodeReport> nodes;
  // What the rewrites did besides fusing.
  std::vector<std::string> notes;
  // What may make the results or the speed other than the caller expects.
  std::vector<std::string> warnings;
  size_t packed_bytes = 0;
};

// For rewrites, factories and kernels. Each text is kept once. Outside of a session it is dropped.
ONNX_LIGHT_CORE_API void AddNote(RuntimeContext& rt, std::string_view text);
ONNX_LIGHT_CORE_API void AddWarning(RuntimeContext& rt, std::string_view text);
// For a running kernel that takes a slower way. The session adds the node's inputs to the reason.
ONNX_LIGHT_CORE_API void CountFallback(RuntimeContext& rt, std::string_view reason);

// For a node of a rewritten model. These keep what they are told in the node's metadata_props.
ONNX_LIGHT_CORE_API void AddFusedFrom(NodeProto& fused, std::string_view op_type,
                                      std::string_view name);
ONNX_LIGHT_CORE_API std::vector<OriginalNode> FusedFrom(const NodeProto& node);
// Why the rewrite left the node as it is.
ONNX_LIGHT_CORE_API void SetReason(NodeProto& node, std::string_view reason);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
