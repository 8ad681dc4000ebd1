// The search for the first difference, against backends whose fusions are wrong on purpose.
#include "onnxlight/workbench/compare_runs.h"

#include <gtest/gtest.h>

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;

bool Says(const Comparison& comparison, std::string_view text) {
  return comparison.ToString().find(text) != std::string::npos;
}

// v0 is the input, and node N makes vN from the value before it.
ModelProto Chain(const std::vector<std::string>& op_types, int64_t size = 4) {
  ModelProto model;
  model.set_ir_version(10);
  model.add_opset_import()->set_version(21);
  GraphProto& graph = *model.mutable_graph();
  ValueInfoProto& input = *graph.add_input();
  input.set_name("v0");
  input.mutable_type()->mutable_tensor_type()->set_elem_type(TensorProto::FLOAT);
  input.mutable_type()->mutable_tensor_type()->mutable_shape()->add_dim()->set_dim_value(size);
  for (const std::string& op_type : op_types) {
    NodeProto& node = *graph.add_node();
    node.set_op_type(op_type);
    node.add_input(wire::Concat({"v", graph.node_size() - 1}));
    node.add_output(wire::Concat({"v", graph.node_size()}));
  }
  graph.add_output()->set_name(wire::Concat({"v", graph.node_size()}));
  return model;
}

// Takes Abs(Neg(x)) for Neg(x), unless the value between the two is an output.
Backends WrongFusion(bool reports_it) {
  const auto rewrite = [reports_it](const ModelProto& source, RuntimeContext&) {
    auto model = std::make_unique<ModelProto>(source);
    GraphProto& graph = *model->mutable_graph();
    for (int index = 1; index < graph.node_size(); ++index) {
      NodeProto& node = *graph.mutable_node(index);
      bool fuses = node.op_type() == "Abs" && graph.node(index - 1).op_type() == "Neg";
      for (const ValueInfoProto& output : graph.output()) fuses &= output.name() != node.input(0);
      if (!fuses) continue;
      node.set_op_type("Identity");
      if (!reports_it) continue;
      AddFusedFrom(node, "Neg", node.input(0));
      AddFusedFrom(node, "Abs", node.output(0));
    }
    return model;
  };
  return {std::make_shared<const Backend>(Backend{.name = "wrong", .rewrite = rewrite})};
}

TEST(CompareRuns, AskingForValuesDoesNotHideAWrongFusion) {
  const ModelProto model = Chain({"Exp", "Neg", "Abs", "Sin", "Exp", "Neg", "Abs", "Atan"});
  RuntimeContext rt;
  ComparisonOptions options;
  options.backends = WrongFusion(true);
  const Comparison found = CompareWithPlainKernels(model, {}, rt, options);
  EXPECT_FALSE(found.agrees());
  EXPECT_EQ(found.first.value_or(ComparedValue()).name, "v3");
  EXPECT_TRUE(Says(found, R"(fusion: Identity, from Neg "v2", Abs "v3")"));
}

TEST(CompareRuns, AFusionThatIsNotReportedIsFoundToo) {
  const ModelProto model = Chain({"Exp", "Sqrt", "Neg", "Abs", "Sin", "Atan", "Exp"});
  RuntimeContext rt;
  ComparisonOptions options;
  options.backends = WrongFusion(false);
  const Comparison found = CompareWithPlainKernels(model, {}, rt, options);
  EXPECT_EQ(found.first.value_or(ComparedValue()).name, "v4");
  EXPECT_TRUE(Says(found, R"(goes away when "v3" is asked for)"));
}

TEST(CompareRuns, SavedInnerValuesDoNotHideAWrongFusion) {
  const ModelProto model = Chain({"Exp", "Neg", "Abs", "Atan"});
  const auto scalar = [](float value) {
    return Tensor::Of<float>({4}, {value, value, value, value});
  };
  const NamedValues saved = {{"v0", scalar(0)},
                             {"v1", scalar(1)},
                             {"v2", scalar(-1)},
                             {"v3", scalar(1)},
                             {"v4", scalar(0.785398F)}};
  RuntimeContext rt;
  EXPECT_TRUE(CompareWithValues(saved, model, {}, rt).agrees());
  ComparisonOptions options;
  options.backends = WrongFusion(true);
  EXPECT_EQ(CompareWithValues(saved, model, {}, rt, options).first.value_or(ComparedValue()).name,
            "v3");
}

TEST(CompareRuns, InnerValuesAreHeldAFewAtATime) {
  constexpr int64_t kSize = 4096;
  constexpr size_t kValueBytes = kSize * sizeof(float);
  std::vector<std::string> op_types(40, "Neg");
  const ModelProto expected = Chain(op_types, kSize);
  op_types[36] = "Sin";
  RuntimeContext rt;
  ComparisonOptions options;
  options.expected_backends = options.backends = {};
  options.max_held_bytes = 4 * kValueBytes;
  const Comparison found = CompareModels(expected, Chain(op_types, kSize), {}, rt, options);
  EXPECT_EQ(found.first.value_or(ComparedValue()).name, "v37");
  EXPECT_LT(rt.peak_memory(), 20 * kValueBytes);  // All of both models would be 80.
}

TEST(MeasureGap, TellsLargeIntegersApart) {
  const auto gap = MeasureGap(Tensor::Of<int64_t>({2}, {INT64_MAX, INT64_MIN}),
                              Tensor::Of<int64_t>({2}, {INT64_MAX - 1, INT64_MIN}));
  EXPECT_EQ(gap.differing, 1);
  EXPECT_EQ(gap.largest, 1);
}

TEST(MeasureGap, AMaskDoesNotSetTheScale) {
  const auto masked = [](float last) { return Tensor::Of<float>({4}, {-1e9, -1e9, -1e9, last}); };
  EXPECT_EQ(MeasureGap(masked(1.5), masked(1)).message,
            "1 of 4 values differ, by up to 0.5: at [3] it is 1.5, not 1");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::workbench
