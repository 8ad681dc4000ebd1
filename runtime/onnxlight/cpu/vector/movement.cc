// Operators that only move elements.
#include <cstring>

#include "onnxlight/cpu/support/transpose.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/vector.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// For elements of four bytes whose last axis moves, which comes to transposing many matrices.
class Transpose final : public TunedKernel {
 public:
  explicit Transpose(Attributes& attrs) : perm_(attrs.Ints("perm")) {}

 private:
  struct Axis {
    int64_t size;
    int64_t from_stride;
    int64_t to_stride;
  };
  static constexpr int kMostAxes = 8;

  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const int rank = x.rank();
    if (x.size() < 64 || BitsOf(x.type()) != 32 || rank > kMostAxes || rank != perm_.rank()) {
      return false;
    }
    const Shape perm = Axes(perm_, rank);
    const Shape strides = StridesOf(x.shape());
    Shape shape = x.shape();
    // From the innermost of the result outward, with those merged that stay neighbours.
    Axis axes[kMostAxes] = {};
    int count = 0;
    int64_t to_stride = 1;
    for (int i = rank; i-- > 0; to_stride *= shape[i]) {
      shape[i] = x.dim(perm[i]);
      if (shape[i] == 1) continue;
      if (count != 0 && axes[count - 1].from_stride * axes[count - 1].size == strides[perm[i]]) {
        axes[count - 1].size *= shape[i];
      } else {
        axes[count++] = {shape[i], strides[perm[i]], to_stride};
      }
    }
    if (axes[0].from_stride == 1) return false;
    std::swap(axes[1], *std::ranges::find(axes, 1, &Axis::from_stride));
    TransposeMatrices(rt, static_cast<const float*>(x.bytes()),
                      static_cast<float*>(rt.Output(0, x.type(), shape).mutable_bytes()),
                      {axes, axes + count}, x.size());
    return true;
  }

  // The first axis is compact in the result, and the second in the input.
  static void TransposeMatrices(RuntimeContext& rt, const float* from, float* to,
                                std::span<const Axis> axes, int64_t size) {
    constexpr int64_t kBand = 64;
    const Axis rows = axes[0];
    const Axis columns = axes[1];
    const int64_t bands = CeilDiv(rows.size, kBand);
    const auto cost = static_cast<double>(std::min(rows.size, kBand) * columns.size) / 2;
    rt.ParallelFor(size / rows.size / columns.size * bands, cost, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t first = task % bands * kBand;
        const float* source = from + first * rows.from_stride;
        float* target = to + first;
        for (int64_t i = 2, rest = task / bands; rest != 0; rest /= axes[i++].size) {
          source += rest % axes[i].size * axes[i].from_stride;
          target += rest % axes[i].size * axes[i].to_stride;
        }
        TransposeMatrix(source, rows.from_stride, target, columns.to_stride,
                        std::min(kBand, rows.size - first), columns.size);
      }
    });
  }

  Shape perm_;
};

}  // namespace

void RegisterMovement(Backend& backend) { Replace(backend, "Transpose", Make<Transpose>); }

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
