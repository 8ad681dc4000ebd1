// Factors that are rounded to bfloat16. Two neighbours in a sum make a pair, which takes the place
// of one float, so products of pairs have the layouts and loops of float ones, at half the depth.
#pragma once

#include <cstdint>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// For a factory: whether the session asks for bfloat16, and the processor has it. The report gets a
// note, or a warning if it has not.
bool MultipliesPairs(core::runtime::RuntimeContext& rt);

// An odd last value is paired with 0.
inline int64_t PairCount(int64_t values) { return (values + 1) / 2; }

// Pairs the neighbours in each of `runs` runs of `length` floats. The results are compact.
void PairNeighbours(const float* from, int64_t stride, int64_t length, int64_t runs, float* pairs);
// Pairs the rows of a compact matrix, each even one with the next.
void PairRows(const float* from, int64_t rows, int64_t width, float* pairs);
// Value `index`, 0 or 1, of a pair.
float ValueOfPair(const float* pair, int64_t index);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
