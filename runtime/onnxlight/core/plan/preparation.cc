#include "onnxlight/core/plan/preparation.h"

#include <algorithm>
#include <utility>

#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/core/plan/planner.h"
#include "onnxlight/ops/domains.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

// A rewrite folds constants with contexts of its own, which should find its session's kernels.
thread_local const Plan* plan_in_rewrite = nullptr;

class RewriteScope {
 public:
  RewriteScope(const Plan& plan, RuntimeContext& rt)
      : bookmark_(rt.state()), outer_(std::exchange(plan_in_rewrite, &plan)) {
    rt.state().at = {.plan = &plan};
  }
  RewriteScope(const RewriteScope&) = delete;
  RewriteScope& operator=(const RewriteScope&) = delete;
  ~RewriteScope() { plan_in_rewrite = outer_; }

 private:
  RuntimeContext::State::Bookmark bookmark_;
  const Plan* outer_;
};

void WarnOfNewerOpsets(const ops::OpsetImports& imports, Remarks& warnings) {
  for (const OperatorSetIdProto& import : imports) {
    const int newest = ops::NewestOpset(import.domain());
    if (newest == 0 || import.version() <= newest) continue;
    warnings.Add(wire::Concat(
        {"opset ", import.version(), " of ", utils::Quoted(DomainName(import.domain())),
         " is newer than ", newest, ", the last that is known; its operators run as in that one"}));
  }
}

}  // namespace

void Preparation::SetBackends(Backends backends) {
  const std::lock_guard lock(mutex_);
  if (plan_) wire::Fail(wire::kBadInput, {"a session that is prepared keeps its backends"});
  if (std::ranges::find(backends, nullptr) != backends.end()) {
    wire::Fail(wire::kBadInput, {"a backend is null"});
  }
  chosen_backends_ = std::move(backends);
}

const Plan& Preparation::PlanFor(RuntimeContext& rt) {
  const std::lock_guard lock(mutex_);
  if (!plan_) MakeFirstPlan(rt);
  const bool is_general = NeedsGeneralPlan(rt);
  if (is_general && !general_plan_) {
    std::unique_ptr<Plan> general = StartPlan();
    FinishPlan(*general, rt, false);
    general_plan_ = std::move(general);
    const std::lock_guard journal_lock(plan_->journal.mutex);
    plan_->journal.notes.Add("contexts with other custom kernels run the model with no rewrite");
  }
  Plan& chosen = is_general ? *general_plan_ : *plan_;
  if (std::ranges::any_of(chosen.ops, &Operator::is_deferred)) MakeDeferredKernels(chosen, rt);
  return chosen;
}

SessionReport Preparation::Report() {
  const std::lock_guard lock(mutex_);
  return ReportOf(PreparedPlan());
}

std::vector<std::string> Preparation::Warnings() {
  const std::lock_guard lock(mutex_);
  Journal& journal = PreparedPlan().journal;
  const std::lock_guard journal_lock(journal.mutex);
  return journal.warnings.texts();
}

void Preparation::MakeFirstPlan(RuntimeContext& rt) {
  // A session that a kernel or a rewrite runs is a part of the session around it.
  const Plan* outer = rt.state().at.plan != nullptr ? rt.state().at.plan : plan_in_rewrite;
  sources_ = outer != nullptr ? outer->sources : RegisteredSources();
  packed_ = outer != nullptr ? outer->packed : std::make_shared<PackedStore>();
  if (chosen_backends_) {
    auto own = std::make_shared<KernelSources>(*sources_);
    own->backends = *chosen_backends_;
    sources_ = std::move(own);
  }
  std::unique_ptr<Plan> plan = StartPlan();
  Rewrite(*plan, rt);
  try {
    FinishPlan(*plan, rt, true);
  } catch (const RunCancelled&) {
    throw;
  } catch (const std::exception& error) {
    if (plan->rewritten == nullptr) throw;
    // If the fault is the model's, the second try says where in the terms of its author.
    plan = StartPlan();
    plan->journal.warnings.Add("the model runs with no rewrite, as the rewritten one failed: " +
                               utils::Printable(error.what()));
    FinishPlan(*plan, rt, true);
  }
  plan_ = std::move(plan);
}

