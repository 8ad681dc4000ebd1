// Operators that work element by element, and what they make of elements that are known.
#include <cmath>
#include <functional>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

bool HoldsRealElements(const Type& type) {
  return type.element_type == tensors::kFloat || type.element_type == tensors::kDouble;
}

Size RoundedTo(int32_t type, double real) {
  const bool overflows = std::abs(real) > std::numeric_limits<float>::max();
  if (type != tensors::kFloat) return RealBits(real);
  return overflows ? Size() : RealBits(static_cast<float>(real));
}

Size Truth(bool surely_true, bool surely_false) {
  if (surely_true) return 1;
  return surely_false ? Size(0) : Size();
}

using OnIntegers = Size (*)(const Size&, const Size&);
using OnReals = double (*)(double, double);

// Combines the inputs from left to right. One input alone is passed as both operands.
void Fold(RuleContext& c, OnIntegers on_integers, OnReals on_reals) {
  // Before opset 7 the second input could be aligned with any axis of the first.
  if (c.opset() < 7 && c.Int("broadcast", 0) != 0) return SameAsInput(c);
  Broadcast(c);
  const Type& result = c.Output(0);
  const bool is_real = HoldsRealElements(c.Input(0));
  if (!FollowedCount(result) || (is_real ? on_reals == nullptr : on_integers == nullptr)) return;
  const auto combine = [&](const Size& a, const Size& b) {
    if (!is_real) return on_integers(a, b);
    if (!a.is_number() || !b.is_number()) return Size();
    const double real = on_reals(RealOf(a), RealOf(b));
    return HoldsRealElements(result) ? RoundedTo(result.element_type, real) : Size(real != 0);
  };
  Sizes elements = BroadcastElements(c.Input(0), result);
  for (size_t input = c.input_count() > 1 ? 1 : 0; input < c.input_count(); ++input) {
    if (c.Input(input).element_type != c.Input(0).element_type) return;
    const Sizes operands = BroadcastElements(c.Input(input), result);
    for (size_t i = 0; i < elements.size(); ++i) elements[i] = combine(elements[i], operands[i]);
  }
  SetElements(c, 0, std::move(elements));
}

// `Formula` is a lambda that takes two sizes or two doubles.
template <class Formula>
void Arithmetic(RuleContext& c) {
  Fold(
      c, [](const Size& a, const Size& b) -> Size { return Formula()(a, b); },
      [](double a, double b) -> double { return Formula()(a, b); });
}

// Div rounds toward 0.
Size Truncated(const Size& a, const Size& b) {
  const auto sign = [](const Size& x) {
    return SurelyAtMost(0, x) ? Size(1) : Truth(SurelyAtMost(x, 0), false) * -1;
  };
  const Size sign_a = sign(a);
  const Size sign_b = sign(b);
  if (b == 1) return a;
  if (!sign_a.is_known() || !sign_b.is_known()) return {};
  return FloorDiv(a * sign_a, b * sign_b).AtLeast(0) * sign_a * sign_b;
}

void Mod(RuleContext& c) {
  const OnIntegers like_c = [](const Size& a, const Size& b) { return a - b * Truncated(a, b); };
  const OnIntegers like_python = [](const Size& a, const Size& b) {
    return FloorMod(a, b).AtLeast(b.least() >= 0 ? 0 : Size::kUnbounded);
  };
  Fold(c, c.Int("fmod", 0) != 0 ? like_c : like_python, nullptr);
}

Size IsLess(const Size& a, const Size& b) { return Truth(SurelyLess(a, b), SurelyAtMost(b, a)); }
Size IsEqual(const Size& a, const Size& b) { return Truth(SurelyEqual(a, b), SurelyDiffer(a, b)); }

template <bool kSwapped, bool kOrEqual>
void Comparison(RuleContext& c) {
  Fold(
      c,
      [](const Size& a, const Size& b) {
        return IsLess(kSwapped ? b : a, (kSwapped ? a : b) + (kOrEqual ? 1 : 0));
      },
      [](double a, double b) -> double {
        return (kSwapped ? b < a : a < b) || (kOrEqual && a == b);
      });
}

void Where(RuleContext& c) {
  Broadcast(c);
  const Type& result = c.Output(0);
  if (!FollowedCount(result) || c.Input(1).element_type != c.Input(2).element_type) return;
  const Sizes conditions = BroadcastElements(c.Input(0), result);
  const Sizes otherwise = BroadcastElements(c.Input(2), result);
  Sizes elements = BroadcastElements(c.Input(1), result);
  for (size_t i = 0; i < elements.size(); ++i) {
    if (conditions[i] == 0) elements[i] = otherwise[i];
    if (!conditions[i].is_number() && elements[i] != otherwise[i]) elements[i] = {};
  }
  SetElements(c, 0, std::move(elements));
}

Size CastElement(const Size& element, const Type& from, const Type& to, bool trusts_inputs) {
  const bool to_bool = to.element_type == tensors::kBool;
  if (!HoldsRealElements(from) && !HoldsRealElements(to)) {
    return to_bool ? 1 - IsEqual(element, 0) : element;
  }
  // Exporters pass sizes through float, which holds those up to 2^24 exactly.
  if (!element.is_number()) return trusts_inputs && !to_bool ? element : Size();
  const double real =
      HoldsRealElements(from) ? RealOf(element) : static_cast<double>(element.number());
  // Larger integers would be rounded twice.
  if (!(std::abs(real) < 0x1p53)) return {};
  if (HoldsRealElements(to)) return RoundedTo(to.element_type, real);
  return to_bool ? Size(real != 0) : Size(static_cast<int64_t>(real));
}

