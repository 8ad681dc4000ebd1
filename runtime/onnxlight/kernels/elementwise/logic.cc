// Comparisons, and operations on bools and bits.
#include <string>

#include "onnxlight/kernels/elementwise/binary.h"
#include "onnxlight/kernels/elementwise/unary.h"
#include "onnxlight/kernels/toolkit/arithmetic.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// A shift by the width of the type, or more, leaves no bits.
template <class T>
bool IsInWidth(T count) {
  return count < 8 * sizeof(T);
}

KernelBase* NewBitShift(Attributes& attrs, RuntimeContext& rt) {
  using Unsigned = Types<uint8_t, uint16_t, uint32_t, uint64_t>;
  Require(attrs.Has("direction"), {"attribute \"direction\" is missing"});
  return NewBinaryKernel(
      attrs.Choice("direction", {"LEFT", "RIGHT"}) == 0
          ? TableOf<Unsigned>([](auto a, auto b) { return IsInWidth(b) ? Modular(a) << b : 0; })
          : TableOf<Unsigned>([](auto a, auto b) { return IsInWidth(b) ? Modular(a) >> b : 0; }),
      attrs, rt);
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
