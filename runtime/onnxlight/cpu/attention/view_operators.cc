// The fused nodes between the projections and attention: "View" for an operator that only needs to
// change strides, and "Append" for the Concat that extends a cache.
#include <algorithm>

#include "onnxlight/cpu/attention/cache.h"
#include "onnxlight/cpu/attention/operators.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool HoldsFloats(const Value& value) {
  return IsFloatOrHalf(value.element_type()) && value.shape().ElementCount() != 0;
}

// It has the inputs and the attributes of the node that it stands for. What it throws sends it to
// that node, for the real error.
class ViewKernel final : public TunedKernel {
 public:
  explicit ViewKernel(Attributes& attrs)
      : operator_(
            attrs.Choice<Operator>("operator", {"Cast", "Expand", "Gather", "Reshape", "Slice",
                                                "Split", "Squeeze", "Transpose", "Unsqueeze"})),
        axis_(attrs.Int("axis", 0)),
        allows_zero_(attrs.Bool("allowzero", false)),
        output_count_(attrs.Int("num_outputs", attrs.output_count())) {
    for (const char* name : {"axes", "perm", "split"}) list_.append(attrs.Ints(name));
    for (const char* name : {"to", "saturate", "round_mode"}) attrs.Ignore(name);
  }

 private:
  enum class Operator : uint8_t {
    kCast,
    kExpand,
    kGather,
    kReshape,
    kSlice,
    kSplit,
    kSqueeze,
    kTranspose,
    kUnsqueeze,
  };

  bool TryRun(RuntimeContext& rt) override {
    if (!HoldsFloats(rt.InputValue(0))) return false;
    const View x = View::Of(rt.InputValue(0));
    const Shape list = rt.HasInput(1) ? ReadInts(rt.Input(1), "input 1") : list_;
    if (operator_ == Operator::kSplit) return Split(rt, x, list);
    rt.SetOutput(0, Apply(rt, x, list).ToValue(rt));
    return true;
  }

  View Apply(RuntimeContext& rt, const View& x, const Shape& list) const {
    switch (operator_) {
      case Operator::kExpand:
        return x.Expanded(BroadcastShapes(x.shape(), list));
      case Operator::kGather:
        return Entry(rt, x, list[0]);
      case Operator::kReshape:
        return x.Reshaped(rt, ResolvedShape(x.shape(), list, allows_zero_));
      case Operator::kSlice:
        return Slice(rt, x, list);
      case Operator::kSqueeze:
        return x.Reshaped(rt, Squeezed(x.shape(), list));
      case Operator::kTranspose:
        return x.Transposed(list);
      case Operator::kUnsqueeze:
        return x.Reshaped(rt, Unsqueezed(x.shape(), list));
      default:
        return x.Widened();
    }
  }

  View Entry(RuntimeContext& rt, const View& x, int64_t index) const {
    const int axis = Axis(axis_, x.rank());
    if (index < 0) index += x.dim(axis);
    Require(index >= 0 && index < x.dim(axis), {"an index is outside its axis"});
    Shape shape = x.shape();
    shape.erase(axis);
    return x.Sliced(rt, axis, index, 1).Reshaped(rt, shape);
  }

  // The steps are 1.
  static View Slice(RuntimeContext& rt, View x, const Shape& starts) {
    const Shape ends = ReadInts(rt.Input(2), "ends");
    const Shape axes = Axes(ReadInts(rt.Input(3), "axes"), x.rank());
    Require(starts.rank() == axes.rank() && ends.rank() == axes.rank() &&
                (!rt.HasInput(4) || rt.Input(4).size() == axes.rank()),
            {"the lists of a slice differ in length"});
    for (int i = 0; i < axes.rank(); ++i) {
      const int64_t length = x.shape()[axes[i]];
      const auto within = [&](int64_t at) {
        return std::clamp<int64_t>(at < 0 ? at + length : at, 0, length);
      };
      const int64_t first = within(starts[i]);
      Require(first < within(ends[i]), {"a slice is empty"});
      x = x.Sliced(rt, static_cast<int>(axes[i]), first, within(ends[i]) - first);
    }
    return x;
  }

  bool Split(RuntimeContext& rt, const View& x, Shape lengths) const {
    const int axis = Axis(axis_, x.rank());
    const int count = rt.output_count();
    if (lengths.empty()) lengths = Shape::Filled(count, x.dim(axis) / count);
    if (lengths.rank() != count || output_count_ != count) return false;
    int64_t first = 0;
    for (int i = 0; i < count; first += lengths[i++]) {
      if (lengths[i] <= 0 || lengths[i] > x.dim(axis) - first) return false;
      rt.SetOutput(i, x.Sliced(rt, axis, first, lengths[i]).ToValue(rt));
    }
    return first == x.dim(axis);
  }

  static Shape Squeezed(const Shape& shape, const Shape& given) {
    const Shape axes = Axes(given, shape.rank());
    Shape kept;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const bool goes = axes.empty() ? shape[axis] == 1 : std::ranges::count(axes, axis) != 0;
      if (!goes) kept.push_back(shape[axis]);
    }
    return kept;
  }

  static Shape Unsqueezed(Shape shape, const Shape& given) {
    Shape axes = Axes(given, shape.rank() + given.rank());
    std::ranges::sort(axes);
    for (const int64_t axis : axes) shape.insert(axis, 1);
    return shape;
  }

  Operator operator_;
  int64_t axis_;
  bool allows_zero_;
  int64_t output_count_;
  Shape list_;
};

class Append final : public TunedKernel {
 public:
  explicit Append(Attributes& attrs) : axis_(attrs.Int("axis")) {}

 private:
  bool TryRun(RuntimeContext& rt) override {
    if (!HoldsFloats(rt.InputValue(1))) return false;
    const View recent = View::Of(rt.InputValue(1));
    rt.SetOutput(0, Appended(rt, &rt.InputValue(0), recent, Axis(axis_, recent.rank())));
    return true;
  }

  int64_t axis_;
};

}  // namespace

Shape ResolvedShape(const Shape& from, Shape given, bool allows_zero) {
  int open_axis = -1;
  for (int axis = 0; axis < given.rank(); ++axis) {
    if (given[axis] == 0 && !allows_zero) given[axis] = from[axis];
    if (given[axis] != -1 || open_axis >= 0) continue;
    open_axis = axis;
    given[axis] = 1;
  }
  const int64_t known = given.ElementCount();
  if (open_axis >= 0 && known != 0) given[open_axis] = from.ElementCount() / known;
  Require(given.ElementCount() == from.ElementCount(), {"a shape has another size"});
  return given;
}

void RegisterViewOperators(Backend& backend) {
  RegisterFused(backend, "View", Make<ViewKernel>);
  RegisterFused(backend, "Append", Make<Append>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
