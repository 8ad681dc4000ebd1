// The product of the windows of quantized images and packed filters, with no matrix of patches.
#pragma once

#include "onnxlight/cpu/convolution/code_images.h"
#include "onnxlight/cpu/gemm/integer_packing.h"
#include "onnxlight/cpu/gemm/integer_result.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// A run of the filters is a tap; or, in one group and with no dilation along it, a row of taps.
// `zeros` are their PackedIntegers::ColumnZeros. The result has a row for each position.
void MultiplyWindows(core::runtime::RuntimeContext& rt, CodeImages images,
                     const PackedIntegers& filters, const core::runtime::Tensor& zeros,
                     const IntegerResult& result);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
