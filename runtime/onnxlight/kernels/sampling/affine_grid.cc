#include "onnxlight/kernels/sampling/parts.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class AffineGrid final : public KernelBase {
 public:
  explicit AffineGrid(Attributes& attrs) : align_corners_(attrs.Bool("align_corners", false)) {}

  void Run(RuntimeContext& rt) override {
    Shape shape = ReadInts(rt.Input(1), "size");
    Require(shape.rank() == 4 || shape.rank() == 5,
            {"size has ", shape.rank(), " entries, not 4 or 5"});
    const int axes = shape.rank() - 2;
    RequireShape(rt.Input(0), {shape[0], axes, axes + 1}, "theta");
    shape.erase(1);
    shape.push_back(axes);
    const DataType type = rt.Input(0).type();
    Dispatch(Reals(), type, [&]<class T>() {
      const Tensor theta = InputAs<T>(rt, 0);
      Tensor grid = rt.Allocate(kTypeOf<T>, shape);
      if (!grid.empty()) Transform(theta.Data<T>(), shape, grid.MutableData<T>());
      SetOutputAs(rt, 0, grid, type);
    });
  }

 private:
  // The centre of a cell, on an axis that runs from -1 to 1.
  double Centre(int64_t index, int64_t length) const {
    const auto twice = static_cast<double>(2 * index);
    if (!align_corners_) return (twice + 1) / static_cast<double>(length) - 1;
    // A lone cell is both corners, and onnxruntime takes it for the last.
    return length > 1 ? twice / static_cast<double>(length - 1) - 1 : 1;
  }

  template <class T>
  void Transform(const T* theta, const Shape& shape, T* out) const {
    const int64_t axes = shape.back();
    const int64_t width = shape[axes], height = shape[axes - 1], depth = axes == 3 ? shape[1] : 1;
    for (int64_t line = 0; line < shape[0] * depth * height; ++line) {
      const T* matrix = theta + line / (depth * height) * axes * (axes + 1);
      const double y = Centre(line % height, height);
      const double z = Centre(line / height % depth, depth);
      for (int64_t i = 0; i < width; ++i) {
        const double x = Centre(i, width);
        for (int64_t k = 0; k < axes; ++k) {
          const T* row = matrix + k * (axes + 1);
          *out++ =
              static_cast<T>(row[0] * x + row[1] * y + (axes == 3 ? row[2] * z : 0) + row[axes]);
        }
      }
    }
  }

  bool align_corners_;
};

}  // namespace

void RegisterAffineGrid() { Register<AffineGrid>("AffineGrid", {2, 2}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
