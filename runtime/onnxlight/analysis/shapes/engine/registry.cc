#include "onnxlight/analysis/shapes/engine/registry.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

struct UserRules {
  std::mutex mutex;
  std::map<std::pair<std::string, std::string>, ShapeRule> by_domain_and_type;
};

UserRules& TheUserRules() {
  static UserRules rules;
  return rules;
}

bool EntryPrecedes(const RuleSet::Entry& a, const RuleSet::Entry& b) {
  return std::pair(a.op_type, a.domain) < std::pair(b.op_type, b.domain);
}

std::vector<RuleSet::Entry> CollectBuiltInRules() {
  std::vector<RuleSet::Entry> entries;
  for (const auto add :
       {AddAttentionRules,   AddControlFlowRules,   AddConvolutionRules,  AddCutAndJoinRules,
        AddElementwiseRules, AddGeneratorRules,     AddIndexingRules,     AddLinalgRules,
        AddMlRules,          AddNormalizationRules, AddQuantizationRules, AddRearrangementRules,
        AddRecurrentRules,   AddReductionRules,     AddSamplingRules,     AddSequenceRules,
        AddSignalRules,      AddTextRules,          AddTrainingRules,     AddViewRules,
        AddMicrosoftRules}) {
    add(RuleSet(entries, ""));
  }
  std::sort(entries.begin(), entries.end(), EntryPrecedes);
  return entries;
}

RuleSet::Rule RuleOfTraits(const ops::Operator* schema) {
  if (schema == nullptr || !schema->Is(ops::kUnary | ops::kBroadcast)) return nullptr;
  return schema->Is(ops::kUnary) ? SameAsInput : Broadcast;
}

ShapeRule FindRule(std::string_view domain, std::string_view op_type, const ops::Operator* schema) {
  domain = ops::NormalDomain(domain);
  {
    UserRules& users = TheUserRules();
    const std::lock_guard lock(users.mutex);
    const auto found = users.by_domain_and_type.find({std::string(domain), std::string(op_type)});
    if (found != users.by_domain_and_type.end() && found->second) return found->second;
  }
  static const std::vector<RuleSet::Entry> built_in = CollectBuiltInRules();
  const RuleSet::Entry key{domain, op_type, nullptr};
  const auto found = std::lower_bound(built_in.begin(), built_in.end(), key, EntryPrecedes);
  if (found != built_in.end() && !EntryPrecedes(key, *found)) return found->rule;
  return RuleOfTraits(schema);
}

// A session also runs an operator that is newer than the model's opset.
const ops::Operator* FindSchema(const ir::Node& node, int64_t opset) {
  if (const auto* schema = ops::FindOperator(node.domain(), node.op_type(), opset)) return schema;
  const std::vector<const ops::Operator*> versions = ops::VersionsOf(node.domain(), node.op_type());
  return versions.empty() ? nullptr : versions.front();
}

}  // namespace

void RuleSet::Add(std::string_view op_types, Rule rule) const {
  while (!op_types.empty()) {
    const std::string_view op_type = op_types.substr(0, op_types.find(' '));
    entries_->push_back({domain_, op_type, rule});
    op_types.remove_prefix(std::min(op_type.size() + 1, op_types.size()));
  }
}

void RuleSet::AddLike(std::string_view op_types, std::string_view standard_op_type) const {
  const auto model = std::find_if(entries_->begin(), entries_->end(), [&](const Entry& entry) {
    return entry.domain.empty() && entry.op_type == standard_op_type;
  });
  Add(op_types, model != entries_->end() ? model->rule
                                         : RuleOfTraits(ops::FindOperator("", standard_op_type)));
}

const RuleCache::Entry& RuleCache::Find(const ir::Node& node, int64_t opset) {
  const auto found = entries_.find({node.domain(), node.op_type(), opset});
  if (found != entries_.end()) return found->second;
  const std::string& domain = names_.emplace_back(node.domain());
  const std::string& op_type = names_.emplace_back(node.op_type());
  const ops::Operator* schema = FindSchema(node, opset);
  return entries_[{domain, op_type, opset}] = {schema, FindRule(domain, op_type, schema)};
}

void RegisterShapeRule(std::string_view domain, std::string_view op_type, ShapeRule rule) {
  UserRules& users = TheUserRules();
  const std::lock_guard lock(users.mutex);
  users.by_domain_and_type[{std::string(ops::NormalDomain(domain)), std::string(op_type)}] =
      std::move(rule);
}

bool HasShapeRule(std::string_view domain, std::string_view op_type) {
  return FindRule(domain, op_type, ops::FindOperator(domain, op_type)) != nullptr;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
