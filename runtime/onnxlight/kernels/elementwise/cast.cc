// Cast, CastLike and BitCast.
#include <cstring>
#include <string>

#include "absl/strings/match.h"
#include "onnxlight/kernels/elementwise/loops.h"
#include "onnxlight/kernels/elementwise/number_text.h"
#include "onnxlight/kernels/toolkit/small_floats.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

Float8Rules ReadRules(Attributes& attrs) {
  Float8Rules rules(attrs);
  rules.e8m0_rounding =
      attrs.Choice<Float8Rules::Rounding>("round_mode", {"up", "down", "nearest"});
  return rules;
}

// Before opset 6, `to` is the name of the type.
DataType ReadTarget(Attributes& attrs, bool by_name) {
  Require(attrs.Has("to"), {"attribute \"to\" is missing"});
  if (!by_name) {
    const DataType type = attrs.Type("to");
    Require(type != kUndefined, {"attribute \"to\" names no type"});
    return type;
  }
  const std::string name = attrs.String("to");
  for (int type = kFloat; type <= kUint64; ++type) {
    if (absl::EqualsIgnoreCase(name, tensors::NameOf(type))) return static_cast<DataType>(type);
  }
  Fail({"attribute \"to\" names no type: ", utils::Quoted(name)});
}

Tensor CastTo(RuntimeContext& rt, const Tensor& x, DataType type, const Float8Rules& rules) {
  if (x.type() == type) return x;
  if (type == kString) return FormatNumbers(rt, x);
  if (x.type() == kString) return CastTo(rt, ParseNumbers(rt, x, type), type, rules);
  if (IsSmallFloat(type)) return EncodeSmallFloats(rt, x, type, rules);
  // The standard leaves a real out of range undefined. It wraps in onnxruntime, numpy and PyTorch
  // if a wider signed integer holds it.
  if (IsReal(x.type()) && IsInteger(type) && (BitsOf(type) < 32 || type == kUint32)) {
    return Convert(rt, Convert(rt, x, type == kUint32 ? kInt64 : kInt32), type);
  }
  return Convert(rt, x, type);
}

class Cast final : public KernelBase {
 public:
  Cast(Attributes& attrs, int opset)
      : type_(ReadTarget(attrs, opset < 6)), rules_(ReadRules(attrs)) {}

  void Run(RuntimeContext& rt) override { rt.SetOutput(0, CastTo(rt, rt.Input(0), type_, rules_)); }

 private:
  DataType type_;
  Float8Rules rules_;
};

class CastLike final : public KernelBase {
 public:
  explicit CastLike(Attributes& attrs) : rules_(ReadRules(attrs)) {}

  void Run(RuntimeContext& rt) override {
    rt.SetOutput(0, CastTo(rt, rt.Input(0), rt.Input(1).type(), rules_));
  }

 private:
  Float8Rules rules_;
};

class BitCast final : public KernelBase {
 public:
  explicit BitCast(Attributes& attrs) : type_(ReadTarget(attrs, false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (x.type() == kString || type_ == kString) FailType(kString);
    Require(BitsOf(x.type()) == BitsOf(type_), {"the input has elements of ", BitsOf(x.type()),
                                                " bits, and the target type of ", BitsOf(type_)});
    if (type_ == kBool) {
      // Other kernels count on a bool being 0 or 1.
      rt.SetOutput(0, Convert(rt, x.Reinterpreted(kUint8), kBool));
    } else if (x.type() == kComplex64 && !x.empty()) {
      // It may be aligned only to its parts.
      std::memcpy(rt.Output(0, type_, x.shape()).mutable_bytes(), x.bytes(), x.byte_size());
    } else {
      rt.SetOutput(0, x.Reinterpreted(type_));
    }
  }

 private:
  DataType type_;
};

}  // namespace

void RegisterCastKernels() {
  Register<Cast>("Cast", {1, 1});
  Register<CastLike>("CastLike", {2, 2});
  Register<BitCast>("BitCast", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
