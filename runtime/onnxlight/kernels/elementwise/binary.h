// Operators that apply a formula to the elements of two tensors, with broadcasting.
#pragma once

#include <optional>
#include <string_view>

#include "onnxlight/kernels/elementwise/loops.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

struct BinaryOperands {
  const void* a;
  const void* b;
  void* y;
  // Whether one element stands for all of a run. If both do, the run has only one.
  bool a_repeats;
  bool b_repeats;
};

using BinaryLoop = void (*)(const BinaryOperands& operands, int64_t a_offset, int64_t b_offset,
                            int64_t y_offset, int64_t count);
using BinaryTable = LoopTable<BinaryLoop>;

template <class T, class Formula>
void LoopBinary(const BinaryOperands& operands, int64_t a_offset, int64_t b_offset,
                int64_t y_offset, int64_t count) {
  using Result =
      std::conditional_t<std::is_same_v<std::invoke_result_t<Formula, T, T>, bool>, bool, T>;
  using Element = std::conditional_t<std::is_arithmetic_v<T>, T, const T&>;
  const auto apply = [](Element left, Element right) {
    return static_cast<Result>(Formula()(left, right));
  };
  const auto* a = static_cast<const Stored<T>*>(operands.a) + a_offset;
  const auto* b = static_cast<const Stored<T>*>(operands.b) + b_offset;
  auto* y = static_cast<Result*>(operands.y) + y_offset;
  if (operands.b_repeats) {
    const Element right = *b;
    for (int64_t i = 0; i < count; ++i) y[i] = apply(a[i], right);
  } else if (operands.a_repeats) {
    const Element left = *a;
    for (int64_t i = 0; i < count; ++i) y[i] = apply(left, b[i]);
  } else {
    for (int64_t i = 0; i < count; ++i) y[i] = apply(a[i], b[i]);
  }
}

// Marks a list for a formula whose bits do not depend on the sign of an integer type, so that the
// signed types can use the loops of the unsigned.
template <class List>
struct Signless {};

template <class T>
using WithoutSign = typename std::conditional_t<std::is_integral_v<T> && std::is_signed_v<T>,
                                                std::make_unsigned<T>, std::type_identity<T>>::type;

template <class Formula, bool kSignless = false, class... T>
constexpr BinaryTable MakeBinaryTable(Types<T...> /*list*/) {
  BinaryTable table;
  ((table.loops[kTypeOf<T>] =
        LoopBinary<std::conditional_t<kSignless, WithoutSign<T>, T>, Formula>),
   ...);
  table.gives_bool = (std::is_same_v<std::invoke_result_t<Formula, T, T>, bool> && ...);
  return table;
}

template <class Formula, class List>
constexpr BinaryTable MakeBinaryTable(Signless<List> /*list*/) {
  return MakeBinaryTable<Formula, true>(List());
}

template <class List, class Formula>
const BinaryTable& TableOf(Formula /*formula*/) {
  static constexpr BinaryTable kTable = MakeBinaryTable<Formula>(List());
  return kTable;
}

// Sets output 0, which may take the place of an input.
void RunBinary(RuntimeContext& rt, const BinaryTable& table, const Tensor& a, const Tensor& b);
// A new tensor, left in the widened type.
Tensor Combine(RuntimeContext& rt, const BinaryTable& table, const Tensor& a, const Tensor& b);

// Before opset 7 only the second input is broadcast, and from an axis that the node may name.
class LegacyBroadcast {
 public:
  LegacyBroadcast(Attributes& attrs, int opset);

  bool has_axis() const { return axis_.has_value(); }
  // `b` in the shape that has the same effect by numpy's rule.
  Tensor Aligned(const Tensor& a, const Tensor& b) const;

 private:
  std::optional<int64_t> axis_;
};

KernelBase* NewBinaryKernel(const BinaryTable& table, Attributes& attrs, RuntimeContext& rt);
// Sets output 0 to all inputs folded from the left.
void RunVariadic(RuntimeContext& rt, const BinaryTable& table);
// The same as a tensor of the widened type.
Tensor CombineInputs(RuntimeContext& rt, const BinaryTable& table);

template <class List, class Formula>
void RegisterBinary(std::string_view name, Formula /*formula*/) {
  Register(name, KernelFactory{{2, 2}, [](Attributes& attrs, RuntimeContext& rt) {
                                 return NewBinaryKernel(TableOf<List>(Formula()), attrs, rt);
                               }});
}

template <class List, class Formula>
void RegisterVariadic(std::string_view name, Formula /*formula*/) {
  Register(name, {1, kMany}, [](RuntimeContext& rt) { RunVariadic(rt, TableOf<List>(Formula())); });
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