void CastTo(RuleContext& c, int32_t element_type) {
  c.SetElementType(0, element_type);
  c.CopyShape(0, 0);
  if (c.Input(0).elements == nullptr || !FollowedCount(c.Output(0))) return;
  Sizes elements = *c.Input(0).elements;
  for (Size& element : elements) {
    element = CastElement(element, c.Input(0), c.Output(0), c.options().trusts_inputs);
  }
  SetElements(c, 0, std::move(elements));
}

void Cast(RuleContext& c) {
  const AttributeProto* to = c.Attribute("to");
  c.Require(to != nullptr, {"the attribute to is missing"});
  if (to->type() != AttributeProto::STRING) return CastTo(c, c.ElementType("to", 0));
  // Opset 1 gives the type by name.
  TensorProto::DataType named = TensorProto::UNDEFINED;
  CastTo(c, TensorProto::DataType_Parse(to->s(), &named) ? named : 0);
}

void BitCast(RuleContext& c) {
  c.SetElementType(0, c.ElementType("to", 0));
  c.CopyShape(0, 0);
  const int from = tensors::InfoOf(c.Input(0).element_type).bits;
  const int to = tensors::InfoOf(c.Output(0).element_type).bits;
  c.Require(from == to || from == 0 || to == 0,
            {"elements of ", from, " bits cannot be read as elements of ", to});
}

void Clip(RuleContext& c) {
  SameAsInput(c);
  if (c.opset() < 11 || c.Input(0).integers() == nullptr) return;
  Sizes elements = *c.Input(0).integers();
  for (Size& element : elements) {
    if (c.HasInput(1)) element = Max(element, c.Scalar(1));
    if (c.HasInput(2)) element = Min(element, c.Scalar(2));
  }
  SetElements(c, 0, std::move(elements));
}

void Dropout(RuleContext& c) {
  SameAsInput(c);
  c.CopyShape(0, 1);
  c.RequireStrictly(c.Input(1).rank() <= 0, {"ratio must be a scalar"});
  c.RequireStrictly(c.Input(2).rank() <= 0, {"training_mode must be a scalar"});
}

void GatedActivation(RuleContext& c) {
  const std::string_view approximate = c.String("approximate", "none");
  c.Require(approximate == "none" || approximate == "tanh",
            {"approximate is ", utils::Quoted(approximate), "; expected none or tanh"});
  if (c.Shape(0) == nullptr) return c.CopyShape(1, 0);
  c.SetShape(0, c.Match(1, *c.Shape(0)));
}

template <double (*kFormula)(double)>
void OfReal(RuleContext& c) {
  Fold(c, nullptr, [](double x, double) { return kFormula(x); });
}

}  // namespace

void AddElementwiseRules(RuleSet rules) {
  // The rest need no rule: the table of operators says which are unary and which broadcast.
  rules.Add("PRelu", SameAsInput);
  rules.Add("Pow", [](RuleContext& c) { Fold(c, nullptr, nullptr); });
  rules.Add("Add", Arithmetic<std::plus<>>);
  rules.Add("Sub", Arithmetic<std::minus<>>);
  rules.Add("Mul And", Arithmetic<std::multiplies<>>);
  rules.Add("Sum", [](RuleContext& c) {
    c.input_count() == 1 ? Broadcast(c) : Arithmetic<std::plus<>>(c);
  });
  rules.Add("Div",
            [](RuleContext& c) { Fold(c, Truncated, [](double a, double b) { return a / b; }); });
  rules.Add("Mod", Mod);
  rules.Add("Min", [](RuleContext& c) { Fold(c, Min, nullptr); });
  rules.Add("Max", [](RuleContext& c) { Fold(c, Max, nullptr); });
  rules.Add("Neg", [](RuleContext& c) {
    Fold(
        c, [](const Size& x, const Size&) { return 0 - x; }, [](double x, double) { return -x; });
  });
  rules.Add("Abs", [](RuleContext& c) {
    Fold(
        c, [](const Size& x, const Size&) { return Max(x, 0 - x).AtLeast(0); }, nullptr);
  });
  rules.Add("Floor", OfReal<std::floor>);
  rules.Add("Ceil", OfReal<std::ceil>);
  rules.Add("Sqrt", OfReal<std::sqrt>);
  rules.Add("Reciprocal",
            [](RuleContext& c) { Fold(c, nullptr, [](double x, double) { return 1 / x; }); });

  rules.Add("Equal", [](RuleContext& c) {
    Fold(c, IsEqual, [](double a, double b) -> double { return a == b; });
  });
  rules.Add("Less", Comparison<false, false>);
  rules.Add("LessOrEqual", Comparison<false, true>);
  rules.Add("Greater", Comparison<true, false>);
  rules.Add("GreaterOrEqual", Comparison<true, true>);
  rules.Add("Not", [](RuleContext& c) {
    Fold(
        c, [](const Size& x, const Size&) { return 1 - x; }, nullptr);
  });
  rules.Add("Or", [](RuleContext& c) {
    Fold(
        c, [](const Size& a, const Size& b) { return 1 - (1 - a) * (1 - b); }, nullptr);
  });
  rules.Add("Xor", [](RuleContext& c) {
    Fold(
        c, [](const Size& a, const Size& b) { return 1 - IsEqual(a, b); }, nullptr);
  });
  rules.Add("Where", Where);

  rules.Add("Cast", Cast);
  rules.Add("CastLike", [](RuleContext& c) { CastTo(c, c.Input(1).element_type); });
  rules.Add("BitCast", BitCast);
  rules.Add("Clip", Clip);
  rules.Add("Dropout", Dropout);
  rules.Add("GeGLU SwiGLU", GatedActivation);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
