// GroupNormalization, and InstanceNormalization, which has a group for each channel.
#include "onnxlight/kernels/normalization/register.h"
#include "onnxlight/kernels/normalization/rows.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

int64_t ChannelCount(const Tensor& x) {
  Require(x.rank() >= 2, {"the input has rank ", x.rank(), "; expected at least 2"});
  return x.dim(1);
}

// `parts` is the length of the scale and the bias: the number of channels, or of groups.
void NormalizeGroups(RuntimeContext& rt, int64_t groups, int64_t parts, float epsilon) {
  const Tensor& x = rt.Input(0);
  RequireSize(rt.Input(1), parts, "the scale");
  RequireSize(rt.Input(2), parts, "the bias");
  Dispatch(Reals(), x.type(), [&]<class T>() {
    if (x.empty()) return rt.SetOutput(0, x);
    const Tensor wide = InputAs<T>(rt, 0);
    const Tensor scale = InputAs<T>(rt, 1);
    const Tensor bias = InputAs<T>(rt, 2);
    Tensor y = rt.Allocate(kTypeOf<T>, x.shape());
    const int64_t group_parts = parts / groups;
    const int64_t part_size = x.size() / x.dim(0) / parts;
    const int64_t group_size = group_parts * part_size;
    rt.ParallelFor(
        x.dim(0) * groups, 6 * static_cast<double>(group_size), [&](int64_t begin, int64_t end) {
          for (int64_t group = begin; group < end; ++group) {
            const Moments moments = MomentsOf(wide.Data<T>() + group * group_size, group_size);
            for (int64_t part = group * group_parts; part < (group + 1) * group_parts; ++part) {
              Rescale(wide.Data<T>() + part * part_size, part_size, moments.mean,
                      scale.Data<T>()[part % parts] * moments.InverseDeviation(epsilon),
                      bias.Data<T>()[part % parts], y.MutableData<T>() + part * part_size);
            }
          }
        });
    SetOutputAs(rt, 0, y, x.type());
  });
}

class InstanceNormalization final : public KernelBase {
 public:
  explicit InstanceNormalization(Attributes& attrs) : epsilon_(attrs.Float("epsilon", 1e-5F)) {}

  void Run(RuntimeContext& rt) override {
    const int64_t channels = ChannelCount(rt.Input(0));
    NormalizeGroups(rt, channels, channels, epsilon_);
  }

 private:
  float epsilon_;
};

class GroupNormalization final : public KernelBase {
 public:
  GroupNormalization(Attributes& attrs, int opset)
      : groups_(attrs.Int("num_groups")),
        epsilon_(attrs.Float("epsilon", 1e-5F)),
        scales_groups_(opset < 21) {
    attrs.Ignore("stash_type");  // Sums are always taken in double.
  }

  void Run(RuntimeContext& rt) override {
    const int64_t channels = ChannelCount(rt.Input(0));
    Require(groups_ > 0 && channels % groups_ == 0,
            {channels, " channels do not split into ", groups_, " groups"});
    // Exporters wrote a scale for each channel before opset 21 said so.
    const bool is_by_group = scales_groups_ && rt.Input(1).size() != channels;
    NormalizeGroups(rt, groups_, is_by_group ? groups_ : channels, epsilon_);
  }

 private:
  int64_t groups_;
  float epsilon_;
  bool scales_groups_;
};

}  // namespace

void RegisterGroupNorm() {
  Register<InstanceNormalization>("InstanceNormalization", {3, 3});
  Register<GroupNormalization>("GroupNormalization", {3, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
