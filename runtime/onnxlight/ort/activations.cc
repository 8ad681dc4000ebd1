// Activations that onnxruntime has no kernel for, at all or in some element type.
#include "onnxlight/ort/expansions.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

bool ExpandActivation(const NodeProto& node, int32_t data_type, NodeList& out) {
  const std::string& op = node.op_type();
  const std::string x = InputOf(node, 0);
  const auto number = [&](double value) { return out.Real(value, data_type); };
  const auto attribute = [&](std::string_view name) { return number(AttributeOf(node, name).f()); };
  const auto zero = [&] { return out.Cast(out.Integer(0), data_type); };
  const auto unless_negative = [&](const std::string& otherwise) {
    return out.Add("Where", {out.Add("Less", {x, zero()}), otherwise, x});
  };
  const auto elu = [&] {
    const std::string bent = out.Add("Sub", {out.Add("Exp", {x}), number(1)});
    return unless_negative(out.Add("Mul", {bent, attribute("alpha")}));
  };
  if (op == "HardSwish") {
    out.Add("Mul", {x, out.Add("HardSigmoid", {x}, {FloatAttribute("alpha", 1.0F / 6)})});
  } else if (op == "Mish") {
    out.Add("Mul", {x, out.Add("Tanh", {out.Add("Softplus", {x})})});
  } else if (op == "Swish") {
    out.Add("Mul", {x, out.Add("Sigmoid", {out.Add("Mul", {x, attribute("alpha")})})});
  } else if (op == "Relu") {
    out.Add("Max", {x, zero()});
  } else if (op == "LeakyRelu") {
    unless_negative(out.Add("Mul", {x, attribute("alpha")}));
  } else if (op == "PRelu") {
    unless_negative(out.Add("Mul", {x, InputOf(node, 1)}));
  } else if (op == "ThresholdedRelu") {
    out.Add("Where", {out.Add("Greater", {x, attribute("alpha")}), x, zero()});
  } else if (op == "Elu") {
    elu();
  } else if (op == "Selu") {
    out.Add("Mul", {elu(), attribute("gamma")});
  } else if (op == "HardSigmoid") {
    const std::string line =
        out.Add("Add", {out.Add("Mul", {x, attribute("alpha")}), attribute("beta")});
    out.Add("Max", {out.Add("Min", {line, number(1)}), zero()});
  } else if (op == "Softsign") {
    out.Add("Div", {x, out.Add("Add", {out.Add("Abs", {x}), number(1)})});
  } else if (op == "Softplus") {
    // In this form no exponential overflows.
    const std::string small = out.Add("Exp", {out.Add("Neg", {out.Add("Abs", {x})})});
    out.Add("Add",
            {out.Add("Max", {x, zero()}), out.Add("Log", {out.Add("Add", {small, number(1)})})});
  } else {
    return false;
  }
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
