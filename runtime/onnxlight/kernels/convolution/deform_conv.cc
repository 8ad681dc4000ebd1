#include <cmath>
#include <vector>

#include "onnxlight/kernels/convolution/convolve.h"
#include "onnxlight/kernels/convolution/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// The pixels around a point, and their weights in a linear interpolation. There are never more of
// them than the image has pixels.
template <class T>
class Neighbours {
 public:
  void Reset(T weight) { pixels_.assign(1, {0, weight}); }

  // Takes the axes from first to last.
  void AddAxis(T coordinate, int64_t length) {
    if (!(coordinate > -1 && coordinate < static_cast<T>(length))) return pixels_.clear();
    const T whole = std::floor(coordinate);
    const T fraction = coordinate - whole;
    const auto lower = static_cast<int64_t>(whole);
    previous_.swap(pixels_);
    pixels_.clear();
    for (const Pixel& pixel : previous_) {
      const int64_t index = pixel.index * length + lower;
      if (lower >= 0 && lower < length) pixels_.push_back({index, pixel.weight * (1 - fraction)});
      if (lower + 1 < length && fraction > 0)
        pixels_.push_back({index + 1, pixel.weight * fraction});
    }
  }

  T Sample(const T* image) const {
    T sum = 0;
    for (const Pixel& pixel : pixels_) sum += pixel.weight * image[pixel.index];
    return sum;
  }

 private:
  struct Pixel {
    int64_t index;
    T weight;
  };

  std::vector<Pixel> pixels_;
  std::vector<Pixel> previous_;
};

void Unravel(const Window& window, int64_t index, int64_t WindowAxis::*length, Shape& place) {
  for (int i = window.rank() - 1; i >= 0; --i) {
    place[i] = index % window.axes[i].*length;
    index /= window.axes[i].*length;
  }
}

// Builds column matrices from taps that are moved by offsets.
template <class T>
struct DeformedColumns {
  MatrixView<T> operator()(const ColumnTile& tile, T* columns) const {
    const int64_t shared = channels.inputs() / offset_groups;
    const int64_t first = tile.group * channels.group_inputs;
    const int64_t last = first + channels.group_inputs;
    for (int64_t begin = first; begin < last;) {
      const int64_t offset_group = begin / shared;
      const int64_t end = std::min(last, (offset_group + 1) * shared);
      Fill(tile, offset_group, {begin, end},
           columns + (begin - first) * window.tap_count * tile.positions.size());
      begin = end;
    }
    return {columns, tile.positions.size()};
  }

  // The rows of channels that share their offsets.
  void Fill(const ColumnTile& tile, int64_t offset_group, IndexRange inputs, T* rows) const {
    const int rank = window.rank();
    const int64_t count = window.position_count;
    const T* images = x + (tile.image * channels.inputs() + inputs.begin) * window.image_size;
    Shape tap_place = Shape::Filled(rank, 0);
    Shape place = tap_place;
    Neighbours<T> neighbours;
    for (int64_t tap = 0; tap < window.tap_count; ++tap) {
      Unravel(window, tap, &WindowAxis::kernel, tap_place);
      const int64_t plane = (tile.image * offset_groups + offset_group) * window.tap_count + tap;
      for (int64_t column = 0; column < tile.positions.size(); ++column) {
        const int64_t position = tile.positions.begin + column;
        Unravel(window, position, &WindowAxis::positions, place);
        neighbours.Reset(mask == nullptr ? T{1} : mask[plane * count + position]);
        for (int i = 0; i < rank; ++i) {
          const WindowAxis& axis = window.axes[i];
          const T offset = offsets[(plane * rank + i) * count + position];
          neighbours.AddAxis(static_cast<T>(axis.Pixel(place[i], tap_place[i])) + offset,
                             axis.image);
        }
        for (int64_t channel = 0; channel < inputs.size(); ++channel) {
          rows[(channel * window.tap_count + tap) * tile.positions.size() + column] =
              neighbours.Sample(images + channel * window.image_size);
        }
      }
    }
  }

  const ConvChannels& channels;
  const Window& window;
  int64_t offset_groups;
  const T* x;
  const T* offsets;
  const T* mask;
};

class DeformConv final : public KernelBase {
 public:
  explicit DeformConv(Attributes& attrs)
      : window_(WindowAttributes::OfConv(attrs)),
        groups_(attrs.Int("group", 1)),
        offset_groups_(attrs.Int("offset_group", 1)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Shape& weights = rt.Input(1).shape();
    const ConvChannels channels = ConvChannels::OfConv(x.shape(), weights, groups_);
    const Window window = window_.Slide(x.shape(), weights);
    Require(offset_groups_ > 0 && channels.inputs() % offset_groups_ == 0,
            {channels.inputs(), " channels do not split into ", offset_groups_, " offset groups"});
    const int64_t planes = CheckedMul(offset_groups_, window.tap_count);
    RequireShape(rt.Input(2),
                 window.PositionsShape(channels.batch, CheckedMul(planes, window.rank())),
                 "offset");
    const bool has_mask = rt.HasInput(4);
    if (has_mask) RequireShape(rt.Input(4), window.PositionsShape(channels.batch, planes), "mask");

    Dispatch(Reals(), x.type(), [&]<class T>() {
      Tensor y =
          StartFromBias(rt, kTypeOf<T>, window.PositionsShape(channels.batch, channels.outputs()),
                        rt.OptionalInput(3));
      const Tensor wide = InputAs<T>(rt, 0);
      const Tensor offsets = InputAs<T>(rt, 2);
      const Tensor mask = has_mask ? InputAs<T>(rt, 4) : Tensor();
      const DeformedColumns<T> unfold{channels,          window,
                                      offset_groups_,    wide.Data<T>(),
                                      offsets.Data<T>(), has_mask ? mask.Data<T>() : nullptr};
      if (!x.empty()) AddFilteredColumns<T>(rt, channels, window, InputAs<T>(rt, 1), y, unfold);
      SetOutputAs(rt, 0, y, x.type());
    });
  }

 private:
  WindowAttributes window_;
  int64_t groups_;
  int64_t offset_groups_;
};

}  // namespace

void RegisterDeformConv() { Register<DeformConv>("DeformConv", {3, 5}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
