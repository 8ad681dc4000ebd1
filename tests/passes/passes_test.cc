// What the command cannot reach: single passes, their options, and EPContext. test_optimize.py
// holds the results against onnxruntime's.
#include "onnxlight/passes/passes.h"

#include "onnxlight/core/kernel_dispatch_table.h"
#include "onnxlight/kernels/kernels.h"
#include "onnxlight/passes/editing.h"
#include "onnxlight/passes/ep_context.h"
#include "onnxlight/passes/extract.h"
#include "onnxlight/passes/float16.h"
#include "tests/ir/invariants.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

namespace runtime = core::runtime;
using test::Outline;

class Passes : public testing::Test {
 protected:
  Passes() { onnx_kernels::RegisterKernelFunctions(); }

  template <class T>
  ir::Value* Constant(const char* name, const std::vector<T>& values) {
    return graph.AddInitializer(tensors::MakeTensor(name, {std::ssize(values)}, values));
  }
  ir::Value* Floats(const char* name, const std::vector<float>& values) {
    return Constant(name, values);
  }
  ir::Value* Zeros(int64_t count) {
    return graph.Apply("ConstantOfShape", {Constant<int64_t>("count", {count})});
  }
  std::vector<ir::Node*> Producers(std::initializer_list<const char*> names) {
    std::vector<ir::Node*> nodes;
    for (const char* name : names) nodes.push_back(graph.GetValue(name)->producer());
    return nodes;
  }
  // y = (Abs(x * w) + Neg(x * w)) - x
  void AddDiamond() {
    ir::Value* product = graph.Apply("Mul", {x, Floats("w", {2, -3})});
    ir::Value* left = graph.Apply("Abs", {product});
    ir::Value* sum = graph.Apply("Add", {left, graph.Apply("Neg", {product})});
    graph.AddOutput(graph.Apply("Sub", {sum, x}), "y", TensorProto::FLOAT, {2});
  }

  ir::Model model{21};
  ir::Graph& graph = model.graph();
  ir::Value* x = graph.AddInput("x", TensorProto::FLOAT, {2});
};

TEST_F(Passes, GrowthIsCappedForANodeAndInAll) {
  for (const int64_t count : {1000LL, 100LL, 101LL, 102LL, 1LL << 40})
    graph.AddOutput(Zeros(count));
  FoldOptions options;
  options.max_growth_bytes = 500;
  options.max_total_growth_bytes = 1000;
  EXPECT_EQ(FoldConstants(model, options), 2U);
  std::vector<bool> folded;
  for (const ir::Value* output : graph.outputs()) folded.push_back(output->constant() != nullptr);
  EXPECT_EQ(folded, (std::vector{false, true, true, false, false}));
}

TEST_F(Passes, AWeightThatIsFreedPaysForItsResult) {
  ir::Value* tied = Floats("tied", std::vector<float>(1000, 1));
  graph.AddOutput(graph.Apply("Neg", {tied}));
  graph.AddOutput(graph.Apply("Add", {x, tied}));
  graph.AddOutput(graph.Apply("Abs", {Floats("own", std::vector<float>(1000, 1))}));
  FoldOptions options;
  options.max_growth_bytes = 0;
  EXPECT_EQ(FoldConstants(model, options), 1U);
  EXPECT_EQ(Outline(model), "Neg=Neg(tied) Add=Add(x,tied) >Neg>Add>Abs");
  EXPECT_EQ(graph.FindValue("own"), nullptr);
}

TEST_F(Passes, FoldingUsesTheRegisteredKernelsAndObeysItsOptions) {
  ir::Value* inner = graph.Apply("Relu", {x});
  inner->set_type(ir::TensorType(TensorProto::FLOAT, {2}));
  graph.AddOutput(graph.Apply("Shape", {inner}));
  graph.AddOutput(graph.Apply("DequantizeLinear", {Constant<int8_t>("q", {3}), Floats("s", {2})}));
  graph.AddOutput(graph.Apply("Neg", {Floats("c", {1})}));
  FoldOptions options;
  options.keep = [](const ir::Node& node) { return node.Is("Neg"); };
  EXPECT_EQ(FoldConstants(model, options), 0U);

  options = {};
  options.fold_dequantize = options.trust_value_info = true;
  runtime::RegisterGlobalCustomKernel("", "Neg", [](const NodeProto&, runtime::RuntimeContext& rt) {
    rt.SetOutput(0, runtime::Tensor::Of<float>({1}, {42}));
  });
  EXPECT_EQ(FoldConstants(model, options), 3U);
  runtime::ClearGlobalCustomKernels();
  std::vector<float> results;
  for (const ir::Value* output : graph.outputs()) {
    results.push_back(tensors::ReadValues<float>(*output->constant()).at(0));
  }
  EXPECT_EQ(results, (std::vector<float>{2, 6, 42}));
}

