// The convolution that the real, the quantized and the deformable operators share.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/convolution/window.h"
#include "onnxlight/kernels/toolkit/matrix.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// A tensor of that shape, [batch, channels, ...], filled with the bias of each channel or with 0.
Tensor StartFromBias(RuntimeContext& rt, DataType type, const Shape& shape, const Tensor* bias);

// A part of the column matrix of one group of channels.
struct ColumnTile {
  int64_t image;
  int64_t group;
  IndexRange positions;
};

// Adds the weights times the column matrices to `y`. `unfold` may build a tile in the scratch
// memory that it is given, and returns where the tile is.
template <class T>
void AddFilteredColumns(RuntimeContext& rt, const ConvChannels& channels, const Window& window,
                        const Tensor& weights, Tensor& y,
                        utils::FunctionRef<MatrixView<T>(const ColumnTile&, T* scratch)> unfold);

class Convolution {
 public:
  explicit Convolution(Attributes& attrs)
      : window_(WindowAttributes::OfConv(attrs)), groups_(attrs.Int("group", 1)) {}

  // On tensors of one type, real or int32. The result has the widened type.
  Tensor Apply(RuntimeContext& rt, const Tensor& x, const Tensor& weights,
               const Tensor* bias) const;
  // On the inputs of QLinearConv, with `x` in place of the first.
  Tensor ApplyQuantized(RuntimeContext& rt, const Tensor& x) const;

 private:
  WindowAttributes window_;
  int64_t groups_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
