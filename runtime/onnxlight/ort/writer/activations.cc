// Activations that onnxruntime has no kernel for, at all or in some element type.
#include <cmath>
#include <numbers>

#include "onnxlight/ort/writer/expansions.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

// Formulas of `x`, in its type.
class Formulas {
 public:
  Formulas(Steps& out, ir::Value* x, int32_t data_type) : out_(out), x_(x), type_(data_type) {}

  ir::Value* Number(double value) { return out_.Real(value, type_); }
  ir::Value* Zero() { return out_.Cast(out_.Integer(0), type_); }
  ir::Value* Attribute(std::string_view name) { return Number(out_.node().Float(name, 0)); }
  ir::Value* Times(ir::Value* factor) { return out_.Add("Mul", {x_, factor}); }

  ir::Value* UnlessNegative(ir::Value* otherwise) {
    return out_.Add("Where", {out_.Add("Less", {x_, Zero()}), otherwise, x_});
  }

  ir::Value* Elu() {
    ir::Value* bent = out_.Add("Sub", {out_.Add("Exp", {x_}), Number(1)});
    return UnlessNegative(out_.Add("Mul", {bent, Attribute("alpha")}));
  }

  ir::Value* HardSigmoid() {
    ir::Value* line = out_.Add("Add", {Times(Attribute("alpha")), Attribute("beta")});
    return out_.Add("Max", {out_.Add("Min", {line, Number(1)}), Zero()});
  }

  // In this form no exponential overflows.
  ir::Value* Softplus() {
    ir::Value* small = out_.Add("Exp", {out_.Add("Neg", {out_.Add("Abs", {x_})})});
    ir::Value* excess = out_.Add("Log", {out_.Add("Add", {small, Number(1)})});
    return out_.Add("Add", {out_.Add("Max", {x_, Zero()}), excess});
  }

  ir::Value* Swish() { return Times(out_.Add("Sigmoid", {Times(Attribute("alpha"))})); }

  ir::Value* TanhGelu() {
    ir::Value* cubic = out_.Add("Add", {x_, Times(Times(Times(Number(0.044715))))});
    ir::Value* angle = out_.Add("Mul", {cubic, Number(std::sqrt(2 / std::numbers::pi))});
    ir::Value* gate = out_.Add("Add", {out_.Add("Tanh", {angle}), Number(1)});
    return out_.Add("Mul", {Times(Number(0.5)), gate});
  }

 private:
  Steps& out_;
  ir::Value* x_;
  int32_t type_;
};

}  // namespace

ir::Value* ExpandActivation(Steps& out) {
  const ir::Node& node = out.node();
  const std::string& op = node.op_type();
  ir::Value* x = out.Input(0);
  const int32_t type = x->data_type();
  if (op == "FastGelu" && node.input(1) != nullptr) x = out.Add("Add", {x, node.input(1)});
  Formulas f(out, x, type);

  if (op == "Elu") return f.Elu();
  if (op == "HardSigmoid") return f.HardSigmoid();
  if (op == "HardSwish") return f.Times(out.Add("HardSigmoid", {x}, {{"alpha", 1.0 / 6}}));
  if (op == "LeakyRelu") return f.UnlessNegative(f.Times(f.Attribute("alpha")));
  if (op == "Mish") return f.Times(out.Add("Tanh", {out.Add("Softplus", {x})}));
  if (op == "Relu") return out.Add("Max", {x, f.Zero()});
  if (op == "Selu") return out.Add("Mul", {f.Elu(), f.Attribute("gamma")});
  if (op == "Softplus") return f.Softplus();
  if (op == "SwiGLU") return out.Add("Mul", {f.Swish(), out.Input(1)});
  if (op == "Swish" || op == "QuickGelu") return f.Swish();
  // The exact form needs Erf, which has a kernel for no more types than Gelu.
  if (op == "FastGelu" || (op == "Gelu" && node.String("approximate") == "tanh")) {
    return f.TanhGelu();
  }
  if (op == "PRelu") {
    const bool is_unsigned = type == tensors::kUint32 || type == tensors::kUint64;
    return is_unsigned ? x : f.UnlessNegative(f.Times(out.Input(1)));
  }
  if (op == "Softsign") {
    return out.Add("Div", {x, out.Add("Add", {out.Add("Abs", {x}), f.Number(1)})});
  }
  if (op == "ThresholdedRelu") {
    return out.Add("Where", {out.Add("Greater", {x, f.Attribute("alpha")}), x, f.Zero()});
  }
  return nullptr;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
