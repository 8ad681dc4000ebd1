#include "onnxlight/analysis/check/operators.h"

#include <algorithm>

#include "onnxlight/analysis/check/signature.h"
#include "onnxlight/analysis/check/spelling.h"
#include "onnxlight/analysis/wording.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {
namespace {

using utils::Quoted;
using wire::Concat;

constexpr int64_t kIrWithOpsets = 3;

// ONNX dropped these, and its checker still lets them pass unseen.
bool IsExperimental(std::string_view domain, std::string_view op_type) {
  constexpr std::string_view kNames[] = {"ATen",
                                         "Affine",
                                         "ConstantFill",
                                         "Crop",
                                         "DynamicSlice",
                                         "GRUUnit",
                                         "GivenTensorFill",
                                         "ImageScaler",
                                         "ParametricSoftplus",
                                         "Scale",
                                         "ScaledTanh"};
  return ops::NormalDomain(domain).empty() && std::ranges::count(kNames, op_type) != 0;
}

// Whether ONNX refuses such a node where it defines no such operator.
bool NeedsStandardOperator(const NodeProto& node) {
  const std::string_view domain = ops::NormalDomain(node.domain());
  const bool is_closed = domain.empty() || domain == ops::kMlDomain || domain == "ai.onnx.training";
  return is_closed && !IsExperimental(domain, node.op_type());
}

// 0 if ONNX has no such operator at that opset.
int StandardVersion(const NodeProto& node, int64_t opset) {
  const ops::Operator* op = ops::FindOperator(node.domain(), node.op_type(), opset);
  return op != nullptr && IsSeenByOnnx(*op) ? op->since_version : 0;
}

}  // namespace

bool IsNewerThanOurs(std::string_view domain, int64_t opset) {
  const ops::Domain* known = ops::FindDomain(domain);
  return known != nullptr && opset > known->newest_opset;
}

bool IsSeenByOnnx(const ops::Operator& op) {
  return op.Is(ops::kStandard) && !IsExperimental(op.domain, op.name);
}

void OperatorChecker::EnterModel() {
  const Place place("model");
  const bool has_imports = !model_.opset_import().empty();
  Import(model_.opset_import(), place);
  if (model_.ir_version() >= kIrWithOpsets && !has_imports) {
    findings_.Add(Breach::kFatal, place, {"it imports no opset; the file may be truncated"});
    opsets_[""] = ops::NewestOpset();  // Or each node would repeat it.
  } else if (!has_imports) {
    opsets_[""] = 1;
  } else if (model_.ir_version() > 0 && model_.ir_version() < kIrWithOpsets) {
    findings_.Add(Breach::kTolerated, place, {"it imports opsets, which came with IR version 3"});
  }
  model_opsets_ = opsets_;
}

void OperatorChecker::EnterFunction(const FunctionProto& function, const Place& place) {
  in_function_ = true;
  Import(function.opset_import(), place);
  model_opsets_.insert(opsets_.begin(), opsets_.end());
}

void OperatorChecker::Import(const ops::OpsetImports& imports, const Place& place) {
  opsets_.clear();
  for (const OperatorSetIdProto& opset : imports) {
    const int64_t version = opset.version();
    const std::string domain = Quoted(DomainText(opset.domain()));
    if (version < 0 || version > INT32_MAX) {
      findings_.Add(Breach::kFatal, place, {"opset ", version, " of ", domain, " is out of range"});
    } else if (IsNewerThanOurs(opset.domain(), version)) {
      findings_.Add(Breach::kNotice, place,
                    {"opset ", version, " of ", domain, " is newer than ",
                     ops::NewestOpset(opset.domain()), ", the newest that we know"});
    }
    int64_t& used = opsets_.try_emplace(ops::NormalDomain(opset.domain()), version).first->second;
    if (used == version) continue;
    findings_.Add(
        Breach::kNotice, place,
        {"it imports ", domain, " as both ", used, " and ", version, "; the higher counts"});
    used = std::max(used, version);
  }
}

int64_t OperatorChecker::OpsetOf(const NodeProto& node, bool is_call, const Place& place) {
  const std::string_view domain = ops::NormalDomain(node.domain());
  if (const auto found = opsets_.find(domain); found != opsets_.end()) return found->second;
  // A runtime then takes the model's import, or else its own newest version.
  const int newest = ops::NewestOpset(domain);
  findings_.Add(newest != 0 || is_call ? Breach::kTolerated : Breach::kFatal, place,
                {"no opset is imported for its domain ", Quoted(DomainText(node.domain()))});
  const auto of_model = model_opsets_.find(domain);
  return of_model != model_opsets_.end() ? of_model->second : newest;
}

