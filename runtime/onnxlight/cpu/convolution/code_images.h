// Quantized images, and the blocks of them that the integer kernels work on.
#pragma once

#include <cstdint>

#include "onnxlight/core/runtime_context.h"
#include "onnxlight/cpu/convolution/geometry.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Channels-last, with the windows that slide over them. A matrix is one row of pixels.
struct CodeImages {
  int64_t positions() const { return batch * rows.output * columns.output; }

  const uint8_t* codes = nullptr;
  uint8_t flip = 0;  // As in a ByteScheme. The padding is `zero`.
  int zero = 0;
  int64_t batch = 1;
  int64_t channels = 0;
  Sweep rows = {};
  Sweep columns = {};
};

// Whole rows of one image's positions, or a part of one row, so they are adjacent in the result.
struct CodeBlock {
  int64_t size() const { return rows.size() * columns.size(); }

  int64_t image;
  onnx_kernels::IndexRange rows;
  onnx_kernels::IndexRange columns;
  int64_t first_position;
};

// Even blocks that cover all positions, of which there must be some.
class CodeBlocks {
 public:
  // Each has about `size` positions at most. Where it can, their number is a multiple of `threads`.
  CodeBlocks(const CodeImages& images, int64_t size, int64_t threads);

  int64_t count() const { return images_.batch * row_parts_ * column_parts_; }
  CodeBlock operator[](int64_t index) const;

 private:
  const CodeImages& images_;
  int64_t row_parts_;
  int64_t column_parts_ = 1;
};

// The pixels that the windows of a block read, with their padding, as a kernel takes them. Along
// each axis they are those from the first to the last, or each window's own where those are fewer.
// They are read in the image itself where that will do. Distances are in bytes.
struct StagedCodes {
  struct Format {
    int element_size;  // 1, or 2 for int16.
    uint8_t flip;      // 0x80 for signed bytes.
    int64_t slack;     // So many bytes past the last pixel can be read.
  };
  struct Steps {
    int64_t position;
    int64_t tap;
  };

  StagedCodes(core::runtime::RuntimeContext& rt, const CodeImages& images, const CodeBlock& block,
              const Format& format);

  const uint8_t* first;
  Steps rows;
  Steps columns;
  int32_t zero;

 private:
  core::runtime::Tensor copy_;
};

// Of planar bytes, of rank 3 or 4.
core::runtime::Tensor CodesChannelsLast(core::runtime::RuntimeContext& rt,
                                        const core::runtime::Tensor& planar);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
