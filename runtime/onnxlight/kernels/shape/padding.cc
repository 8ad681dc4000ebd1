// Pad and CenterCropPad.
#include <algorithm>

#include "onnxlight/kernels/shape/parts.h"
#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

enum class PadMode : uint8_t { kConstant, kReflect, kEdge, kWrap };

// Where the input lies in the output, axis by axis.
struct Placement {
  explicit Placement(const Shape& input)
      : output(input),
        kept(input),
        before(Shape::Filled(input.rank(), 0)),
        source{StridesOf(input)} {}

  // Negative amounts crop.
  void Extend(int64_t axis, int64_t front, int64_t back) {
    const int64_t length = kept[axis];
    output[axis] = CheckedAdd(CheckedAdd(front, back), length);
    Require(output[axis] >= 0, {"the pads crop more than axis ", axis, " has"});
    const int64_t skipped = -std::clamp<int64_t>(front, -length, 0);
    kept[axis] = std::max<int64_t>(length - skipped + std::min<int64_t>(back, 0), 0);
    before[axis] = std::max<int64_t>(front, 0);
    if (kept[axis] > 0) source.offset += skipped * source.strides[axis];
  }

  Shape output;
  Shape kept;
  Shape before;
  Layout source;
};

// A null `value` stands for zero.
Tensor PadWithValue(RuntimeContext& rt, const Tensor& input, const Placement& place,
                    const Tensor* value) {
  const Tensor x = Unpacked(rt, input);
  Tensor y =
      value ? Filled(rt, place.output, Unpacked(rt, *value)) : rt.Zeros(x.type(), place.output);
  if (place.kept.ElementCount() > 0) {
    Layout target{StridesOf(place.output)};
    for (int i = 0; i < x.rank(); ++i) target.offset += place.before[i] * target.strides[i];
    CopyStrided(rt, place.kept, x, place.source, y, target);
  }
  return Packed(rt, y, input.type());
}

int64_t SourceIndex(PadMode mode, int64_t index, int64_t length) {
  if (index >= 0 && index < length) return index;
  if (mode == PadMode::kEdge || length == 1) return std::clamp<int64_t>(index, 0, length - 1);
  const int64_t period = mode == PadMode::kWrap ? length : 2 * length - 2;
  const int64_t phase = (index % period + period) % period;
  return phase < length ? phase : period - phase;
}

// Crops first, so the border repeats only what is kept.
Tensor PadFromInput(RuntimeContext& rt, const Tensor& x, const Placement& place, PadMode mode) {
  if (place.output.ElementCount() == 0) return rt.Allocate(x.type(), place.output);
  Require(place.kept.ElementCount() > 0, {"only mode \"constant\" can pad an empty axis"});
  Tensor y = Compacted(rt, x, place.kept, place.source);
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    const int64_t length = place.output[axis];
    if (length == place.kept[axis]) continue;
    Tensor table = rt.Allocate(kInt64, {length});
    int64_t index = -place.before[axis];
    for (int64_t& pick : table.MutableValues<int64_t>()) {
      pick = SourceIndex(mode, index++, place.kept[axis]);
    }
    y = TakeAlong(rt, y, axis, table.Values<int64_t>());
  }
  return y;
}

class Pad final : public KernelBase {
 public:
  Pad(Attributes& attrs, int opset)
      : mode_(attrs.Choice<PadMode>("mode", {"constant", "reflect", "edge", "wrap"})),
        pads_(attrs, opset < 2 ? "paddings" : "pads", 1, opset < 11) {
    RequireInputs(attrs, opset < 11 ? 1 : 2, opset < 11 ? 1 : 4);
    if (opset < 11) value_ = Tensor::Of<float>({1}, {attrs.Float("value", 0)});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Shape pads = pads_.Read(rt);
    const Shape axes =
        rt.HasInput(3) ? Axes(ReadInts(rt.Input(3), "axes"), x.rank()) : FirstAxes(x.rank());
    const int64_t count = axes.rank();
    Require(pads.rank() == 2 * count, {"pads has ", pads.rank(), " entries, not ", 2 * count});
    Placement place(x.shape());
    for (int i = 0; i < count; ++i) place.Extend(axes[i], pads[i], pads[count + i]);
    if (place.kept == x.shape() && place.output == x.shape()) return rt.SetOutput(0, x);
    if (mode_ != PadMode::kConstant) return rt.SetOutput(0, PadFromInput(rt, x, place, mode_));

    Tensor value;
    if (rt.HasInput(2)) {
      value = rt.Input(2);
      RequireType(value, x.type(), "constant_value");
      RequireSize(value, 1, "constant_value");
    } else if (!value_.empty()) {
      value = Convert(rt, value_, x.type());
    }
    rt.SetOutput(0, PadWithValue(rt, x, place, value.empty() ? nullptr : &value));
  }

 private:
  PadMode mode_;
  IntsArgument pads_;
  Tensor value_;
};

class CenterCropPad final : public KernelBase {
 public:
  explicit CenterCropPad(Attributes& attrs) : axes_(attrs.Ints("axes")) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Shape axes = axes_.empty() ? FirstAxes(x.rank()) : Axes(axes_, x.rank());
    RequireSize(rt.Input(1), axes.rank(), "shape");
    const Shape lengths = ReadInts(rt.Input(1), "shape");
    Placement place(x.shape());
    for (int i = 0; i < axes.rank(); ++i) {
      Require(lengths[i] >= 0, {"shape holds the negative ", lengths[i]});
      const int64_t growth = lengths[i] - x.dim(axes[i]);
      place.Extend(axes[i], growth / 2, growth - growth / 2);
    }
    rt.SetOutput(0, PadWithValue(rt, x, place, nullptr));
  }

 private:
  Shape axes_;
};

}  // namespace

void RegisterPadding() {
  Register<Pad>("Pad", {1, 4});
  Register<CenterCropPad>("CenterCropPad", {2, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
