// Turns a plan's initializers into constants, and those into values.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <optional>

#include "onnxlight/core/plan/plan.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Whether it is a standard Constant with its one output.
bool IsConstantNode(const NodeProto& node);
// The tensor of a Constant node, if that is large enough to be worth sharing; or null.
const TensorProto* WeightOfConstant(const NodeProto& node);
// Moves such weights in functions from typed fields to raw_data, which copies of a node share.
void ShareWeightsOfFunctions(ModelProto& model);

// Copies of one initializer, such as each call of a function makes, share their payload. They get
// one Constant, so that it is loaded and packed once.
class ConstantTable {
 public:
  explicit ConstantTable(Plan& plan) : plan_(plan) {}

  Constant& For(const TensorProto& tensor, bool may_empty_message);

 private:
  Plan& plan_;
  // By the address of the payload, or of a message that has none.
  absl::flat_hash_map<const void*, absl::InlinedVector<Constant*, 1>> known_;
};

class ConstantLoader {
 public:
  explicit ConstantLoader(const Plan& plan) : plan_(plan) {}

  // Takes null, and one that is loaded already.
  void Load(Constant* constant);

 private:
  bool IsPayloadOfSource(const void* address);

  const Plan& plan_;
  std::optional<absl::flat_hash_set<const void*>> source_payloads_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
