#include "onnxlight/core/report.h"

#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/core/plan/executor.h"
#include "onnxlight/core/plan/planner.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

// Keys of metadata_props. The first is followed by an operator, and its value names the node.
constexpr std::string_view kFusedFromKey = "onnxlight.fused_from.";
constexpr std::string_view kReasonKey = "onnxlight.reason";

void AddRemark(RuntimeContext& rt, Remarks Journal::*list, std::string_view text) {
  const Plan* plan = rt.state().at.plan;
  if (plan == nullptr) return;
  const std::lock_guard lock(plan->journal.mutex);
  (plan->journal.*list).Add(utils::Printable(text));
}

std::string ReasonFromRewrite(const NodeProto& node) {
  for (const StringStringEntryProto& entry : node.metadata_props()) {
    if (entry.key() == kReasonKey) return utils::Printable(entry.value());
  }
  return {};
}

std::string ReasonToBePlain(const Plan& plan, const Step& step) {
  if (step.op == kControlFlow) return "the session runs control flow itself";
  const auto declined = plan.journal.decline_reasons.find(&step);
  if (declined != plan.journal.decline_reasons.end()) return declined->second;
  return plan.sources->backends.empty() ? "the session has no backend"
                                        : "no backend has a kernel for it";
}

NodeReport ReportOf(const Plan& plan, const Step& step) {
  const NodeProto& node = *step.node;
  NodeReport report;
  report.name = node.name().empty() && node.output_size() != 0 ? node.output(0) : node.name();
  report.domain = node.domain();
  report.op_type = node.op_type();
  if (plan.rewritten != nullptr) {
    report.fused_from = FusedFrom(node);
    report.reason = ReasonFromRewrite(node);
  }
  if (step.backend != nullptr) report.backend = step.backend->name;
  if (step.op != kControlFlow && plan.ops[step.op].is_custom) {
    report.handling = Handling::kCustom;
  } else if (!report.fused_from.empty()) {
    report.handling = Handling::kFused;
  } else if (step.backend != nullptr) {
    report.handling = Handling::kTuned;
  } else {
    report.reason += (report.reason.empty() ? "" : "; ") + ReasonToBePlain(plan, step);
  }
  report.fallbacks = step.fallbacks.count.load(std::memory_order_relaxed);
  const auto fallback = plan.journal.fallback_reasons.find(&step);
  if (fallback != plan.journal.fallback_reasons.end()) {
    report.fallback_reason = utils::Printable(fallback->second);
  }
  return report;
}

void AddNodeReports(const Plan& plan, const Block& block, std::vector<NodeReport>& nodes) {
  for (const Step& step : block.steps) {
    nodes.push_back(ReportOf(plan, step));
    for (const auto& inner : step.blocks) AddNodeReports(plan, *inner, nodes);
  }
}

}  // namespace

const char* HandlingName(Handling handling) {
  constexpr const char* kNames[] = {"plain", "tuned", "fused", "custom"};
  return kNames[static_cast<int>(handling)];
}

void AddNote(RuntimeContext& rt, std::string_view text) { AddRemark(rt, &Journal::notes, text); }

void AddWarning(RuntimeContext& rt, std::string_view text) {
  AddRemark(rt, &Journal::warnings, text);
}

void CountFallback(RuntimeContext& rt, std::string_view reason) {
  const RuntimeContext::State::Position& at = rt.state().at;
  if (at.step == nullptr || at.slots == nullptr || at.is_trial) return;
  if (at.step->fallbacks.count.fetch_add(1, std::memory_order_relaxed) != 0) return;
  std::string text = wire::Concat({reason, DescribeInputs(*at.step, at.slots)});
  const std::lock_guard lock(at.plan->journal.mutex);
  at.plan->journal.fallback_reasons.emplace(at.step, std::move(text));
}

void AddFusedFrom(NodeProto& fused, std::string_view op_type, std::string_view name) {
  StringStringEntryProto& entry = *fused.add_metadata_props();
  entry.set_key(wire::Concat({kFusedFromKey, op_type}));
  entry.set_value(name);
}

std::vector<OriginalNode> FusedFrom(const NodeProto& node) {
  std::vector<OriginalNode> originals;
  for (const StringStringEntryProto& entry : node.metadata_props()) {
    if (!entry.key().starts_with(kFusedFromKey)) continue;
    originals.push_back({entry.key().substr(kFusedFromKey.size()), entry.value()});
  }
  return originals;
}

void SetReason(NodeProto& node, std::string_view reason) {
  for (StringStringEntryProto& entry : *node.mutable_metadata_props()) {
    if (entry.key() == kReasonKey) return entry.set_value(reason);
  }
  StringStringEntryProto& entry = *node.add_metadata_props();
  entry.set_key(kReasonKey);
  entry.set_value(reason);
}

SessionReport ReportOf(const Plan& plan) {
  SessionReport report;
  for (const auto& backend : plan.sources->backends) report.backends.push_back(backend->name);
  report.packed_bytes = plan.packed->bytes();
  const std::lock_guard lock(plan.journal.mutex);
  AddNodeReports(plan, plan.main, report.nodes);
  report.notes = plan.journal.notes.texts();
  report.warnings = plan.journal.warnings.texts();
  return report;
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
