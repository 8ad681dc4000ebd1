// The fused node "Rearrange": a Reshape, a Transpose and a Reshape of the planar form of a
// channels-last image, as one copy or none. DepthToSpace and SpaceToDepth are such steps too.
#include <optional>

#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/images.h"
#include "onnxlight/cpu/vector/permutation.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// Throws where Reshape does.
Shape ReshapedTo(const Shape& from, Shape shape, bool allows_zero) {
  for (int i = 0; i < shape.rank(); ++i) {
    if (shape[i] == 0 && !allows_zero) shape[i] = from[i];
  }
  const int64_t size = from.ElementCount();
  if (int64_t* open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = size / std::max<int64_t>(shape.ElementCount(), 1);
  }
  Require(shape.ElementCount() == size, {"the shape does not fit"});
  return shape;
}

// The axes of `parts` in the order in which a channels-last image has them, if they split the
// batch, the channels and the pixels of that planar shape apart.
std::optional<Shape> ChannelsLastOrder(const Shape& parts, const Shape& planar) {
  Shape batch;
  Shape channels;
  Shape pixels;
  int64_t covered = 1;
  for (int axis = 0; axis < parts.rank(); ++axis) {
    const int64_t before = std::exchange(covered, covered * parts[axis]);
    for (const int64_t border : {planar[0], planar[0] * planar[1]}) {
      if (before < border && covered > border) return std::nullopt;
    }
    if (covered <= planar[0]) {
      batch.push_back(axis);
    } else if (covered <= planar[0] * planar[1]) {
      channels.push_back(axis);
    } else {
      pixels.push_back(axis);
    }
  }
  batch.append(pixels);
  batch.append(channels);
  return batch;
}

Shape Reordered(const Shape& values, const Shape& order) {
  Shape result;
  for (const int64_t axis : order) result.push_back(values[axis]);
  return result;
}

class Rearrange final : public TunedKernel {
 public:
  explicit Rearrange(Attributes& attrs)
      : block_(attrs.Int("blocksize", 0)),
        fills_space_(attrs.Bool("to_space", false)),
        has_channels_first_(attrs.Choice("mode", {"DCR", "CRD"}) == 1),
        first_allows_zero_(attrs.Bool("first_allows_zero", false)),
        last_allows_zero_(attrs.Bool("last_allows_zero", false)),
        gives_channels_last_(attrs.Bool("gives_channels_last", false)),
        perm_(attrs.Ints("perm")) {}

 private:
  enum Input : uint8_t { kImage, kFirstShape, kLastShape };
  struct Steps {
    Shape parts;
    Shape perm;
    Shape result;  // Planar.
  };

  bool TryRun(RuntimeContext& rt) override {
    Tensor x = rt.Input(kImage);
    if (x.rank() < 3 || x.empty()) return false;
    const Shape planar = Planar(x.shape());
    const Steps steps = block_ != 0 ? StepsOfBlocks(planar) : StepsOfInputs(rt, planar);
    if (steps.parts.ElementCount() != x.size() || steps.result.ElementCount() != x.size()) {
      return false;
    }
    if (gives_channels_last_ && steps.result.rank() < 3) return false;

    Shape strides = StridesOf(steps.parts);
    if (const std::optional<Shape> order = ChannelsLastOrder(steps.parts, planar)) {
      const Shape stored = StridesOf(Reordered(steps.parts, *order));
      for (int i = 0; i < order->rank(); ++i) strides[(*order)[i]] = stored[i];
    } else {
      x = Permuted(rt, x, planar, Planar(StridesOf(x.shape())));
    }
    rt.SetOutput(0, Copied(rt, x, Reordered(steps.parts, steps.perm),
                           Reordered(strides, steps.perm), steps.result));
    return true;
  }

  Tensor Copied(RuntimeContext& rt, const Tensor& x, const Shape& parts, const Shape& strides,
                const Shape& planar) const {
    if (!gives_channels_last_) return Permuted(rt, x, parts, strides).Reshaped(planar);
    const Shape shape = ChannelsLast(planar);
    if (const std::optional<Shape> order = ChannelsLastOrder(parts, planar)) {
      return Permuted(rt, x, Reordered(parts, *order), Reordered(strides, *order)).Reshaped(shape);
    }
    return Permuted(rt, Permuted(rt, x, parts, strides), shape, ChannelsLast(StridesOf(planar)));
  }

  Steps StepsOfInputs(RuntimeContext& rt, const Shape& planar) const {
    Steps steps;
    steps.parts = ReshapedTo(planar, ReadInts(rt.Input(kFirstShape), "shape"), first_allows_zero_);
    steps.perm = Axes(perm_, steps.parts.rank());
    while (perm_.empty() && steps.perm.rank() < steps.parts.rank()) {
      steps.perm.push_back(steps.perm.rank());
    }
    Require(steps.perm.rank() == steps.parts.rank(), {"perm does not fit"});
    steps.result = Reordered(steps.parts, steps.perm);
    if (rt.HasInput(kLastShape)) {
      steps.result =
          ReshapedTo(steps.result, ReadInts(rt.Input(kLastShape), "shape"), last_allows_zero_);
    }
    return steps;
  }

  // Sizes that the block does not divide give too few elements.
  Steps StepsOfBlocks(const Shape& planar) const {
    Require(planar.rank() == 4 && block_ > 0, {"the blocks do not fit"});
    const int64_t n = planar[0];
    const int64_t r = block_;
    if (fills_space_) {
      const int64_t c = planar[1] / r / r;
      const Shape result{n, c, CheckedMul(planar[2], r), CheckedMul(planar[3], r)};
      if (has_channels_first_)
        return {{n, c, r, r, planar[2], planar[3]}, {0, 1, 4, 2, 5, 3}, result};
      return {{n, r, r, c, planar[2], planar[3]}, {0, 3, 4, 1, 5, 2}, result};
    }
    const int64_t h = planar[2] / r;
    const int64_t w = planar[3] / r;
    return {{n, planar[1], h, r, w, r},
            has_channels_first_ ? Shape{0, 1, 3, 5, 2, 4} : Shape{0, 3, 5, 1, 2, 4},
            {n, CheckedMul(planar[1], CheckedMul(r, r)), h, w}};
  }

  int64_t block_;  // 0 where the inputs give the shapes.
  bool fills_space_;
  bool has_channels_first_;
  bool first_allows_zero_;
  bool last_allows_zero_;
  bool gives_channels_last_;
  Shape perm_;  // Empty for none.
};

}  // namespace

void RegisterRearrange(Backend& backend) { RegisterFused(backend, "Rearrange", Make<Rearrange>); }

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
