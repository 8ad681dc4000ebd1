#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxlight/system/path_ref.h"
#include "onnxlight/weights/engine_executor.h"

// As CUDA declares it, so that its headers may come before this one, after it, or not at all.
using cudaStream_t = struct CUstream_st*;

namespace ONNX_LIGHT_NAMESPACE::weights {

// Whether this build can upload, given a driver and a GPU.
ONNX_LIGHT_WEIGHTS_API bool BuiltWithCuda() noexcept;

struct ExternalWeight {
  std::string name;
  std::string kind;  // That of its entry in the config.
  core::runtime::Tensor tensor;
};

// Owns weights that were moved out of a model and became its inputs. Call each of the three steps
// once, in order. Anything else, and any failure, is a std::runtime_error, and changes nothing.
class ONNX_LIGHT_WEIGHTS_API ExternalWeightManager {
 public:
  ExternalWeightManager() = default;
  // `other` becomes as new.
  ExternalWeightManager(ExternalWeightManager&& other) noexcept { *this = std::move(other); }
  ExternalWeightManager& operator=(ExternalWeightManager&& other) noexcept {
    weights_ = std::exchange(other.weights_, {});
    next_ = std::exchange(other.next_, kLoad);
    return *this;
  }

  // Maps the tensors that the config lists. With a stream, uploads them to its GPU instead, and
  // returns when they are there.
  void load(const utils::PathRef& engineDir, const utils::PathRef& configPath,
            cudaStream_t stream = nullptr);

  // Each tensor must be an input, of the same type and shape. The error lists all that are not.
  void validateAgainstEngine(const EngineExecutor& engine, std::string_view engineLabel);
  void validateAgainstEngine(const core::runtime::RuntimeSession& session,
                             std::string_view engineLabel) {
    validateAgainstEngine(SessionEngine(session), engineLabel);
  }

  // Replaces the entries of the same names, so that a map can change from one set to another.
  void registerTensorMapEntries(TensorMap& map);

  size_t size() const noexcept { return weights_.size(); }
  // In the order of the config.
  const std::vector<ExternalWeight>& weights() const noexcept { return weights_; }

 private:
  enum Step : uint8_t { kLoad, kValidate, kRegister, kDone };

  void CheckTurn(Step step) const;

  std::vector<ExternalWeight> weights_;
  Step next_ = kLoad;
};

}  // namespace ONNX_LIGHT_NAMESPACE::weights