TEST_F(Passes, AFunctionMayTakeAStandardName) {
  ir::Graph& body = model.AddFunction("Identity", "").body();
  body.AddOutput(body.Apply("Neg", {body.AddInput("p")}));
  graph.AddOutput(graph.Apply("Abs", {graph.Apply("Identity", {Floats("c", {1})})}));
  EXPECT_EQ(RemoveIdentities(model) + FoldConstants(model), 0U);
  EXPECT_EQ(InlineFunctions(model), 1U);
  EXPECT_EQ(Outline(model), "Identity=Neg(c) Abs=Abs(Identity) >Abs");
}

TEST_F(Passes, DefaultsFoldOnlyOnceFrozen) {
  model = ir::decode_model(test::FromText(R"(ir_version: 3 opset_import { version: 9 } graph {
    input { name: "w" } initializer { name: "w" data_type: 1 float_data: 2 }
    node { op_type: "Neg" input: "w" output: "y" } output { name: "y" } })"));
  EXPECT_TRUE(Optimize(model).empty());
  EXPECT_EQ(FreezeDefaults(model), 1U);
  EXPECT_EQ(FoldConstants(model), 1U);
  EXPECT_TRUE(model.graph().inputs().empty());
  EXPECT_EQ(ir::encode_model_proto(model).ir_version(), 4);
}

TEST_F(Passes, EachPassThatInfersShapesWorksAlone) {
  ir::Value* rows = graph.AddInput("rows", TensorProto::FLOAT, {"n", 2});
  ir::Value* weights = graph.AddInitializer(tensors::MakeTensor<float>("w", {2, 2}, {1, 2, 3, 4}));
  ir::Value* sums =
      graph.Apply("Add", {graph.Apply("MatMul", {rows, weights}), Floats("b", {5, 6})});
  ir::Value* same = graph.Apply("Reshape", {sums, graph.Apply("Shape", {rows})});
  graph.AddOutput(graph.Apply("Transpose", {graph.Apply("Transpose", {same})}));
  FoldOptions nothing;
  nothing.keep = [](const ir::Node&) { return true; };
  size_t nodes = graph.node_count();
  for (const auto pass : {FoldShapes, RemoveIdleNodes, MergeChains, FoldIntoLayers}) {
    EXPECT_EQ(pass(model, nothing), 0U);
    EXPECT_EQ(pass(model, {}), 1U);
    EXPECT_EQ(graph.node_count(), --nodes);
  }
  EXPECT_TRUE(graph.first_node()->Is("Gemm"));
}

TEST_F(Passes, ARefusedEditChangesNothing) {
  ir::Value* open = graph.AddInput("open", TensorProto::FLOAT, {"n"});
  graph.AddOutput(graph.Apply("Add", {open, Floats("w", {1, 2, 3})}), "y", TensorProto::FLOAT,
                  {"n"});
  const std::string before = ir::encode_model(model);
  EXPECT_THROW(FixSizes(model, {.dims = {{"n", 2}}}), utils::BadInputError);
  EXPECT_THROW(RenameValues(model, {{"open", "fine"}, {"y", "w"}}), utils::BadInputError);
  EXPECT_THROW(ConvertToFloat16(model, {{"nobody"}}), utils::BadInputError);
  EXPECT_EQ(ir::encode_model(model), before);
}

TEST_F(Passes, TheRoundsOfOptimizeShareOneBudget) {
  // The second is constant only once shapes are inferred.
  ir::Value* many = graph.AddInput("many", TensorProto::FLOAT, {1000});
  graph.AddOutput(Zeros(999));
  graph.AddOutput(
      graph.Apply("ConstantOfShape", {graph.Apply("Shape", {graph.Apply("Neg", {many})})}));
  FoldOptions options;
  options.max_total_growth_bytes = 6000;
  Optimize(model, options);
  EXPECT_EQ(graph.node_count(), 1U);
}

TEST_F(Passes, ExtractionKeepsANodeWithAnOutputOnEachSideOfTheCut) {
  const ir::Node* split = graph.AddNode("Split", {x}, {{"num_outputs", 2}}, 2);
  ir::Value* sum = graph.Apply("Add", split->outputs());
  const std::string before = ir::encode_model(model);
  ir::Model part = ExtractModel(model, {split->output(0)}, {sum, split->output(0)});
  test::ExpectInvariants(part.graph());
  const ir::Node& add = *part.graph().GetValue("Add")->producer();
  EXPECT_EQ(add.input(0), part.graph().inputs().at(0));
  EXPECT_EQ(add.input(1)->output_index(), 1U);
  EXPECT_EQ(add.input(1)->name(), split->output(1)->name());
  EXPECT_EQ(part.graph().outputs().at(1)->name(), "Split");
  EXPECT_EQ(ir::encode_model(model), before);
  EXPECT_ERROR(ExtractModel(model, {}, {sum, sum}), "listed twice");
  EXPECT_ERROR(ExtractModel(part, {}, {sum}), "not a value of the main graph");
}

std::vector<float> RunOn(const runtime::RuntimeSession& session, runtime::RuntimeContext& rt) {
  const auto outputs = session.Run({{"x", runtime::Tensor::Of<float>({2}, {-5, 7})}}, rt);
  const auto values = outputs.at("y").tensor().Values<float>();
  return {values.begin(), values.end()};
}

