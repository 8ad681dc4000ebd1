// Comparisons, and operations on bools and bits.
#include <string>

#include "onnxlight/kernels/elementwise/binary.h"
#include "onnxlight/kernels/elementwise/unary.h"
#include "onnxlight/kernels/toolkit/arithmetic.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Any other shift leaves only copies of the sign bit, or zeros.
template <class T>
bool IsInWidth(T count) {
  return static_cast<uint64_t>(+count) < 8 * sizeof(T);
}

constexpr auto kShiftLeft = [](auto a, auto b) { return IsInWidth(b) ? Modular(a) << b : 0; };

constexpr auto kShiftRight = []<class T>(T a, T b) {
  if (IsInWidth(b)) return static_cast<T>(a >> b);
  return static_cast<T>(IsNegative(a) ? -1 : 0);
};

KernelBase* NewBitShift(Attributes& attrs, RuntimeContext& rt) {
  Require(attrs.Has("direction"), {"attribute \"direction\" is missing"});
  const bool is_left = attrs.Choice("direction", {"LEFT", "RIGHT"}) == 0;
  return NewBinaryKernel(
      is_left ? TableOf<Signless<Integers>>(kShiftLeft) : TableOf<Integers>(kShiftRight), attrs,
      rt);
}

}  // namespace

void RegisterLogicKernels() {
  RegisterBinary<Signless<Numbers::With<bool, std::string>>>(
      "Equal", [](const auto& a, const auto& b) { return a == b; });
  RegisterBinary<Numbers>("Less", [](auto a, auto b) { return a < b; });
  RegisterBinary<Numbers>("LessOrEqual", [](auto a, auto b) { return a <= b; });
  RegisterBinary<Numbers>("Greater", [](auto a, auto b) { return a > b; });
  RegisterBinary<Numbers>("GreaterOrEqual", [](auto a, auto b) { return a >= b; });

  RegisterUnary<Bools>("Not", [](bool x) { return !x; });
  RegisterBinary<Bools>("And", [](bool a, bool b) { return a && b; });
  RegisterBinary<Bools>("Or", [](bool a, bool b) { return a || b; });
  RegisterBinary<Bools>("Xor", [](bool a, bool b) { return a != b; });

  RegisterUnary<Integers>("BitwiseNot", [](auto x) { return ~x; });
  RegisterBinary<Signless<Integers>>("BitwiseAnd", [](auto a, auto b) { return a & b; });
  RegisterBinary<Signless<Integers>>("BitwiseOr", [](auto a, auto b) { return a | b; });
  RegisterBinary<Signless<Integers>>("BitwiseXor", [](auto a, auto b) { return a ^ b; });
  Register("BitShift", KernelFactory{{2, 2}, NewBitShift});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
