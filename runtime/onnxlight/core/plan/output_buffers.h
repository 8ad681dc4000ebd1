// The caller's buffers for the outputs of a run.
#pragma once

#include <span>
#include <vector>

#include "onnxlight/core/plan/plan.h"
#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

class OutputBuffers {
 public:
  // The list outlives it.
  explicit OutputBuffers(const std::vector<Port>& outputs)
      : outputs_(outputs), buffers_(outputs.size()) {}

  // Tensor() takes one away.
  void Set(size_t output, Tensor buffer);
  void Clear();

  // Starts a run, and returns whether it has any buffer. Throws if two of them share memory.
  bool Choose(const std::vector<bool>& wants_output);
  // An input that lies in a buffer is the kernels' to overwrite.
  void Lend(std::span<Value> inputs);
  // The buffer that a step may write its output to, or null.
  const Tensor* Find(const Plan& plan, const Step& step, Slot slot) const;
  // Copies the results that are not in their buffers yet, and puts the buffers in their place.
  void Deliver(RuntimeContext& rt, std::span<Value> results) const;

 private:
  struct Destination {
    size_t output;
    bool is_direct;  // No input lies in it.
  };

  const std::vector<Port>& outputs_;
  std::vector<Tensor> buffers_;
  size_t buffer_count_ = 0;
  std::vector<Destination> chosen_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
