#include "onnxlight/kernels/convolution/convolve.h"

#include "onnxlight/kernels/convolution/columns.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

Tensor StartFromBias(RuntimeContext& rt, DataType type, const Shape& shape, const Tensor* bias) {
  if (bias == nullptr) return rt.Zeros(type, shape);
  // Some exporters write one value for all channels, which ONNX's reference spreads.
  if (bias->size() != 1) RequireShape(*bias, {shape[1]}, "the bias");
  Tensor y = rt.Allocate(type, shape);
  if (y.empty()) return y;
  Layout along_channels{Shape::Filled(shape.rank(), 0)};
  along_channels.strides[1] = bias->size() == 1 ? 0 : 1;
  CopyStrided(rt, shape, Convert(rt, *bias, type), along_channels, y, {StridesOf(shape)});
  return y;
}

template <class T>
void AddFilteredColumns(RuntimeContext& rt, const ConvChannels& channels, const Window& window,
                        const Tensor& weights, Tensor& y,
                        utils::FunctionRef<MatrixView<T>(const ColumnTile&, T* scratch)> unfold) {
  if (y.empty() || weights.empty()) return;
  const int64_t rows = channels.group_inputs * window.tap_count;
  const int64_t width = ColumnsInTile(rows, window);
  const int64_t tiles = CeilDiv(window.position_count, width);
  const int64_t filters = channels.group_outputs;
  const T* all_weights = weights.Data<T>();
  T* out = y.MutableData<T>();
  const double cost = static_cast<double>(filters * rows) * static_cast<double>(width);
  rt.ParallelFor(channels.batch * channels.groups * tiles, cost, [&](int64_t begin, int64_t end) {
    Tensor scratch = rt.Allocate(kTypeOf<T>, {rows, width});
    for (int64_t task = begin; task < end; ++task) {
      rt.ThrowIfCancelled();
      const int64_t block = task / tiles;
      const int64_t first = task % tiles * width;
      const ColumnTile tile{block / channels.groups,
                            block % channels.groups,
                            {first, std::min(first + width, window.position_count)}};
      AddProduct<T>(rt, filters, tile.positions.size(), rows,
                    {all_weights + tile.group * filters * rows, rows},
                    unfold(tile, scratch.MutableData<T>()),
                    out + block * filters * window.position_count + first, window.position_count);
    }
  });
}

template void AddFilteredColumns<float>(
    RuntimeContext&, const ConvChannels&, const Window&, const Tensor&, Tensor&,
    utils::FunctionRef<MatrixView<float>(const ColumnTile&, float*)>);
template void AddFilteredColumns<double>(
    RuntimeContext&, const ConvChannels&, const Window&, const Tensor&, Tensor&,
    utils::FunctionRef<MatrixView<double>(const ColumnTile&, double*)>);

Tensor Convolution::Apply(RuntimeContext& rt, const Tensor& x, const Tensor& weights,
                          const Tensor* bias) const {
  RequireType(weights, x.type(), "the weights");
  const ConvChannels channels = ConvChannels::OfConv(x.shape(), weights.shape(), groups_);
  const Window window = window_.Slide(x.shape(), weights.shape());
  Tensor y;
  Dispatch(Reals::With<int32_t>(), x.type(), [&]<class T>() {
    y = StartFromBias(rt, kTypeOf<T>, window.PositionsShape(channels.batch, channels.outputs()),
                      bias);
    if (x.empty()) return;
    const Tensor wide = Convert(rt, x, kTypeOf<T>);
    const auto unfold = [&](const ColumnTile& tile, T* scratch) -> MatrixView<T> {
      const int64_t channel = tile.image * channels.inputs() + tile.group * channels.group_inputs;
      const T* images = wide.Data<T>() + channel * window.image_size;
      if (window.IsPointwise()) return {images + tile.positions.begin, window.image_size};
      Unfold(window, images, channels.group_inputs, tile.positions, scratch);
      return {scratch, tile.positions.size()};
    };
    AddFilteredColumns<T>(rt, channels, window, Convert(rt, weights, kTypeOf<T>), y, unfold);
  });
  return y;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
