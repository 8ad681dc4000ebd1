#include "onnxlight/kernels/attention/rotary.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class RotaryEmbedding final : public KernelBase {
 public:
  explicit RotaryEmbedding(Attributes& attrs)
      : heads_(attrs.Int("num_heads", 0)),
        features_(attrs.Int("rotary_embedding_dim", 0)),
        interleaved_(attrs.Bool("interleaved", false)) {
    // Neither changes what onnxruntime computes.
    attrs.Ignore("is_packed_batching");
    attrs.Ignore("scale");
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Require(x.rank() == 3 || x.rank() == 4, {"the input has rank ", x.rank(), "; expected 3 or 4"});
    const Rotation rotation{rt.Input(2), rt.Input(3), interleaved_};
    RequireRank(rotation.cosines, 2, "cos_cache");
    Tensor positions = rt.Input(1);
    if (positions.rank() < 2) {
      const int64_t first = ReadInt(positions, "position_ids");
      positions = MakePositions(rt, x.dim(0), x.dim(-2), [&](int64_t /*item*/, int64_t token) {
        return CheckedAdd(first, token);
      });
    }
    // Where all features are turned, the tables tell the size of a head.
    const int64_t size = 2 * rotation.cosines.dim(1);
    const int64_t heads = heads_ == 0 && features_ == 0 && size > 0 ? x.dim(-1) / size : heads_;
    rt.SetOutput(0, rotation.ApplyToInput(rt, x, positions, heads, features_));
  }

 private:
  int64_t heads_;
  int64_t features_;
  bool interleaved_;
};

}  // namespace

void RegisterMicrosoftRotaryEmbedding() {
  Register<RotaryEmbedding>("com.microsoft:RotaryEmbedding", {4, 4});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
