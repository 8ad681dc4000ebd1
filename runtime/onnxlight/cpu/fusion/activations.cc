// GELU, SiLU and HardSwish, in whatever order an exporter spells them out. Each is x times a gate.
#include <array>
#include <cmath>

#include "onnxlight/cpu/fusion/fusions.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// From the constant term upward.
using Cubic = std::array<double, 4>;

std::optional<Cubic> Times(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= product.size()) return std::nullopt;
      product[i + j] += a[i] * b[j];
    }
  }
  return product;
}

// `value` as a polynomial in `x`, if a few nodes make it one.
std::optional<Cubic> CubicIn(const ir::Value* x, const ir::Value* value, int depth = 5) {
  if (value == x) return Cubic{0, 1};
  if (const std::optional<float> number = ScalarOf(value, 1)) return Cubic{*number};
  const ir::Node* node = value != nullptr ? value->producer() : nullptr;
  if (depth == 0 || node == nullptr || node->inputs().size() != 2) return std::nullopt;
  std::optional<Cubic> a = CubicIn(x, node->input(0), depth - 1);
  const std::optional<Cubic> b = a ? CubicIn(x, node->input(1), depth - 1) : std::nullopt;
  if (!a || !b) return std::nullopt;
  if (node->Is("Mul")) return Times(*a, *b);
  if (node->Is("Div") && *b == Cubic{(*b)[0]} && (*b)[0] != 0) return Times(*a, {1 / (*b)[0]});
  if (node->Is("Pow") && *a == Cubic{0, 1} && *b == Cubic{3}) return Cubic{0, 0, 0, 1};
  if (!node->Is("Add")) return std::nullopt;
  for (size_t i = 0; i < a->size(); ++i) (*a)[i] += (*b)[i];
  return a;
}

// Exporters round the constants of a float16 model to that type.
double ToleranceOf(const ir::Value* one) {
  return one->data_type() == tensors::kFloat16 ? 1e-3 : 2e-6;
}

bool IsNear(const Cubic& got, const Cubic& wanted, double tolerance) {
  return std::ranges::equal(
      got, wanted, [&](double a, double b) { return std::abs(a - b) <= tolerance * std::abs(b); });
}

// The function that is `factor` times `gate`, both being taken as functions of `x`.
std::optional<Activation> Recognize(const ir::Node& gate, const ir::Value* x, const Cubic& factor,
                                    double tolerance) {
  const std::optional<Cubic> argument = CubicIn(x, gate.input(0));
  if (!argument) return std::nullopt;
  if (gate.Is("Sigmoid") || gate.Is("HardSigmoid")) {
    if (factor != Cubic{0, 1} || *argument != Cubic{0, (*argument)[1]}) return std::nullopt;
    const auto slope = static_cast<float>((*argument)[1]);
    if (gate.Is("Sigmoid")) return Activation{Activation::kSilu, slope};
    return Activation{Activation::kHardSwish, slope * gate.Float("alpha", 0.2F),
                      gate.Float("beta", 0.5F)};
  }
  constexpr double kSlope = 0.7978845608;  // The root of 2 / pi.
  const Cubic wanted =
      gate.Is("Erf") ? Cubic{0, std::sqrt(0.5)} : Cubic{0, kSlope, 0, kSlope * 0.044715};
  if (factor != Cubic{0, 0.5} || !IsNear(*argument, wanted, tolerance)) return std::nullopt;
  return Activation{gate.Is("Erf") ? Activation::kGelu : Activation::kGeluTanh};
}

// Follows the products after the gate, of which one has x or a multiple of it.
void FuseGate(const ir::Node& gate) {
  const ir::Value* value = gate.output();
  double tolerance = 0;
  if (gate.Is("Erf") || gate.Is("Tanh")) {
    const ir::Node* add = SoleUser(value, "Add");
    const ir::Value* one = OtherInput(add, value);
    if (ScalarOf(one, 1) != 1) return;
    tolerance = ToleranceOf(one);
    value = add->output();
  }
  double constant = 1;
  ir::Value* multiple = nullptr;
  for (int step = 0; step < 2; ++step) {
    ir::Node* mul = SoleUser(value, "Mul");
    ir::Value* other = OtherInput(mul, value);
    if (other == nullptr) return;
    value = mul->output();
    if (const std::optional<float> number = ScalarOf(other, 1)) {
      constant *= *number;
    } else if (std::exchange(multiple, other) != nullptr) {
      return;
    }
    if (multiple == nullptr) continue;
    std::vector<ir::Value*> candidates{multiple};
    if (const ir::Node* scaling = multiple->producer("Mul")) {
      candidates.insert(candidates.end(), scaling->inputs().begin(), scaling->inputs().end());
    }
    for (ir::Value* x : candidates) {
      std::optional<Cubic> factor = CubicIn(x, multiple, 1);
      if (factor) factor = Times(*factor, {constant});
      if (const auto found = factor ? Recognize(gate, x, *factor, tolerance) : std::nullopt) {
        Fuse(*mul, "Activation", {x}, {{"activation", found->AsAttribute()}});
        return;
      }
    }
  }
}

}  // namespace

void FuseActivations(ir::Graph& graph) {
  for (const ir::Node* node : graph.nodes()) {
    const bool is_gate =
        node->Is("Erf") || node->Is("Tanh") || node->Is("Sigmoid") || node->Is("HardSigmoid");
    if (is_gate) FuseGate(*node);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
