// Makes the plans of one session, and chooses the one for a context.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "onnxlight/core/plan/plan.h"
#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Threads may call any member at once.
class Preparation {
 public:
  // The arguments outlive it.
  Preparation(const ModelProto& model, const std::vector<Port>& inputs)
      : model_(model), inputs_(inputs) {}

  void SetBackends(Backends backends);
  // The result lives as long as this does.
  const Plan& PlanFor(RuntimeContext& rt);
  SessionReport Report();
  std::vector<std::string> Warnings();
  // The bytes of the weights that the plan was made with, or 0. For the last thread that uses this.
  size_t constant_bytes() const { return plan_ ? plan_->constant_bytes : 0; }

 private:
  void MakeFirstPlan(RuntimeContext& rt);
  std::unique_ptr<Plan> StartPlan() const;
  void Rewrite(Plan& plan, RuntimeContext& rt);
  void FinishPlan(Plan& plan, RuntimeContext& rt, bool may_release) const;
  std::optional<std::string> FindReplacedOperator(const CustomKernelMap& custom_kernels);
  bool NeedsGeneralPlan(const RuntimeContext& rt);
  bool Uses(const std::string& key);
  const Plan& PreparedPlan() const;

  const ModelProto& model_;
  const std::vector<Port>& inputs_;

  std::mutex mutex_;  // Guards the rest, but not the steps of a plan that has been handed out.
  std::optional<Backends> chosen_backends_;
  std::shared_ptr<const KernelSources> sources_;
  std::shared_ptr<PackedStore> packed_;
  std::set<std::string> keys_;
  std::unique_ptr<Plan> plan_;
  // For contexts whose custom kernels the specialized plan cannot serve.
  std::unique_ptr<Plan> general_plan_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
