// Operators that make a tensor from attributes, scalars or a shape.
#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "onnxlight/core/exchange.h"
#include "onnxlight/kernels/shape/parts.h"
#include "onnxlight/kernels/toolkit/slices.h"
#include "onnxlight/ops/attributes.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

Tensor ConstantValue(Attributes& attrs) {
  const ops::AttributeList& all = attrs.node().attribute();
  Require(all.size() == 1, {"needs one value attribute, but has ", all.size()});
  const std::string& name = all.Get(0).name();
  if (name == "value" || name == "sparse_value") return attrs.TensorValue(name)->ReadOnly();
  const std::optional<TensorProto> tensor = ops::ConstantTensor(*attrs.Find(name));
  if (!tensor) wire::Fail(wire::kBadModel, {"attribute ", utils::Quoted(name), " is no value"});
  return FromProto(*tensor).ReadOnly();
}

class Constant final : public KernelBase {
 public:
  explicit Constant(Attributes& attrs) : value_(ConstantValue(attrs)) {}
  void Run(RuntimeContext& rt) override { rt.SetOutput(0, value_); }

 private:
  Tensor value_;
};

class ConstantOfShape final : public KernelBase {
 public:
  explicit ConstantOfShape(Attributes& attrs)
      : value_(attrs.TensorValue("value").value_or(Tensor::Of<float>({}, {0}))) {
    RequireSize(value_, 1, "value");
  }
  void Run(RuntimeContext& rt) override {
    rt.SetOutput(0, Filled(rt, ReadInts(rt.Input(0), "the shape"), value_));
  }

 private:
  Tensor value_;
};

class EyeLike final : public KernelBase {
 public:
  explicit EyeLike(Attributes& attrs) : type_(attrs.Type("dtype")), diagonal_(attrs.Int("k", 0)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    RequireRank(x, 2, "the input");
    const int64_t rows = x.dim(0);
    const int64_t columns = x.dim(1);
    const int64_t shift = std::clamp(diagonal_, -rows, columns);
    Tensor y = rt.Zeros(kUint8, x.shape());
    auto* out = y.MutableData<uint8_t>();
    for (int64_t i = std::max<int64_t>(0, -shift); i < std::min(rows, columns - shift); ++i) {
      out[i * columns + i + shift] = 1;
    }
    SetOutputAs(rt, 0, y, type_ == kUndefined ? x.type() : type_);
  }

 private:
  DataType type_;
  int64_t diagonal_;
};

// In unsigned arithmetic, as the distance between two int64 values may not be one.
template <class T>
Tensor IntegerRange(RuntimeContext& rt) {
  const int64_t start = ReadInt(rt.Input(0), "start");
  const int64_t limit = ReadInt(rt.Input(1), "limit");
  const int64_t delta = ReadInt(rt.Input(2), "delta");
  Require(delta != 0, {"delta is 0"});
  const auto first = static_cast<uint64_t>(start);
  const auto last = static_cast<uint64_t>(limit);
  const auto step = static_cast<uint64_t>(delta);
  uint64_t count = 0;
  if (delta > 0 && start < limit) count = (last - first - 1) / step + 1;
  if (delta < 0 && start > limit) count = (first - last - 1) / (0 - step) + 1;
  Tensor y = rt.Allocate(kTypeOf<T>, {static_cast<int64_t>(std::min<uint64_t>(count, INT64_MAX))});
  T* out = y.MutableData<T>();
  for (uint64_t i = 0; i < count; ++i) out[i] = static_cast<T>(first + i * step);
  return y;
}

template <class T>
Tensor RealRange(RuntimeContext& rt) {
  const double start = ReadReal(rt.Input(0), "start");
  const double delta = ReadReal(rt.Input(2), "delta");
  Require(delta != 0, {"delta is 0"});
  const double steps = std::ceil((ReadReal(rt.Input(1), "limit") - start) / delta);
  Require(!std::isnan(steps), {"the number of elements is NaN"});
  const auto count = NumberCast<int64_t>(std::max(steps, 0.0));
  Tensor y = rt.Allocate(kTypeOf<T>, {count});
  T* out = y.MutableData<T>();
  for (int64_t i = 0; i < count; ++i)
    out[i] = static_cast<T>(start + static_cast<double>(i) * delta);
  return y;
}

class Range final : public KernelBase {
 public:
  // No sum is carried along, and each element is computed in double, which serves any stash_type.
  explicit Range(Attributes& attrs) { attrs.Ignore("stash_type"); }

  void Run(RuntimeContext& rt) override {
    const DataType type = rt.Input(0).type();
    RequireType(rt.Input(1), type, "limit");
    RequireType(rt.Input(2), type, "delta");
    Dispatch(Reals::With<int16_t, int32_t, int64_t>(), type, [&]<class T>() {
      if constexpr (std::is_integral_v<T>) {
        rt.SetOutput(0, IntegerRange<T>(rt));
      } else {
        SetOutputAs(rt, 0, RealRange<T>(rt), type);
      }
    });
  }
};

class ShapeOf final : public KernelBase {
 public:
  explicit ShapeOf(Attributes& attrs)
      : start_(attrs.Int("start", 0)), end_(attrs.Int("end", INT64_MAX)) {}

  void Run(RuntimeContext& rt) override {
    const Shape& shape = rt.InputValue(0).shape();
    const auto place = [rank = int64_t{shape.rank()}](int64_t axis) {
      return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    const int64_t first = place(start_);
    const int64_t count = std::max<int64_t>(place(end_) - first, 0);
    std::copy_n(shape.data() + first, count, rt.Output<int64_t>(0, {count}));
  }

 private:
  int64_t start_;
  int64_t end_;
};

void SizeOf(RuntimeContext& rt) {
  *rt.Output<int64_t>(0, {}) = rt.InputValue(0).shape().ElementCount();
}

}  // namespace

void RegisterGenerators() {
  Register<Constant>("Constant", {0, 0});
  Register<ConstantOfShape>("ConstantOfShape", {1, 1});
  Register<EyeLike>("EyeLike", {1, 1});
  Register<Range>("Range", {3, 3});
  Register<ShapeOf>("Shape", {1, 1});
  Register("Size", {1, 1}, SizeOf);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
