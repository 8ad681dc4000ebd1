// The inputs and outputs of a session: their names, and the values that they take.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxlight/core/plan/plan.h"
#include "onnxlight/core/plan/selection.h"
#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

class Ports {
 public:
  // The model outlives them.
  static Ports InputsOf(const ModelProto& model);
  static Ports OutputsOf(const ModelProto& model);

  Ports(const Ports&) = delete;
  Ports& operator=(const Ports&) = delete;

  const std::vector<Port>& list() const { return list_; }
  size_t size() const { return list_.size(); }
  std::optional<size_t> Find(std::string_view name) const;
  // These two throw for one that is not there.
  size_t IndexOf(std::string_view name) const;
  size_t Checked(size_t index) const;

 private:
  Ports(std::vector<Port> list, bool are_inputs);

  std::vector<Port> list_;
  bool are_inputs_;
  absl::flat_hash_map<std::string_view, size_t> indices_;
};

// `given` has a value for each input, which is unset where the caller has none. Throws if one does
// not fit, or if one is missing that the run needs. `selection` may be null.
void CheckInputs(const Ports& inputs, std::span<const Value> given, const Plan& plan,
                 const Selection* selection, symbolic::Device device);
// Sets those that may be left out.
void AddDefaultInputs(const Ports& inputs, std::span<Value> given, const Plan& plan);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
