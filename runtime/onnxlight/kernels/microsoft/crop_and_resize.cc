// TensorFlow's crop_and_resize, with the channels first.
#include <cmath>

#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Where sample `index` of `count` lies, in pixels, between two fractions of an axis.
float SamplePlace(float from, float to, int64_t index, int64_t count, int64_t length) {
  const auto last = static_cast<float>(length - 1);
  if (count == 1) return (from + to) / 2 * last;
  if (index == count - 1) return to * last;
  const float spacing = (to - from) * last / static_cast<float>(count - 1);
  return from * last + static_cast<float>(index) * spacing;
}

class CropAndResize final : public KernelBase {
 public:
  explicit CropAndResize(Attributes& attrs)
      : outside_(attrs.Float("extrapolation_value", 0)),
        takes_nearest_(attrs.Choice("mode", {"bilinear", "nearest"}) == 1) {}

  void Run(RuntimeContext& rt) override {
    if (!IsReal(rt.Input(0).type())) FailType(rt.Input(0).type());
    const Tensor x = InputAs<float>(rt, 0);
    const Tensor boxes = InputAs<float>(rt, 1);
    const Shape images = ReadInts(rt.Input(2), "batch_indices");
    RequireRank(x, 4, "X");
    RequireShape(boxes, {images.rank(), 4}, "rois");
    RequireSize(rt.Input(3), 2, "crop_size");
    const Shape size = ReadInts(rt.Input(3), "crop_size");
    for (const int64_t image : images) {
      Require(image >= 0 && image < x.dim(0),
              {"batch_indices has ", image, ", and there are ", x.dim(0), " images"});
    }
    const int64_t channels = x.dim(1);
    Tensor y = rt.Allocate(kFloat, {images.rank(), channels, size[0], size[1]});
    auto* out = y.MutableData<float>();
    rt.ParallelFor(y.size(), 40, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t plane = i / size[1] / size[0];
        const float* box = boxes.Data<float>() + plane / channels * 4;
        out[i] = Sample(x, images[plane / channels] * channels + plane % channels,
                        SamplePlace(box[0], box[2], i / size[1] % size[0], size[0], x.dim(2)),
                        SamplePlace(box[1], box[3], i % size[1], size[1], x.dim(3)));
      }
    });
    SetOutputAs(rt, 0, y, rt.Input(0).type());
  }

 private:
  float Sample(const Tensor& x, int64_t plane, float row, float column) const {
    const int64_t height = x.dim(2);
    const int64_t width = x.dim(3);
    const auto is_inside = [](double place, int64_t length) {
      return place >= 0 && place <= static_cast<double>(length - 1);
    };
    if (!is_inside(row, height) || !is_inside(column, width)) return outside_;
    const float* pixels = x.Data<float>() + plane * height * width;
    const auto at = [&](float y, float z) {
      return pixels[static_cast<int64_t>(y) * width + static_cast<int64_t>(z)];
    };
    if (takes_nearest_) return at(std::round(row), std::round(column));
    const auto along_row = [&](float y) {
      const float left = at(y, std::floor(column));
      return left + (at(y, std::ceil(column)) - left) * (column - std::floor(column));
    };
    const float top = along_row(std::floor(row));
    return top + (along_row(std::ceil(row)) - top) * (row - std::floor(row));
  }

  float outside_;
  bool takes_nearest_;
};

}  // namespace

void RegisterCropAndResize() { Register<CropAndResize>("com.microsoft:CropAndResize", {4, 4}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
