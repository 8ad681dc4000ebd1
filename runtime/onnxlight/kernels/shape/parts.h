// The files of the shape family, each of which registers its own operators.
#pragma once

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterGenerators();
void RegisterViews();
void RegisterRearrangements();
void RegisterCutsAndJoins();
void RegisterPadding();

// A list that was an attribute in early opsets, and is an input in later ones.
class IntsArgument {
 public:
  IntsArgument(Attributes& attrs, const char* name, int input, bool is_attribute)
      : name_(name), input_(is_attribute ? kMany : input) {
    if (is_attribute) attribute_ = attrs.Ints(name);
  }

  // Empty if it is missing.
  Shape Read(const RuntimeContext& rt) const {
    return rt.HasInput(input_) ? ReadInts(rt.Input(input_), name_) : attribute_;
  }

 private:
  const char* name_;
  int input_;
  Shape attribute_;
};

// For an operator whose inputs after the first were attributes, or the other way round.
inline void RequireInputs(const Attributes& attrs, int least, int most) {
  CheckArity(attrs.node(), {least, most, kMany});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
