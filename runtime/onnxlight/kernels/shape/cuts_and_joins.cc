// Operators that keep a part of a tensor, or join several.
#include <algorithm>

#include "onnxlight/kernels/shape/parts.h"
#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class Concat final : public KernelBase {
 public:
  Concat(Attributes& attrs, int opset)
      : axis_(opset < 4 ? attrs.Int("axis", 1) : attrs.Int("axis")) {}

  void Run(RuntimeContext& rt) override {
    const auto part = [&](int64_t i) -> const Tensor& { return rt.Input(static_cast<int>(i)); };
    rt.SetOutput(0, Joined(rt, rt.input_count(), part, axis_, false));
  }

 private:
  int64_t axis_;
};

class Split final : public KernelBase {
 public:
  Split(Attributes& attrs, int opset)
      : axis_(attrs.Int("axis", 0)),
        lengths_(attrs.Ints("split")),
        may_be_uneven_(attrs.Int("num_outputs", kUnset) != kUnset),
        has_real_lengths_(opset < 2) {
    const int64_t count = may_be_uneven_ ? attrs.Int("num_outputs") : attrs.output_count();
    Require(count == attrs.output_count() && count > 0,
            {"cannot make ", count, " parts for ", attrs.output_count(), " outputs"});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const int axis = Axis(axis_, x.rank());
    const int64_t total = x.dim(axis);
    const int count = rt.output_count();
    Shape lengths = lengths_;
    if (rt.HasInput(1)) {
      lengths = ReadInts(has_real_lengths_ ? InputAs<int64_t>(rt, 1) : rt.Input(1), "split");
    }
    if (lengths.empty()) {
      Require(may_be_uneven_ || total % count == 0,
              {"an axis of length ", total, " has no ", count, " equal parts"});
    } else {
      Require(!may_be_uneven_, {"split and num_outputs exclude each other"});
      Require(lengths.rank() == count, {"split has ", lengths.rank(), " lengths, not ", count});
      RequirePartition(lengths, total);
    }
    int64_t start = 0;
    for (int i = 0; i < count; ++i) {
      const int64_t length =
          lengths.empty() ? std::min(CeilDiv(total, count), total - start) : lengths[i];
      if (rt.HasOutput(i)) rt.SetOutput(i, SliceAlong(rt, x, axis, start, length));
      start += length;
    }
  }

 private:
  static constexpr int64_t kUnset = -1;  // As onnxruntime reads it.

  int64_t axis_;
  Shape lengths_;
  bool may_be_uneven_;
  bool has_real_lengths_;
};

struct Selection {
  int64_t first = 0;
  int64_t count = 0;
};

Selection Select(int64_t length, int64_t start, int64_t end, int64_t step) {
  if (length == 0) return {};
  if (start < 0) start += length;
  if (end < 0) end += length;
  const int64_t last = step > 0 ? length : length - 1;
  start = std::clamp<int64_t>(start, 0, last);
  end = std::clamp<int64_t>(end, step > 0 ? 0 : -1, last);
  if (step > 0) return {start, end > start ? (end - start - 1) / step + 1 : 0};
  return {start, end < start ? (end - start + 1) / step + 1 : 0};
}

class Slice final : public KernelBase {
 public:
  Slice(Attributes& attrs, int opset)
      : starts_(attrs, "starts", 1, opset < 10),
        ends_(attrs, "ends", 2, opset < 10),
        axes_(attrs, "axes", 3, opset < 10),
        steps_(attrs, "steps", 4, false) {
    RequireInputs(attrs, opset < 10 ? 1 : 3, opset < 10 ? 1 : 5);
    Require(opset >= 10 || attrs.Has("starts"), {"attribute \"starts\" is missing"});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Shape starts = starts_.Read(rt);
    const Shape ends = ends_.Read(rt);
    const int count = starts.rank();
    Shape axes = axes_.Read(rt);
    axes = Axes(axes.empty() ? FirstAxes(count) : axes, x.rank());
    Shape steps = steps_.Read(rt);
    if (steps.empty()) steps = Shape::Filled(count, 1);
    Require(ends.rank() == count && axes.rank() == count && steps.rank() == count,
            {"starts, ends, axes and steps differ in length"});

    Shape shape = x.shape();
    Layout layout{StridesOf(shape)};
    for (int i = 0; i < count; ++i) {
      Require(steps[i] != 0, {"a step is 0"});
      const int64_t axis = axes[i];
      const Selection selection = Select(shape[axis], starts[i], ends[i], steps[i]);
      shape[axis] = selection.count;
      if (selection.count > 0) layout.offset += selection.first * layout.strides[axis];
      // A step that is never taken may be too long to multiply.
      if (selection.count > 1) layout.strides[axis] *= steps[i];
    }
    if (shape.ElementCount() == 0) return rt.SetOutput(0, rt.Allocate(x.type(), shape));
    rt.SetOutput(0, Compacted(rt, x, shape, layout));
  }

 private:
  IntsArgument starts_;
  IntsArgument ends_;
  IntsArgument axes_;
  IntsArgument steps_;
};

class Trilu final : public KernelBase {
 public:
  explicit Trilu(Attributes& attrs) : upper_(attrs.Bool("upper", true)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor x = Unpacked(rt, rt.Input(0));
    Require(x.rank() >= 2, {"the input needs at least 2 dimensions"});
    const int64_t rows = x.dim(-2);
    const int64_t columns = x.dim(-1);
    const int64_t shift =
        std::clamp(rt.HasInput(1) ? ReadInt(rt.Input(1), "k") : 0, -rows, columns);
    Tensor y = rt.Zeros(x.type(), x.shape());
    for (int64_t start = 0, row = 0; start < x.size(); start += columns, row = (row + 1) % rows) {
      const int64_t cut = std::clamp<int64_t>(row + shift + (upper_ ? 0 : 1), 0, columns);
      const int64_t first = start + (upper_ ? cut : 0);
      CopyElements(x, first, y, first, upper_ ? columns - cut : cut);
    }
    rt.SetOutput(0, Packed(rt, y, rt.Input(0).type()));
  }

 private:
  bool upper_;
};

}  // namespace

void RegisterCutsAndJoins() {
  Register<Concat>("Concat", {1, kMany});
  Register<Split>("Split", {1, 2, kMany});
  Register<Slice>("Slice", {1, 5});
  Register<Trilu>("Trilu", {1, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