std::unique_ptr<Plan> Preparation::StartPlan() const {
  auto plan = std::make_unique<Plan>();
  plan->source = &model_;
  plan->sources = sources_;
  plan->packed = packed_;
  WarnOfNewerOpsets(model_.opset_import(), plan->journal.warnings);
  for (const FunctionProto& function : model_.functions()) {
    WarnOfNewerOpsets(function.opset_import(), plan->journal.warnings);
  }
  return plan;
}

void Preparation::Rewrite(Plan& plan, RuntimeContext& rt) {
  const auto rewrites = [](const auto& backend) { return bool{backend->rewrite}; };
  // A bare graph or function has no IR version.
  if (model_.ir_version() == 0 || std::ranges::none_of(sources_->backends, rewrites)) return;
  const RewriteScope scope(plan, rt);
  // A rewrite would take nodes away from such a kernel.
  std::optional<std::string> replaced = FindReplacedOperator(rt.state().custom_kernels);
  if (!replaced) replaced = FindReplacedOperator(sources_->custom_kernels);
  if (replaced) return AddNote(rt, "no rewrite ran, as a custom kernel replaces " + *replaced);

  for (const auto& backend : sources_->backends) {
    if (!backend->rewrite) continue;
    const Remarks notes_before = plan.journal.notes;
    try {
      std::unique_ptr<ModelProto> rewritten = backend->rewrite(plan.model(), rt);
      if (rewritten == nullptr) continue;
      if (rewritten->graph().output_size() != model_.graph().output_size()) {
        wire::Fail({"it changed the outputs of the model"});
      }
      plan.rewritten = std::move(rewritten);
      plan.is_specialized = true;
    } catch (const RunCancelled&) {
      throw;
    } catch (const std::exception& error) {
      plan.journal.notes = notes_before;
      AddWarning(rt, wire::Concat({"the rewrite of backend ", utils::Quoted(backend->name),
                                   " failed, and is left out: ", error.what()}));
    }
  }
}

void Preparation::FinishPlan(Plan& plan, RuntimeContext& rt, bool may_release) const {
  LayOutSteps(plan, inputs_, rt);
  ShareSlots(plan);
  MakeKernels(plan, rt, may_release);
}

std::optional<std::string> Preparation::FindReplacedOperator(
    const CustomKernelMap& custom_kernels) {
  for (const auto& entry : custom_kernels) {
    const auto has_kernel = [&](const auto& backend) {
      return backend->kernels.contains(entry.first);
    };
    const bool replaces = sources_->table->contains(entry.first) ||
                          std::ranges::any_of(sources_->backends, has_kernel);
    if (replaces && Uses(entry.first)) return entry.first;
  }
  return std::nullopt;
}

bool Preparation::NeedsGeneralPlan(const RuntimeContext& rt) {
  if (!plan_->is_specialized) return false;
  return std::ranges::any_of(rt.state().custom_kernels, [&](const auto& entry) {
    const auto op = std::ranges::find(plan_->ops, entry.first, &Operator::key);
    return op != plan_->ops.end() ? !op->is_deferred : Uses(entry.first);
  });
}

bool Preparation::Uses(const std::string& key) {
  if (keys_.empty()) {
    const auto add = [&](const NodeProto& node, int /*depth*/) {
      keys_.insert(KernelKey(node.domain(), node.op_type()));
    };
    ops::ForEachNode(model_.graph().node(), add);
    for (const FunctionProto& function : model_.functions()) ops::ForEachNode(function.node(), add);
  }
  return keys_.contains(key);
}

const Plan& Preparation::PreparedPlan() const {
  if (!plan_) wire::Fail(wire::kBadInput, {"the session is not prepared yet"});
  return *plan_;
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
