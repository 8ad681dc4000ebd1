#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "onnxlight/kernels/recurrent/cells.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Runs a cell over sequences, in one direction or both.
class RecurrentLayer : public KernelBase {
 public:
  RecurrentLayer(Attributes& attrs, CellKind kind);

  void Run(RuntimeContext& rt) override;

 private:
  enum class Direction : uint8_t { kForward, kReverse, kBoth };
  struct Operands;

  // These two let a quantized form change what the products see: X, W or R, and the hidden state,
  // in place, before each step.
  virtual Tensor Factor(RuntimeContext& rt, int input) const { return rt.Input(input); }
  virtual void PrepareHidden(Tensor& /*hidden*/) const {}

  int direction_count() const { return direction_ == Direction::kBoth ? 2 : 1; }
  void ReadActivations(Attributes& attrs);
  Operands ReadOperands(RuntimeContext& rt) const;
  // Between the node's layout and the one with the batch second, for the input and the states.
  Tensor SwapLayout(RuntimeContext& rt, const Tensor& x) const;
  template <class T>
  void RunDirection(RuntimeContext& rt, Operands& operands, int direction) const;

  CellOptions options_;
  Direction direction_;
  bool batch_first_;
  std::optional<int64_t> hidden_size_;
  std::vector<Activation> activations_;  // Those of one direction, and then of the other.
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
