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

// Whether this build can upload weights to a GPU. It does not look for a driver or a GPU.
ONNX_LIGHT_WEIGHTS_API bool BuiltWithCuda() noexcept;

// One loaded weight. The tensor keeps its elements alive, be they mapped or on a GPU.
struct ExternalWeight {
  std::string name;
  std::string kind;  // That of its entry in the config.
  core::runtime::Tensor tensor;
};

// Owns weights that were moved out of a model and became its inputs. Call load,
// validateAgainstEngine and registerTensorMapEntries once each, in this order. A call out of turn,
// and any failure, is a std::runtime_error that leaves the manager as it was.
class ONNX_LIGHT_WEIGHTS_API ExternalWeightManager {
 public:
  ExternalWeightManager() = default;
  // The tensors keep their addresses, and `other` becomes as new.
  ExternalWeightManager(ExternalWeightManager&& other) noexcept { *this = std::move(other); }
  ExternalWeightManager& operator=(ExternalWeightManager&& other) noexcept {
    weights_ = std::exchange(other.weights_, {});
    next_ = std::exchange(other.next_, kLoad);
    return *this;
  }

  // Maps the tensors that the config lists; their files must lie under `engineDir`. Given a CUDA
  // stream, it uploads them to that stream's GPU instead, and returns when they are there.
  // docs/weights.md describes the config.
  void load(const utils::PathRef& engineDir, const utils::PathRef& configPath,
            cudaStream_t stream = nullptr);

  // Checks that each tensor is an input of the engine, with the same type and shape. Otherwise it
  // throws a BadInputError that lists all mismatches, and calls the engine `engineLabel`.
  void validateAgainstEngine(const EngineExecutor& engine, std::string_view engineLabel);
  void validateAgainstEngine(const core::runtime::RuntimeSession& session,
                             std::string_view engineLabel) {
    validateAgainstEngine(SessionEngine(session), engineLabel);
  }

  // Enters each tensor in `map` under its name. It replaces an entry of the same name, so that a
  // map can change from one set of weights to another. The entries may outlive the manager.
  void registerTensorMapEntries(TensorMap& map);

  // The number of tensors that are loaded.
  size_t size() const noexcept { return weights_.size(); }
  // The loaded tensors, in the order of the config.
  const std::vector<ExternalWeight>& weights() const noexcept { return weights_; }

 private:
  enum Step : uint8_t { kLoad, kValidate, kRegister, kDone };

  void CheckTurn(Step step) const;

  std::vector<ExternalWeight> weights_;
  Step next_ = kLoad;
};

}  // namespace ONNX_LIGHT_NAMESPACE::weights
