#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::weights {

// Values by name, as RuntimeSession::Run takes them. An entry shares the elements of its tensor,
// and keeps them alive.
using TensorMap = core::runtime::NamedValues;

// Marks an axis of any size in EngineInput::shape, as every negative number does.
inline constexpr int64_t kDynamic = -1;

// One input that an engine takes.
struct EngineInput {
  std::string name;
  tensors::DataType type = tensors::kUndefined;  // kUndefined takes any.
  std::optional<std::vector<int64_t>> shape;     // Without one, any rank.
  bool takes_tensor = true;                      // False for a sequence or a map.
};

// What ExternalWeightManager needs to know of an engine, which is whatever runs the model. Derive
// from it to check weights against a runtime of your own.
class ONNX_LIGHT_WEIGHTS_API EngineExecutor {
 public:
  virtual ~EngineExecutor();
  // Returns all inputs of the model, in any order.
  virtual std::vector<EngineInput> inputs() const = 0;
};

// Presents a RuntimeSession as an engine. The session must outlive it.
class ONNX_LIGHT_WEIGHTS_API SessionEngine final : public EngineExecutor {
 public:
  explicit SessionEngine(const core::runtime::RuntimeSession& session) : session_(session) {}
  explicit SessionEngine(core::runtime::RuntimeSession&&) = delete;

  std::vector<EngineInput> inputs() const override;

 private:
  const core::runtime::RuntimeSession& session_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::weights
