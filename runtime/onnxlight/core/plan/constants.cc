#include "onnxlight/core/plan/constants.h"

#include <algorithm>

#include "onnxlight/core/exchange.h"
#include "onnxlight/ops/attributes.h"
#include "onnxlight/ops/domains.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

absl::flat_hash_set<const void*> PayloadsOf(const ModelProto& model) {
  absl::flat_hash_set<const void*> payloads;
  const auto add_initializers = [&](const GraphProto& graph) {
    for (const TensorProto& tensor : graph.initializer()) payloads.insert(tensor.raw_data().data());
  };
  const auto add_node = [&](const NodeProto& node, int /*depth*/) {
    for (const AttributeProto& attribute : node.attribute()) {
      if (attribute.has_t()) payloads.insert(attribute.t().raw_data().data());
    }
    ops::ForEachSubgraph(node, add_initializers);
  };
  add_initializers(model.graph());
  ops::ForEachNode(model.graph().node(), add_node);
  for (const FunctionProto& function : model.functions()) {
    ops::ForEachNode(function.node(), add_node);
  }
  return payloads;
}

}  // namespace

bool IsConstantNode(const NodeProto& node) {
  return node.op_type() == "Constant" && node.output_size() == 1 &&
         ops::NormalDomain(node.domain()).empty();
}

const TensorProto* WeightOfConstant(const NodeProto& node) {
  if (!IsConstantNode(node) || node.input_size() != 0 || node.attribute_size() != 1 ||
      node.output(0).empty()) {
    return nullptr;
  }
  const AttributeProto& value = node.attribute(0);
  const bool is_weight = value.name() == "value" && value.ref_attr_name().empty() &&
                         ops::HasType(value, AttributeProto::TENSOR) &&
                         value.t().ByteSizeLong() >= kSmallWeightBytes;
  return is_weight ? &value.t() : nullptr;
}

void ShareWeightsOfFunctions(ModelProto& model) {
  for (FunctionProto& function : *model.mutable_functions()) {
    for (NodeProto& node : *function.mutable_node()) {
      const TensorProto* weight = WeightOfConstant(node);
      if (weight == nullptr || !weight->raw_data().empty()) continue;
      try {
        *node.mutable_attribute(0)->mutable_t() = ToProto(FromProto(*weight), weight->name());
      } catch (const std::exception&) {
        continue;  // Planning reports it, if the function is ever called.
      }
    }
  }
}

Constant& ConstantTable::For(const TensorProto& tensor, bool may_empty_message) {
  // A file may put any number of tensors at one offset, and the search should not take long.
  constexpr size_t kMostForms = 8;
  const utils::ByteSpan& payload = tensor.raw_data();
  auto& forms = known_[payload.empty() ? static_cast<const void*>(&tensor) : payload.data()];
  for (Constant* constant : forms) {
    const TensorProto& other = *constant->dense;
    if (other.raw_data().size() != payload.size() || other.data_type() != tensor.data_type() ||
        !std::ranges::equal(other.dims(), tensor.dims())) {
      continue;
    }
    if (may_empty_message && &other != &tensor) const_cast<TensorProto&>(tensor).clear_raw_data();
    return *constant;
  }
  plan_.constant_bytes += payload.size();
  Constant& constant = plan_.constants.emplace_back(
      Constant{.dense = &tensor, .may_empty_message = may_empty_message});
  if (forms.size() < kMostForms) forms.push_back(&constant);
  return constant;
}

void ConstantLoader::Load(Constant* constant) try {
  if (constant == nullptr || constant->value.is_set()) return;
  if (constant->sparse != nullptr) {
    constant->value = FromProto(*constant->sparse);
    return;
  }
  constant->value = FromProto(*constant->dense);
  const Tensor& tensor = constant->value.tensor();
  if (tensor.byte_size() >= kSmallWeightBytes) {
    constant->is_in_model = tensor.address() == constant->dense->raw_data().data() &&
                            (plan_.rewritten == nullptr || IsPayloadOfSource(tensor.address()));
  }
  if (constant->may_empty_message) const_cast<TensorProto*>(constant->dense)->clear_raw_data();
} catch (const MemoryLimitError&) {
  throw;
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception& error) {
  wire::Fail(wire::BlameOf(error, wire::kBadModel), {error.what()});
}

bool ConstantLoader::IsPayloadOfSource(const void* address) {
  if (!source_payloads_) source_payloads_ = PayloadsOf(*plan_.source);
  return source_payloads_->contains(address);
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
