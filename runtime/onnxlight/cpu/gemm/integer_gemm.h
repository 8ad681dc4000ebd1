// The exact product of 8-bit matrices, on one thread. Sums wrap at 32 bits.
#pragma once

#include <cstdint>
#include <span>

#include "onnxlight/cpu/gemm/integer_packing.h"
#include "onnxlight/cpu/gemm/integer_result.h"
#include "onnxlight/kernels/convolution/window.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Rows of a left factor, in the elements of the IntegerLayout. Distances are in bytes. The padding
// of each run can be read, and may hold anything.
struct IntegerRows {
  // The last tile may read so many more entries of `starts`.
  static constexpr int kSpareRows = 3;

  const uint8_t* const* starts;
  int64_t count;
  // From the start of a row to each step of the first group. With a list, and not a loop for runs
  // around one for steps, the compiler keeps the sums in their registers.
  std::span<const intptr_t> steps;
  int64_t group_step;
  int32_t zero;
  int64_t first;   // Which row of the result the first of them makes.
  uint32_t* sums;  // Room for as many, if the weights have zero points.
};

// The sums of (a - a.zero) * (b - b_zeros), for some panels, counted through the groups. `b_zeros`
// are PackedIntegers::ColumnZeros, or null.
void MultiplyIntegers(const IntegerRows& a, const PackedIntegers& b, const int32_t* b_zeros,
                      onnx_kernels::IndexRange panels, const IntegerResult& result);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