// The "compiled" form of a part is that part as a model.
class EpContexts : public Passes, public testing::WithParamInterface<const char*> {};

TEST_P(EpContexts, ACustomKernelRunsTheBlob) {
  AddDiamond();
  runtime::RuntimeContext rt;
  const std::vector<float> expected =
      RunOn(runtime::RuntimeSession(ir::encode_model_proto(model)), rt);
  ASSERT_EQ(expected, (std::vector<float>{25, 35}));

  const std::vector<ir::Node*> nodes = Producers({"Abs", "Mul"});
  const Boundary boundary = BoundaryOf(nodes);
  EpContext context;
  context.blob =
      utils::ByteSpan(ir::encode_model(ExtractModel(model, boundary.inputs, boundary.outputs)));
  context.file = GetParam();
  ReplaceWithEpContext(model, nodes, context);
  test::ExpectInvariants(graph);
  EXPECT_EQ(Outline(model), "Mul,Abs=EPContext(x) Neg=Neg(Mul) Add=Add(Abs,Neg) y=Sub(Add,x) >y");
  EXPECT_TRUE(graph.initializers().empty());
  const test::TempDir dir;
  WriteEpContextModel(model, dir / "m.onnx", {context});
  EXPECT_EQ(dir.Names(), context.file.empty() ? "m.onnx" : "m.bin m.onnx");

  rt.RegisterCustomKernel(
      "com.microsoft", "EPContext", [&](const NodeProto& node, runtime::RuntimeContext& run) {
        ModelProto part;
        part.ParseFromString(ReadEpContext(node, dir / "m.onnx").view(), {});
        const runtime::RuntimeSession session(part);
        const auto outputs = session.Run({{session.inputs().at(0).name, run.Input(0)}});
        for (int i = 0; i < run.output_count(); ++i)
          run.SetOutput(i, outputs.at(session.outputs().at(i).name));
      });
  EXPECT_EQ(RunOn(runtime::RuntimeSession::Load(dir / "m.onnx"), rt), expected);
}

INSTANTIATE_TEST_SUITE_P(EmbeddedOrNot, EpContexts, testing::Values("", "m.bin"));

TEST_F(Passes, ARefusedEpContextChangesNothing) {
  AddDiamond();
  // A second way from Neg to Sub, through a subgraph.
  ir::Node* branch = graph.AddNode("If", {x});
  branch->AddSubgraph("then_branch").AddOutput(graph.GetValue("Add"));
  graph.AddOutput(graph.Apply("Exp", {branch->output()}));
  const std::string before = ir::encode_model(model);
  EpContext context;
  EXPECT_ERROR(ReplaceWithEpContext(model, Producers({"Mul"}), context), "blob is empty");
  context.blob = utils::ByteSpan("blob");
  EXPECT_ERROR(ReplaceWithEpContext(model, Producers({"Mul", "Abs", "Add"}), context),
               R"(would make a cycle: the Add node that makes "Add" reads "Neg")");
  EXPECT_ERROR(ReplaceWithEpContext(model, Producers({"Add", "Exp"}), context), R"(reads "If")");
  EXPECT_ERROR(ReplaceWithEpContext(model, {}, context), "at least one node");
  context.file = "../outside.bin";
  EXPECT_ERROR(ReplaceWithEpContext(model, Producers({"Mul"}), context), "outside.bin");
  EXPECT_EQ(ir::encode_model(model), before);
}

TEST_F(Passes, EpContextsShareABlobAndAreWrittenAllOrNothing) {
  AddDiamond();
  EpContext first;
  first.blob = utils::ByteSpan("blob");
  first.file = "m.bin";
  first.holds_constants = false;
  EpContext second;
  second.main_context = false;
  const ir::Node* owner = ReplaceWithEpContext(model, Producers({"Mul"}), first);
  const ir::Node* guest = ReplaceWithEpContext(model, Producers({"Neg", "y", "Add"}), second);
  EXPECT_EQ(Outline(model), "Mul=EPContext(x,w) Abs=Abs(Mul) y=EPContext(Mul,Abs,x) >y");
  EXPECT_EQ(guest->attribute("ep_cache_context"), nullptr);
  EXPECT_EQ(guest->Int("main_context", 1), 0);

  const test::TempDir dir;
  EXPECT_ERROR(ReadEpContext(ir::encode_node_proto(*owner), dir / "m.onnx"),
               R"("m.bin" is missing)");
  WriteEpContextModel(model, dir / "m.onnx", {first, second});
  test::fs::create_directory(dir / "folder");
  const auto files = dir.Snapshot();
  EpContext other = first;
  other.blob = utils::ByteSpan("other");
  EXPECT_ERROR(WriteEpContextModel(model, dir / "m.onnx", {first, other}), "two different blobs");
  EXPECT_ERROR(WriteEpContextModel(model, dir / "m.bin", {first}), "the model itself");
  first.file = "folder";
  EXPECT_ERROR(WriteEpContextModel(model, dir / "m.onnx", {other, first}), "folder");
  EXPECT_EQ(dir.Snapshot(), files);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::passes
