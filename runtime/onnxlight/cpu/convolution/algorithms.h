// The ways to do a ConvolutionJob, besides that of winograd.h.
#pragma once

#include "onnxlight/cpu/convolution/filters.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// For all filters but depthwise ones.
void ConvolveDirectly(core::runtime::RuntimeContext& rt, const Filters& filters,
                      ConvolutionJob job);

// Some positions of one plane, and some panels.
struct ConvolutionBlock {
  int64_t image;
  int64_t plane;
  onnx_kernels::IndexRange rows;
  onnx_kernels::IndexRange columns;
  onnx_kernels::IndexRange panels;
  // It has every so many of those positions. Several phases need a step of 1.
  int64_t row_step = 1;
  int64_t column_step = 1;
};

// A small part of that work, on the calling thread.
void ConvolveBlock(core::runtime::RuntimeContext& rt, const Filters& filters,
                   const ConvolutionJob& job, const ConvolutionBlock& block);

// Applies job.after to the results of a block.
void ActivateBlock(const Filters& filters, const ConvolutionJob& job,
                   const ConvolutionBlock& block);

// Its addend may not be y, and it has no `before`.
void ConvolveDepthwise(core::runtime::RuntimeContext& rt, const Filters& filters,
                       ConvolutionJob job);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
