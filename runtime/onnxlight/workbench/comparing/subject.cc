#include "onnxlight/workbench/comparing/subject.h"

#include <algorithm>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/analysis/wording.h"
#include "onnxlight/ir/ir.h"
#include "onnxlight/ops/nodes.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

using namespace core::runtime;

Subject::Subject(const ModelProto& model, Backends backends, RuntimeContext& rt)
    : model_(model), table_(model.graph()), backends_(std::move(backends)), rt_(rt) {}

RuntimeSession Subject::Open(const ValueNames& extra) const {
  ModelProto model = model_;
  for (const std::string& name : extra) {
    if (!outputs_.contains(name)) model.mutable_graph()->add_output()->set_name(name);
  }
  RuntimeSession session(std::move(model));
  session.SetBackends(backends_);
  session.Prepare(rt_);
  return session;
}

void Subject::RunAsItIs(const RuntimeSession& session, const NamedValues& inputs) {
  outputs_ = session.Run(inputs, rt_);
  inputs_ = inputs;
  report_ = session.Report();
  largest_bytes_ = -1;
  FindHiddenValues();
}

NamedValues Subject::RunFor(const ValueNames& extra) const {
  const auto is_known = [&](const std::string& name) { return outputs_.contains(name); };
  if (std::ranges::all_of(extra, is_known)) return outputs_;
  return Open(extra).Run(inputs_, rt_);
}

void Subject::FindHiddenValues() {
  std::map<std::string_view, const NodeReport*> by_label;
  for (const NodeReport& node : report_.nodes) {
    for (const OriginalNode& original : node.fused_from) by_label[original.name] = &node;
  }
  fused_into_.clear();
  hidden_.clear();
  std::set<std::string_view> varying;
  for (const auto& [name, value] : inputs_) varying.insert(name);
  for (const NodeProto* node : table_.nodes()) {
    const bool is_unnamed = node->name().empty() && node->output_size() > 0;
    const auto fused = by_label.find(is_unnamed ? node->output(0) : node->name());
    if (fused != by_label.end()) fused_into_[node] = fused->second;
    bool varies = false;
    ops::ForEachRead(*node, [&](const std::string& name) {
      varies = varies || varying.contains(name);
      const auto source = fused_into_.find(table_.ProducerOf(name));
      if (fused != by_label.end() && source != fused_into_.end() &&
          source->second == fused->second) {
        hidden_.insert(name);
      }
    });
    for (const std::string& name : node->output()) {
      if (varies) {
        varying.insert(name);
      } else {
        hidden_.insert(name);
      }
    }
  }
  for (const auto& [name, value] : outputs_) hidden_.erase(name);
}

std::string Subject::FusionOf(const std::string& name) const {
  const auto fused = fused_into_.find(table_.ProducerOf(name));
  if (fused == fused_into_.end()) return "";
  std::vector<std::string> parts;
  for (const OriginalNode& original : fused->second->fused_from) {
    parts.push_back(utils::Printable(original.op_type) + " " + utils::Quoted(original.name));
  }
  return utils::Printable(fused->second->op_type) + ", from " + analysis::ListText(parts);
}

void Subject::EstimateSizes() {
  ModelProto sized = model_;
  for (ValueInfoProto& input : *sized.mutable_graph()->mutable_input()) {
    const auto given = inputs_.find(input.name());
    if (given == inputs_.end() || !given->second.is_tensor()) continue;
    const Shape& shape = given->second.shape();
    const analysis::Sizes sizes(shape.begin(), shape.end());
    *input.mutable_type() = analysis::Type::Tensor(given->second.element_type(), sizes).ToProto();
  }
  const ir::Model decoded = ir::decode_model(std::move(sized));
  const analysis::Shapes shapes(decoded);
  bytes_.clear();
  largest_bytes_ = 0;
  for (const ir::Node* node : decoded.graph().nodes()) {
    for (const ir::Value* value : node->outputs()) {
      const analysis::Type& type = shapes[value];
      const analysis::Size count = type.shape ? analysis::Product(*type.shape) : analysis::Size();
      if (!count.is_number()) continue;
      const int bits = std::max<int>(tensors::InfoOf(type.element_type).bits, 8);
      const double bytes = static_cast<double>(count.number()) * bits / 8;
      bytes_[value->name()] = bytes;
      if (!IsHidden(value->name())) largest_bytes_ = std::max(largest_bytes_, bytes);
    }
  }
}

std::vector<ValueNames> Subject::Batches(const ValueNames& names, size_t max_bytes) {
  // A size that depends on data may be anything, so only so many such values are held at once.
  constexpr double kMostUnknownValues = 64;
  if (largest_bytes_ < 0) EstimateSizes();
  const auto limit = static_cast<double>(max_bytes);
  std::vector<ValueNames> batches;
  double held = 0;
  for (const std::string& name : names) {
    const auto known = bytes_.find(name);
    const double bytes = known != bytes_.end()
                             ? known->second
                             : std::max(largest_bytes_, limit / kMostUnknownValues);
    if (batches.empty() || held + bytes > limit) {
      batches.emplace_back();
      held = 0;
    }
    batches.back().push_back(name);
    held += bytes;
  }
  return batches;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
