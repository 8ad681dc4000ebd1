// Operators that apply a formula to each element of one tensor.
#pragma once

#include <string_view>

#include "onnxlight/kernels/elementwise/loops.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

using UnaryLoop = void (*)(const void* formula, const void* x, void* y, int64_t begin, int64_t end);
using UnaryTable = LoopTable<UnaryLoop>;

template <class T, class Formula>
void LoopUnary(const void* formula, const void* x, void* y, int64_t begin, int64_t end) {
  using Result =
      std::conditional_t<std::is_same_v<std::invoke_result_t<Formula, T>, bool>, bool, T>;
  const Formula apply = *static_cast<const Formula*>(formula);
  const auto* in = static_cast<const Stored<T>*>(x);
  auto* out = static_cast<Result*>(y);
  for (int64_t i = begin; i < end; ++i) out[i] = NumberCast<Result>(apply(static_cast<T>(in[i])));
}

template <class Formula, class... T>
constexpr UnaryTable MakeUnaryTable(Types<T...> /*list*/) {
  UnaryTable table;
  ((table.loops[kTypeOf<T>] = LoopUnary<T, Formula>), ...);
  table.gives_bool = (std::is_same_v<std::invoke_result_t<Formula, T>, bool> && ...);
  return table;
}

void RunUnary(RuntimeContext& rt, const UnaryTable& table, const void* formula);

// Sets output 0 to the formula of input 0, which has a type of List or widens to one.
template <class List, class Formula>
void ApplyUnary(RuntimeContext& rt, const Formula& formula) {
  static constexpr UnaryTable kTable = MakeUnaryTable<Formula>(List());
  RunUnary(rt, kTable, &formula);
}

template <class List, class Formula>
void RegisterUnary(std::string_view name, Formula /*formula*/) {
  Register(name, {1, 1}, [](RuntimeContext& rt) { ApplyUnary<List>(rt, Formula()); });
}

// For an operator with attributes: make(attrs, opset) returns the formula.
template <class List, class Make>
void RegisterUnaryWith(std::string_view name, Make /*make*/) {
  class Kernel final : public KernelBase {
   public:
    Kernel(Attributes& attrs, int opset) : formula_(Make()(attrs, opset)) {}
    void Run(RuntimeContext& rt) override { ApplyUnary<List>(rt, formula_); }

   private:
    std::invoke_result_t<Make, Attributes&, int> formula_;
  };
  Register<Kernel>(name, {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
