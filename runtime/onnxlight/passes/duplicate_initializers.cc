#include <map>
#include <optional>
#include <unordered_map>

#include "onnxlight/passes/edit_rules.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

struct Candidate {
  ir::Value* value;
  utils::ByteSpan content;
};

// Nothing for a tensor whose elements do not fill its shape.
std::optional<utils::ByteSpan> ContentOf(const TensorProto& tensor) {
  if (tensor.data_type() == TensorProto::STRING) {
    TensorProto strings;
    *strings.mutable_string_data() = tensor.string_data();
    return utils::ByteSpan(strings.SerializeAsString());
  }
  try {
    return tensors::RawBytes(tensor);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

size_t Merge(ir::Graph& graph, const std::vector<Candidate>& alike, const EditRules& rules) {
  size_t merged = 0;
  std::unordered_map<std::string_view, ir::Value*> by_content;
  for (const auto& [value, content] : alike) {
    const auto [first, is_new] = by_content.try_emplace(content.view(), value);
    if (is_new || value->is_exposed() || rules.IsKnownByName(value)) continue;
    graph.ReplaceAllUses(value, first->second);
    graph.Remove(value);
    ++merged;
  }
  return merged;
}

}  // namespace

size_t MergeDuplicateInitializers(ir::Model& model) {
  const EditRules rules(model);
  size_t merged = 0;
  for (ir::Graph* graph : AllGraphs(model)) {
    // The first bytes tell most weights apart, so the rest of a mapped file is never read.
    std::map<std::tuple<int32_t, std::vector<int64_t>, std::string>, std::vector<Candidate>> groups;
    for (ir::Value* value : graph->initializers()) {
      const TensorProto* tensor = value->constant();
      std::optional<utils::ByteSpan> content =
          tensor != nullptr ? ContentOf(*tensor) : std::nullopt;
      if (!content) continue;
      const std::vector<int64_t> dims(tensor->dims().begin(), tensor->dims().end());
      groups[{tensor->data_type(), dims, content->substr(0, 64)}].push_back({value, *content});
    }
    for (const auto& [key, alike] : groups)
      merged += alike.size() > 1 ? Merge(*graph, alike, rules) : 0;
  }
  return merged;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
