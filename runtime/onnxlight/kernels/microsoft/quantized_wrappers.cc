// QLinearSigmoid and its like, which onnxruntime's quantizer writes: a standard operator between
// DequantizeLinear and QuantizeLinear.
#include <cmath>
#include <optional>
#include <string>

#include "onnxlight/core/session.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/microsoft/whole_windows.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// The last input of the body of an average pool with WholeWindows.
constexpr char kFactors[] = "factors";

// Where the inputs are. Each operand is followed by its scale and zero point.
struct WrapperInputs {
  int first_operand;
  int operands;
  int result_scale;
};

NodeProto& AddStep(FunctionProto& body, std::string_view op_type, std::string_view output,
                   std::initializer_list<std::string> inputs) {
  NodeProto& node = *body.add_node();
  node.set_op_type(op_type);
  for (const std::string& input : inputs) node.add_input(input);
  node.add_output(output);
  return node;
}

FunctionProto WrapperBody(Attributes& attrs, const WrapperInputs& at, bool has_factors) {
  const std::string op_type = attrs.node().op_type().substr(std::size("QLinear") - 1);
  FunctionProto body;
  const bool is_old_softmax = op_type == "Softmax" && attrs.Int("opset", 13) < 13;
  body.add_opset_import()->set_version(is_old_softmax ? 11 : 13);
  const auto name = [](int input) { return std::to_string(input); };
  for (int i = 0; i < at.first_operand + 3 * at.operands || i < at.result_scale + 2; ++i) {
    body.add_input(name(i));
  }
  NodeProto inner;
  inner.set_op_type(op_type);
  if (op_type == "Where") inner.add_input(name(0));
  for (int i = at.first_operand; i < at.first_operand + 3 * at.operands; i += 3) {
    inner.add_input("real " + name(i));
    AddStep(body, "DequantizeLinear", "real " + name(i), {name(i), name(i + 1), name(i + 2)});
  }
  for (const AttributeProto& attribute : attrs.node().attribute()) {
    attrs.Ignore(attribute.name());  // The inner node reads it.
    if (attribute.name() != "opset" && attribute.name() != "channels_last") {
      *inner.add_attribute() = attribute;
    }
  }
  if (op_type == "Softmax" && !attrs.Has("axis")) {
    // Its default is the last axis at every opset.
    AttributeProto& axis = *inner.add_attribute();
    axis.set_name("axis");
    axis.set_type(AttributeProto::INT);
    axis.set_i(-1);
  }
  inner.add_output(has_factors ? "unscaled" : "real");
  *body.add_node() = std::move(inner);
  if (has_factors) {
    body.add_input(kFactors);
    AddStep(body, "Mul", "real", {"unscaled", kFactors});
  }
  AddStep(body, "QuantizeLinear", "y", {"real", name(at.result_scale), name(at.result_scale + 1)});
  body.add_output("y");
  return body;
}

WrapperInputs InputsOf(const NodeProto& node) {
  const std::string& op = node.op_type();
  if (op == "QLinearConcat") {
    Require(node.input_size() % 3 == 2, {"each tensor needs a scale and a zero point"});
    return {2, node.input_size() / 3, 0};
  }
  if (op == "QLinearWhere") return {1, 2, 7};
  return {0, 1, 3};
}

class QuantizedWrapper final : public KernelBase {
 public:
  explicit QuantizedWrapper(Attributes& attrs)
      : at_(InputsOf(attrs.node())),
        channels_last_(attrs.Bool("channels_last", false)),
        is_softmax_(attrs.node().op_type() == "QLinearSoftmax"),
        windows_(WholeWindows::Of(attrs)),
        body_(WrapperBody(attrs, at_, windows_.has_value())) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(at_.first_operand);
    if (x.type() != kUint8 && x.type() != kInt8) FailType(x.type());
    NamedValues inputs;
    int index = 0;
    for (const Port& port : body_.inputs()) {
      if (port.name == kFactors) break;
      const bool is_zero_point =
          index == at_.result_scale + 1 || (index - at_.first_operand) % 3 == 2;
      inputs[port.name] =
          is_zero_point && !rt.HasInput(index) ? rt.Zeros(x.type(), {}) : rt.Input(index);
      ++index;
    }
    if (channels_last_) inputs["0"] = WithChannelsMoved(rt, x, true);
    if (windows_) inputs[kFactors] = windows_->Factors(rt, inputs["0"].tensor().shape());
    if (is_softmax_) {
      // onnxruntime cuts the range from 0 to 1 into a whole number of steps.
      const auto scale = static_cast<float>(ReadReal(rt.Input(at_.result_scale), "y_scale"));
      inputs[std::to_string(at_.result_scale)] = Tensor::Of<float>({}, {1 / std::floor(1 / scale)});
    }
    const Tensor y = body_.Run(inputs, rt).at("y").tensor();
    rt.SetOutput(0, channels_last_ ? WithChannelsMoved(rt, y, false) : y);
  }

 private:
  WrapperInputs at_;
  bool channels_last_;
  bool is_softmax_;
  std::optional<WholeWindows> windows_;
  RuntimeSession body_;
};

}  // namespace

void RegisterQuantizedWrappers() {
  for (const std::string op :
       {"AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid", "Softmax"}) {
    Register<QuantizedWrapper>("com.microsoft:QLinear" + op, {2, 5});
  }
  Register<QuantizedWrapper>("com.microsoft:QLinearWhere", {9, 9});
  Register<QuantizedWrapper>("com.microsoft:QLinearConcat", {5, kMany});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
