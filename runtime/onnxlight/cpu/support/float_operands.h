// Lets a float kernel serve float16 too: inputs are widened, and the result is narrowed once.
#pragma once

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

using namespace core::runtime;

inline bool IsFloatOrHalf(DataType type) { return type == kFloat || type == kFloat16; }

// Whether the inputs before `count` that the node has are all float, or all float16.
inline bool HasFloatInputs(const RuntimeContext& rt, int count) {
  const DataType type = rt.Input(0).type();
  for (int i = 1; i < count; ++i) {
    const Tensor* input = rt.OptionalInput(i);
    if (input != nullptr && input->type() != type) return false;
  }
  return IsFloatOrHalf(type);
}

// From float16 to float, or back.
Tensor OtherPrecision(RuntimeContext& rt, const Tensor& x);

class FloatInput {
 public:
  FloatInput(RuntimeContext& rt, const Tensor* x) : x_(x) {
    if (x != nullptr && x->type() == kFloat16) x_ = &(wide_ = OtherPrecision(rt, *x));
  }
  FloatInput(RuntimeContext& rt, int index) : FloatInput(rt, rt.OptionalInput(index)) {}
  FloatInput(const FloatInput&) = delete;
  FloatInput& operator=(const FloatInput&) = delete;

  // Both are null for a missing input.
  const Tensor* tensor() const { return x_; }
  const float* data() const { return x_ != nullptr ? x_->Data<float>() : nullptr; }

 private:
  const Tensor* x_;
  Tensor wide_;
};

// Output 0, which may take the buffer of an input as RuntimeContext::OutputInPlace says.
class FloatOutputInPlace {
 public:
  FloatOutputInPlace(RuntimeContext& rt, DataType type, const Shape& shape) : rt_(rt) {
    if (type != kFloat) wide_ = rt.Allocate(kFloat, shape);
    data_ = (type != kFloat ? wide_ : rt.OutputInPlace(0, kFloat, shape)).MutableData<float>();
  }

  float* data() const { return data_; }
  // Returns true, for TryRun to pass on.
  bool Finish() {
    if (wide_.type() == kFloat) rt_.SetOutput(0, OtherPrecision(rt_, wide_));
    return true;
  }

 private:
  RuntimeContext& rt_;
  Tensor wide_;
  float* data_;
};

inline void SetFloatOutput(RuntimeContext& rt, Tensor result, DataType type) {
  rt.SetOutput(0, type == kFloat ? std::move(result) : OtherPrecision(rt, result));
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