void OperatorChecker::Node(const NodeProto& node, bool in_subgraph, const Place& place) {
  if (node.op_type().empty()) return findings_.Add(Breach::kFatal, place, {"it has no op_type"});
  const int callee = calls_.Find(node);
  const int64_t opset = OpsetOf(node, callee != ops::CallGraph::kNone, place);
  if (in_function_ && !in_subgraph) CompareWithModel(node, opset, place);
  const ops::Operator* op = ops::FindOperator(node.domain(), node.op_type(), opset);
  const bool is_standard = op != nullptr && IsSeenByOnnx(*op);
  if (callee != ops::CallGraph::kNone) {
    Call(node, model_.functions(callee), place);
    // A function wins when the model runs, but ONNX holds the node to its own operators.
    if (is_standard) return CheckSignature(node, *op, Breach::kTolerated, place, findings_);
    if (!NeedsStandardOperator(node)) return;
    return findings_.Add(Breach::kTolerated, place,
                         {"it calls a function in one of ONNX's own domains"});
  }
  if (op == nullptr) return Unknown(node, opset, place);

  if (is_standard && node.domain() == "ai.onnx") {
    findings_.Add(Breach::kTolerated, place, {R"(its domain must be written "", not "ai.onnx")"});
  }
  if (!is_standard && NeedsStandardOperator(node)) {
    findings_.Add(Breach::kTolerated, place,
                  {"at opset ", opset, " only onnxruntime has this operator, and ONNX does not"});
  }
  if (op->Is(ops::kDeprecated)) {
    return findings_.Add(is_standard ? Breach::kTolerated : Breach::kNotice, place,
                         {"the operator is deprecated since opset ", op->since_version});
  }
  // A version that we do not know may have other attributes and inputs.
  const Breach breach = IsNewerThanOurs(node.domain(), opset) ? Breach::kTolerated : Breach::kFatal;
  CheckSignature(node, *op, is_standard ? breach : UnseenByOnnx(breach), place, findings_);
}

void OperatorChecker::Call(const NodeProto& node, const FunctionProto& function,
                           const Place& place) {
  if (node.input_size() > function.input_size()) {
    findings_.Add(Breach::kUnchecked, place,
                  {"it has ", CountText(node.input_size(), "input"), ", but the function has ",
                   function.input_size()});
  }
  if (node.output_size() > function.output_size()) {
    findings_.Add(Breach::kUnchecked, place,
                  {"it has ", CountText(node.output_size(), "output"), ", but the function has ",
                   function.output_size()});
  }
  if (node.attribute().empty()) return;
  std::vector<std::string_view> names(function.attribute().begin(), function.attribute().end());
  for (const AttributeProto& fallback : function.attribute_proto())
    names.emplace_back(fallback.name());
  std::ranges::sort(names);
  for (const AttributeProto& attribute : node.attribute()) {
    if (std::ranges::binary_search(names, std::string_view(attribute.name()))) continue;
    findings_.Add(
        Breach::kNotice, place,
        {"the function has no attribute ", Quoted(attribute.name()),
         findings_.WouldList(Breach::kNotice) ? Suggestion(attribute.name(), names) : ""});
  }
}

void OperatorChecker::Unknown(const NodeProto& node, int64_t opset, const Place& place) {
  const ops::Domain* domain = ops::FindDomain(node.domain());
  if (domain == nullptr) {
    if (!unknown_domains_.insert(node.domain()).second) return;
    return findings_.Add(
        Breach::kNotice, place,
        {"the domain ", Quoted(node.domain()), " is unknown, so its operators are not checked",
         findings_.WouldList(Breach::kNotice) ? Hint(node) : ""});
  }
  // onnxruntime adds operators without a new opset, and its other builds have more of them.
  const bool may_exist = !domain->is_standard || IsNewerThanOurs(node.domain(), opset) ||
                         IsExperimental(node.domain(), node.op_type());
  Breach breach = may_exist ? Breach::kTolerated : Breach::kFatal;
  if (!NeedsStandardOperator(node)) breach = UnseenByOnnx(breach);
  if (const auto versions = ops::VersionsOf(node.domain(), node.op_type()); !versions.empty()) {
    return findings_.Add(breach, place,
                         {"the operator came with opset ", versions[0]->since_version,
                          ", but opset ", opset, " is imported"});
  }
  findings_.Add(breach, place,
                {"there is no operator ", Quoted(node.op_type()), " in ",
                 Quoted(DomainText(node.domain())), findings_.WouldList(breach) ? Hint(node) : ""});
}

std::string OperatorChecker::Hint(const NodeProto& node) const {
  for (const ops::Domain& other : ops::Domains()) {
    if (ops::FindOperator(other.name, node.op_type()) == nullptr) continue;
    return Concat({"; ", Quoted(DomainText(std::string(other.name))), " has one of that name"});
  }
  std::vector<std::string_view> names = ops::OperatorNames(node.domain());
  for (const FunctionProto& function : model_.functions()) {
    if (ops::NormalDomain(function.domain()) != ops::NormalDomain(node.domain())) continue;
    names.emplace_back(function.name());
  }
  return Suggestion(node.op_type(), names);
}

// Runtimes that inline a function run its nodes at the model's opset.
void OperatorChecker::CompareWithModel(const NodeProto& node, int64_t opset, const Place& place) {
  const auto of_model = model_opsets_.find(ops::NormalDomain(node.domain()));
  if (of_model == model_opsets_.end() || of_model->second == opset) return;
  if (StandardVersion(node, opset) == StandardVersion(node, of_model->second)) return;
  findings_.Add(Breach::kTolerated, place,
                {"the operator differs between the function's opset ", opset,
                 " and the model's opset ", of_model->second});
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
