// Operators that go from a mask to positions, or back.
#include <algorithm>
#include <string>

#include "onnxlight/kernels/indexing/parts.h"
#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Reads bytes, as a bool from a file may hold any of them.
Tensor TruePositions(RuntimeContext& rt, const Tensor& mask) {
  const auto* in = static_cast<const uint8_t*>(mask.bytes());
  const int64_t count = mask.size() - std::count(in, in + mask.size(), 0);
  Tensor positions = rt.Allocate(kInt64, {count});
  auto* out = positions.MutableData<int64_t>();
  for (int64_t i = 0, found = 0; found < count; ++i) {
    out[found] = i;
    found += in[i] != 0 ? 1 : 0;
  }
  return positions;
}

class Compress final : public KernelBase {
 public:
  explicit Compress(Attributes& attrs)
      : flatten_(!attrs.Has("axis")), axis_(attrs.Int("axis", 0)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor x = flatten_ ? rt.Input(0).Reshaped({rt.Input(0).size()}) : rt.Input(0);
    const int axis = Axis(axis_, x.rank());
    const Tensor& condition = rt.Input(1);
    RequireType(condition, kBool, "condition");
    // As in onnxruntime, a condition that is longer than the axis is cut short.
    const Tensor picks =
        TruePositions(rt, condition.Part(0, {std::min(condition.size(), x.dim(axis))}));
    rt.SetOutput(0, TakeAlong(rt, x, axis, picks.Values<int64_t>()));
  }

 private:
  bool flatten_;
  int64_t axis_;
};

Tensor NonZeroMask(RuntimeContext& rt, const Tensor& x) {
  if (x.type() != kString && !IsComplex(x.type())) return Convert(rt, x, kBool);
  Tensor mask = rt.Allocate(kBool, x.shape());
  bool* out = mask.MutableData<bool>();
  if (x.type() == kString) {
    for (const std::string& text : x.Values<std::string>()) *out++ = !text.empty();
  } else {
    const Tensor parts = Convert(rt, ComplexAsPairs(x), kBool);
    const bool* in = parts.Data<bool>();
    for (int64_t i = 0; i < x.size(); ++i) out[i] = in[2 * i] || in[2 * i + 1];
  }
  return mask;
}

void NonZero(RuntimeContext& rt) {
  const Tensor& x = rt.Input(0);
  Tensor positions = TruePositions(rt, NonZeroMask(rt, x));
  const int64_t count = positions.size();
  auto* rest = positions.MutableData<int64_t>();
  auto* out = rt.Output<int64_t>(0, {x.rank(), count});
  if (x.rank() == 0) return;
  for (int axis = x.rank() - 1; axis > 0; --axis) {
    const int64_t length = x.dim(axis);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t position = rest[i];
      rest[i] = position / length;
      out[axis * count + i] = position % length;
    }
  }
  std::copy_n(rest, count, out);
}

class OneHot final : public KernelBase {
 public:
  OneHot(Attributes& attrs, int opset) : axis_(attrs.Int("axis", -1)), wraps_(opset >= 11) {}

  void Run(RuntimeContext& rt) override {
    const Tensor indices = InputAs<int64_t>(rt, 0);
    const int64_t depth = ReadInt(InputAs<int64_t>(rt, 1), "depth");
    Require(depth > 0, {"depth is ", depth, ", but must be positive"});
    RequireSize(rt.Input(2), 2, "values");
    const Tensor values = Unpacked(rt, rt.Input(2));
    const int axis = Axis(axis_, indices.rank() + 1);
    Shape shape = indices.shape();
    shape.insert(axis, depth);
    Tensor y = Filled(rt, shape, values);
    const int64_t inner = shape.Product(axis + 1, shape.rank());
    const auto* in = indices.Data<int64_t>();
    for (int64_t i = 0; i < indices.size(); ++i) {
      const int64_t hot = in[i] < 0 && wraps_ ? in[i] + depth : in[i];
      if (hot < 0 || hot >= depth) continue;
      CopyElements(values, 1, y, (i / inner * depth + hot) * inner + i % inner, 1);
    }
    rt.SetOutput(0, Packed(rt, y, rt.Input(2).type()));
  }

 private:
  int64_t axis_;
  bool wraps_;
};

}  // namespace

void RegisterMasks() {
  Register<Compress>("Compress", {2, 2});
  Register("NonZero", {1, 1}, NonZero);
  Register<OneHot>("OneHot", {3, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
