// What the unary and binary drivers share. Only an operator's loops know the element type.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Bools are read as bytes, which vectorizes, and is safe for a byte that is neither 0 nor 1.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

using Bools = Types<bool>;

// Below this many elements, it does not pay to ask for threads.
inline constexpr int64_t kFewElements = 1024;

// An operator's loop for each type that it computes in.
template <class Loop>
struct LoopTable {
  Loop Find(DataType type) const {
    return static_cast<size_t>(type) < loops.size() ? loops[type] : nullptr;
  }
  // The loop that computes on `type` once it is widened.
  Loop ForWidened(DataType type) const {
    const Loop loop = Find(Widened(type));
    if (loop == nullptr) FailType(type);
    return loop;
  }
  DataType ResultType(DataType type) const { return gives_bool ? kBool : type; }

  std::array<Loop, kUint64 + 1> loops{};
  bool gives_bool = false;
};

void RegisterMathKernels();
void RegisterActivationKernels();
void RegisterArithmeticKernels();
void RegisterPowKernel();
void RegisterLogicKernels();
void RegisterWhereKernel();
void RegisterCastKernels();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
