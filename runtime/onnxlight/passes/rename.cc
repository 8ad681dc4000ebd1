// Changes the names of values, and the entries of a model's metadata.
#include <set>

#include "onnxlight/passes/edit_rules.h"
#include "onnxlight/passes/editing.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

// Subgraphs side by side may each have a value of one name.
using ValuesByName = std::map<std::string, std::set<ir::Value*>>;

ValuesByName NamedValuesOf(ir::Model& model) {
  ValuesByName values;
  const auto add = [&](const std::vector<ir::Value*>& some) {
    for (ir::Value* value : some) {
      if (value != nullptr) values[value->name()].insert(value);
    }
  };
  for (const ir::Graph* graph : model.graph().graphs()) {
    add(graph->inputs());
    add(graph->initializers());
    for (const ir::Node* node : graph->nodes()) add(node->outputs());
  }
  return values;
}

// Null if the value may have another name.
const char* WhyItKeepsItsName(const ir::Value& value, const EditRules& rules) {
  if (value.is_pinned()) return "training info or an annotation refers to it by its name";
  if (rules.IsKnownByName(&value)) return "an operator outside ONNX may look for it by its name";
  return nullptr;
}

void CheckRenaming(ir::Model& model, const ValuesByName& values,
                   const std::map<std::string, std::string>& names) {
  const EditRules rules(model);
  std::map<std::string_view, std::string_view> old_names;
  for (const auto& entry : names) {
    const std::string& from = entry.first;
    const std::string& to = entry.second;
    const auto refuse = [&](std::string_view cause) {
      wire::Fail(wire::kBadInput,
                 {"cannot rename ", utils::Quoted(from), " to ", utils::Quoted(to), ": ", cause});
    };
    if (!values.contains(from)) refuse("the model has no such value");
    if (to.empty()) refuse("a value needs a name");
    if (values.contains(to) && !names.contains(to)) refuse("another value has that name");
    const auto [other, is_first] = old_names.try_emplace(to, from);
    if (!is_first) refuse(utils::Quoted(other->second) + " gets that name too");
    for (const ir::Value* value : values.at(from)) {
      const char* cause = WhyItKeepsItsName(*value, rules);
      if (cause != nullptr && from != to) refuse(cause);
    }
  }
}

}  // namespace

void RenameValues(ir::Model& model, const std::map<std::string, std::string>& names) {
  const ValuesByName values = NamedValuesOf(model);
  CheckRenaming(model, values, names);
  std::set<std::string_view> wanted;
  for (const auto& [from, to] : names) wanted.insert(to);
  // First all step aside, so that each finds its new name free.
  size_t number = 0;
  for (const auto& [from, to] : names) {
    if (from == to) continue;
    std::string spare;
    do {
      spare = wire::Concat({"renamed", ++number});
    } while (values.contains(spare) || wanted.contains(spare));
    for (ir::Value* value : values.at(from)) value->set_name(spare);
  }
  for (const auto& [from, to] : names) {
    for (ir::Value* value : values.at(from)) value->set_name(to);
  }
}

void SetMetadata(ir::Model& model, std::string_view key, std::string_view value) {
  if (key.empty()) wire::Fail(wire::kBadInput, {"an entry of the metadata needs a key"});
  StringStringEntryProto entry;
  entry.set_key(key);
  entry.set_value(value);
  // ONNX allows a key once, so only the first entry that has it stays.
  auto& entries = model.metadata().metadata_props;
  int first = entries.size();
  for (int i = entries.size(); i-- > 0;) {
    if (entries[i].key() != entry.key()) continue;
    if (first < entries.size()) entries.DeleteSubrange(first, 1);
    first = i;
  }
  if (first == entries.size()) entries.Add();
  entries[first] = std::move(entry);
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
