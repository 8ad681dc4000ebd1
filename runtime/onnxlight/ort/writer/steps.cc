#include "onnxlight/ort/writer/steps.h"

#include "onnxlight/ops/table.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

ir::Value* Steps::Input(size_t index) const {
  if (node_.input(index) == nullptr) {
    wire::Fail(wire::kBadModel, {node_.Describe(), ": its input ", index, " is missing"});
  }
  return node_.input(index);
}

Steps::Attributes Steps::AttributesNamed(std::initializer_list<std::string_view> names) const {
  Attributes found;
  for (const std::string_view name : names) {
    if (const ir::Attribute* attribute = node_.attribute(name)) found.push_back(*attribute);
  }
  return found;
}

ir::Node* Steps::AddNode(ir::Op op, const Values& inputs, Attributes attributes,
                         size_t output_count) {
  ir::Node* step =
      node_.graph().InsertNode(&node_, op, inputs, std::move(attributes), output_count);
  added_.insert(step);
  return step;
}

ir::Value* Steps::OnAxes(const char* op_type, ir::Value* input, const std::vector<int64_t>& axes) {
  if (axes.empty()) return Add(op_type, {input});
  const ops::Operator* op = ops::FindOperator("", op_type, node_.graph().opset());
  if (op != nullptr && op->Attribute("axes") != nullptr) {
    return Add(op_type, {input}, {{"axes", axes}});
  }
  return Add(op_type, {input, Integers(axes)});
}

ir::Value* Steps::Cast(ir::Value* input, int32_t data_type) {
  return input->data_type() == data_type ? input : Add("Cast", {input}, {{"to", data_type}});
}

ir::Value* Steps::SizeOf(ir::Value* input, int64_t axis) {
  if (axis == -1) return Add("Shape", {input}, {{"start", axis}});
  return Add("Shape", {input}, {{"start", axis}, {"end", axis + 1}});
}

ir::Value* Steps::Reshape(ir::Value* input, const Values& sizes) {
  return Add("Reshape", {input, Add("Concat", sizes, {{"axis", 0}})}, {{"allowzero", 1}});
}

ir::Value* Steps::Constant(TensorProto tensor) {
  tensor.set_name("constant");
  return node_.graph().AddInitializer(std::move(tensor));
}

ir::Value* Steps::Real(double value, int32_t data_type) {
  return Constant(tensors::MakeTensor<double>("", {}, {value}, data_type));
}

ir::Value* Steps::Integer(int64_t value) {
  return Constant(tensors::MakeTensor<int64_t>("", {}, {value}));
}

ir::Value* Steps::Integers(const std::vector<int64_t>& values) {
  return Constant(tensors::MakeTensor("", {std::ssize(values)}, values));
}

void Steps::Finish(const Values& results) {
  for (size_t i = 0; i < results.size(); ++i) {
    ir::Value* output = node_.output(i);
    if (output == nullptr) continue;
    ir::Value* result = results[i];
    if (!added_.contains(result->producer())) result = Add("Identity", {result});
    ir::Node& step = *result->producer();
    node_.graph().ReplaceAllUses(result, output);
    step.SetOutput(result->output_index(), output);
    if (i == 0) step.set_name(node_.name());
  }
  node_.graph().Remove(&node_);
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
