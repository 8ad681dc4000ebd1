// The values of a model's main graph, by name and in the order in which they are made.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/onnx.h"
#include "onnxlight/system/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

using ValueNames = std::vector<std::string>;

// The graph outlives it. A cycle is a utils::BadModelError.
class ValueTable {
 public:
  explicit ValueTable(const GraphProto& graph);

  // Sorted, so that each comes after those that it reads from.
  const std::vector<const NodeProto*>& nodes() const { return nodes_; }
  bool Has(std::string_view name) const { return positions_.contains(name); }
  // Throws utils::BadInputError unless it has the value.
  void Require(const std::string& name) const;
  // In nodes(); -1 for an input or an initializer.
  int PositionOf(std::string_view name) const { return positions_.at(name); }
  // Null for an input or an initializer.
  const NodeProto* ProducerOf(std::string_view name) const;
  // Such as `node "fc" (Gemm)`.
  std::string DescribeProducer(std::string_view name) const;

  // Whether each of nodes() is needed for these values. The walk goes only through values that
  // `passes`.
  std::vector<bool> NodesBehind(const ValueNames& names,
                                utils::FunctionRef<bool(const std::string&)> passes) const;

 private:
  std::string AdviceFor(const std::string& name) const;

  const GraphProto& graph_;
  std::vector<const NodeProto*> nodes_;
  std::map<std::string_view, int> positions_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
