// Operators that reorder or repeat elements.
#include <algorithm>

#include "onnxlight/kernels/shape/parts.h"
#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class Transpose final : public KernelBase {
 public:
  explicit Transpose(Attributes& attrs) : perm_(attrs.Ints("perm")) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Shape perm = perm_.empty() ? FirstAxes(x.rank()) : Axes(perm_, x.rank());
    if (perm_.empty()) std::reverse(perm.begin(), perm.end());
    Require(perm.rank() == x.rank(), {"perm has ", perm.rank(), " axes, not ", x.rank()});
    rt.SetOutput(0, Transposed(rt, x, perm));
  }

 private:
  Shape perm_;
};

void Expand(RuntimeContext& rt) {
  const Tensor& x = rt.Input(0);
  const Shape shape = ReadInts(rt.Input(1), "shape");
  for (const int64_t length : shape) Require(length >= 0, {"shape holds the negative ", length});
  rt.SetOutput(0, Expanded(rt, x, BroadcastShapes(x.shape(), shape)));
}

class Tile final : public KernelBase {
 public:
  Tile(Attributes& attrs, int opset) : one_axis_(opset < 6) {
    RequireInputs(attrs, one_axis_ ? 3 : 2, one_axis_ ? 3 : 2);
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Shape repeats = Repeats(rt, x.rank());
    const Shape strides = StridesOf(x.shape());
    Shape shape = x.shape();
    Shape walk;
    Layout layout;
    for (int i = 0; i < x.rank(); ++i) {
      Require(repeats[i] >= 0, {"repeats holds the negative ", repeats[i]});
      shape[i] = CheckedMul(shape[i], repeats[i]);
      if (repeats[i] != 1) {
        walk.push_back(repeats[i]);
        layout.strides.push_back(0);
      }
      walk.push_back(x.dim(i));
      layout.strides.push_back(strides[i]);
    }
    if (shape.ElementCount() == 0) return rt.SetOutput(0, rt.Allocate(x.type(), shape));
    rt.SetOutput(0, Compacted(rt, x, walk, layout).Reshaped(shape));
  }

 private:
  Shape Repeats(const RuntimeContext& rt, int rank) const {
    if (!one_axis_) {
      RequireSize(rt.Input(1), rank, "repeats");
      return ReadInts(rt.Input(1), "repeats");
    }
    Shape repeats = Shape::Filled(rank, 1);
    const int axis = Axis(NumberCast<int64_t>(ReadReal(rt.Input(2), "axis")), rank);
    repeats[axis] = NumberCast<int64_t>(ReadReal(rt.Input(1), "tiles"));
    return repeats;
  }

  bool one_axis_;
};

int64_t BlockSize(Attributes& attrs) {
  const int64_t size = attrs.Int("blocksize");
  Require(size > 0, {"blocksize is ", size, ", but must be positive"});
  return size;
}

bool IsChannelFirst(Attributes& attrs) { return attrs.Choice("mode", {"DCR", "CRD"}) == 1; }

class DepthToSpace final : public KernelBase {
 public:
  explicit DepthToSpace(Attributes& attrs)
      : block_(BlockSize(attrs)), channel_first_(IsChannelFirst(attrs)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    RequireRank(x, 4, "the input");
    const int64_t area = CheckedMul(block_, block_);
    Require(x.dim(1) % area == 0, {x.dim(1), " channels do not make blocks of ", area});
    const int64_t n = x.dim(0), c = x.dim(1) / area, h = x.dim(2), w = x.dim(3);
    const Tensor y =
        channel_first_
            ? Transposed(rt, x.Reshaped({n, c, block_, block_, h, w}), {0, 1, 4, 2, 5, 3})
            : Transposed(rt, x.Reshaped({n, block_, block_, c, h, w}), {0, 3, 4, 1, 5, 2});
    rt.SetOutput(0, y.Reshaped({n, c, h * block_, w * block_}));
  }

 private:
  int64_t block_;
  bool channel_first_;
};

class SpaceToDepth final : public KernelBase {
 public:
  explicit SpaceToDepth(Attributes& attrs)
      : block_(BlockSize(attrs)), channel_first_(IsChannelFirst(attrs)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    RequireRank(x, 4, "the input");
    Require(x.dim(2) % block_ == 0 && x.dim(3) % block_ == 0,
            {"height and width must be multiples of blocksize ", block_});
    const int64_t n = x.dim(0), c = x.dim(1), h = x.dim(2) / block_, w = x.dim(3) / block_;
    const Shape order = channel_first_ ? Shape{0, 1, 3, 5, 2, 4} : Shape{0, 3, 5, 1, 2, 4};
    const Tensor y = Transposed(rt, x.Reshaped({n, c, h, block_, w, block_}), order);
    rt.SetOutput(0, y.Reshaped({n, c * block_ * block_, h, w}));
  }

 private:
  int64_t block_;
  bool channel_first_;
};

class ReverseSequence final : public KernelBase {
 public:
  explicit ReverseSequence(Attributes& attrs) : time_axis_(attrs.Int("time_axis", 0)) {
    const int64_t batch_axis = attrs.Int("batch_axis", 1);
    Require((time_axis_ == 0 && batch_axis == 1) || (time_axis_ == 1 && batch_axis == 0),
            {"of time_axis and batch_axis, one must be 0 and the other 1"});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Require(x.rank() >= 2, {"the input needs at least 2 dimensions"});
    const int64_t steps = x.dim(time_axis_);
    const int64_t batch = x.dim(1 - time_axis_);
    RequireShape(rt.Input(1), {batch}, "sequence_lens");
    const Shape lengths = ReadInts(rt.Input(1), "sequence_lens");
    for (const int64_t length : lengths) {
      Require(length >= 0 && length <= steps, {"length ", length, " is outside [0, ", steps, "]"});
    }
    if (x.empty()) return rt.SetOutput(0, x);
    Tensor table = rt.Allocate(kInt64, {steps * batch});
    auto* rows = table.MutableData<int64_t>();
    const auto row = [&](int64_t b, int64_t t) {
      return time_axis_ == 0 ? t * batch + b : b * steps + t;
    };
    for (int64_t b = 0; b < batch; ++b) {
      for (int64_t t = 0; t < steps; ++t) {
        rows[row(b, t)] = row(b, t < lengths[b] ? lengths[b] - 1 - t : t);
      }
    }
    rt.SetOutput(0, TakeRows(rt, x, 1, table.Values<int64_t>(), x.shape()));
  }

 private:
  int64_t time_axis_;
};

}  // namespace

void RegisterRearrangements() {
  Register<Transpose>("Transpose", {1, 1});
  Register("Expand", {2, 2}, Expand);
  Register<Tile>("Tile", {2, 3});
  Register<DepthToSpace>("DepthToSpace", {1, 1});
  Register<SpaceToDepth>("SpaceToDepth", {1, 1});
  Register<ReverseSequence>("ReverseSequence", {2, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
