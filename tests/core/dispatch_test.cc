#include "tests/core/graphs.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

const size_t kEntriesAtStart = KernelDispatchTable().size();

TEST(Table, StartsEmptyAndACustomKernelNeedsNoEntry) {
  EXPECT_EQ(kEntriesAtStart, 0U);
  EXPECT_FALSE(GetSequenceMapPackFn());
  RuntimeContext rt;
  rt.RegisterCustomKernel("", "Twice", [](const NodeProto& node, RuntimeContext& context) {
    context.Set(node.output(0), Scalar(2 * NumberOf(context.Get(node.input(0)))));
  });
  rt.Set("x", Scalar(4));
  RunNode(Node("Twice"), rt);
  EXPECT_EQ(NumberOf(rt.Get("y")), 8);
}

TEST(Table, KeysAndOverwriting) {
  EXPECT_TRUE(RegisterKernelFn("", "Keyed", Device::kCPU, FactoryOf(Adding(1)), false));
  EXPECT_FALSE(
      RegisterKernelFn("ai.onnx", "Keyed", Device::kUndefined, FactoryOf(Adding(2)), false));
  EXPECT_TRUE(KernelDispatchTable().contains("ai.onnx:Keyed"));
  EXPECT_EQ(ResultOf(Model(Graph({Node("Keyed")}))), 1);
  EXPECT_TRUE(RegisterKernelFn("", "Keyed", Device::kUndefined, FactoryOf(Adding(3))));
  EXPECT_EQ(ResultOf(Model(Graph({Node("Keyed")}))), 3);
}

TEST(Table, ADevicePrefersItsOwnEntry) {
  Enter("Placed", Adding(1));
  RegisterKernelFn("", "Placed", core::symbolic::Gpu(2), FactoryOf(Adding(20)), false);
  EXPECT_TRUE(KernelDispatchTable().contains("ai.onnx:Placed:2"));
  for (const auto& [number, expected] : {std::pair(-1, 1.F), {0, 1.F}, {2, 20.F}}) {
    RuntimeContext rt;
    rt.set_device(static_cast<Device>(number));
    EXPECT_EQ(ResultOf(RuntimeSession(Model(Graph({Node("Placed")}))), rt), expected);
  }
}

TEST(Table, AFactoryRunsOnceForEachNode) {
  static int made = 0;
  RegisterKernelFn("", "Counted", Device::kCPU, [](const NodeProto& node, RuntimeContext& rt) {
    made += rt.opset() == 21 ? 1 : 100;
    return FactoryOf(Adding(1))(node, rt);
  });
  const RuntimeSession session(Model(Chain("Counted", 3)));
  for (int run = 0; run < 2; ++run) {
    RuntimeContext rt;
    EXPECT_EQ(ResultOf(session, rt), 3);
  }
  EXPECT_EQ(made, 3);
}

TEST(Resolution, EachStepWinsOverTheNext) {
  ModelProto model = Model(Graph({Node("Ranked")}));
  RuntimeContext rt;
  Enter("Ranked", Adding(1));
  EXPECT_EQ(ResultOf(RuntimeSession(model), rt), 1);
  RegisterGlobalCustomKernel("", "Ranked", Adding(-1));
  RegisterGlobalCustomKernel("ai.onnx", "Ranked", Adding(2));
  EXPECT_EQ(ResultOf(RuntimeSession(model), rt), 2);
  rt.RegisterCustomKernel("", "Ranked", Adding(3));
  EXPECT_EQ(ResultOf(RuntimeSession(model), rt), 3);

  Enter("Four", Adding(4));
  FunctionProto& function = *model.add_functions();
  function.set_name("Ranked");
  function.add_input("x");
  function.add_output("y");
  *function.add_node() = Node("Four");
  EXPECT_EQ(ResultOf(RuntimeSession(model), rt), 4);

  EXPECT_EQ(GlobalCustomKernels().size(), 1U);
  EXPECT_TRUE(UnregisterGlobalCustomKernel("", "Ranked"));
  EXPECT_FALSE(UnregisterGlobalCustomKernel("", "Ranked"));
  EXPECT_EQ(ResultOf(Model(Graph({Node("Ranked")}))), 1);
}

TEST(Resolution, ControlFlowWinsOverCustomKernelsAndLosesToAFunction) {
  Enter("Five", Adding(5));
  NodeProto branch = Node("If", {"yes"});
  for (const char* name : {"then_branch", "else_branch"}) {
    AddGraph(branch, name, Graph({Node("Five", {"x"}, {"r"})}, {}, {"r"}));
  }
  ModelProto model = Model(Graph({branch}));
  *model.mutable_graph()->add_initializer() = ToProto(Tensor::Of<bool>({}, {true}), "yes");
  RuntimeContext rt;
  rt.RegisterCustomKernel("", "If", Adding(1));
  RegisterGlobalCustomKernel("", "If", Adding(2));
  EXPECT_EQ(ResultOf(RuntimeSession(model), rt), 5);
  ClearGlobalCustomKernels();
  EXPECT_TRUE(GlobalCustomKernels().empty());

  Enter("Six", [](const NodeProto&, RuntimeContext& context) { context.SetOutput(0, Scalar(6)); });
  FunctionProto& function = *model.add_functions();
  function.set_name("If");
  function.add_input("x");
  function.add_output("y");
  *function.add_node() = Node("Six");
  EXPECT_EQ(ResultOf(RuntimeSession(model), rt), 6);
}

TEST(Resolution, AContextKeepsItsKernelsToItself) {
  Enter("Shared", Adding(1));
  for (const bool custom_comes_first : {false, true}) {
    const RuntimeSession session(Model(Graph({Node("Shared")})));
    RuntimeContext plain;
    RuntimeContext custom;
    custom.RegisterCustomKernel("", "Shared", Adding(2));
    session.Prepare(custom_comes_first ? custom : plain);
    EXPECT_EQ(ResultOf(session, plain), 1);
    EXPECT_EQ(ResultOf(session, custom), 2);
    EXPECT_EQ(ResultOf(session, plain), 1);
  }
  const RuntimeSession session(Model(Graph({Node("OnlyCustom")})));
  RuntimeContext plain;
  RuntimeContext custom;
  custom.RegisterCustomKernel("", "OnlyCustom", Adding(2));
  EXPECT_EQ(ResultOf(session, custom), 2);
  EXPECT_ERROR(ResultOf(session, plain), "no kernel for 1 operator");
}

TEST(Resolution, ARewriteNeverHidesANodeFromACustomKernel) {
  Enter("Slow", Adding(1));
  Enter("Fused", Adding(100));
  RegisterModelRewriteFn([](const ModelProto& /*model*/, RuntimeContext& /*rt*/) {
    return std::make_unique<ModelProto>(Model(Graph({Node("Fused")})));
  });
  const RuntimeSession session(Model(Chain("Slow", 2)));
  RuntimeContext plain;
  RuntimeContext custom;
  custom.RegisterCustomKernel("", "Slow", Adding(3));
  EXPECT_EQ(ResultOf(session, plain), 100);
  EXPECT_EQ(ResultOf(session, custom), 6);
  RegisterModelRewriteFn({});
}

TEST(Resolution, AReleasedConstantComesBackForACustomKernel) {
  RegisterKernelFn("", "Packs", Device::kCPU, [](const NodeProto& node, RuntimeContext& rt) {
    EXPECT_EQ(rt.ConstantInput(0), nullptr);
    const float packed = NumberOf(*rt.ConstantInput(1));
    rt.ReleaseConstantInput(1);
    return FactoryOf(Adding(packed))(node, rt);
  });
  ModelProto model = Model(Graph({Node("Packs", {"x", "w"})}));
  *model.mutable_graph()->add_initializer() = ToProto(Scalar(7), "w");
  const RuntimeSession session(model);
  RuntimeContext rt;
  EXPECT_EQ(ResultOf(session, rt), 7);
  rt.RegisterCustomKernel("", "Packs", [](const NodeProto& /*node*/, RuntimeContext& context) {
    context.SetOutput(0, Scalar(-NumberOf(context.Input(1))));
  });
  EXPECT_EQ(ResultOf(session, rt), -7);
}

std::string events;

struct Scope {
  explicit Scope(RuntimeContext& /*rt*/) { events += '('; }
  ~Scope() { events += ')'; }
};

struct Scoped : KernelBase {
  Scoped(const NodeProto& /*node*/, RuntimeContext& /*rt*/) { events += "made"; }
  void Run(RuntimeContext& rt) override {
    events += node().op_type();
    rt.SetOutput(0, Scalar(NumberOf(rt.Input(0))));
  }
};

TEST(SessionKernel, HoldsItsScopeForEachRun) {
  RegisterKernelFn("", "S", Device::kCPU, MakeSessionKernel<Scoped, Scope>);
  const RuntimeSession session(Model(Graph({Node("S")})));
  RuntimeContext rt;
  ResultOf(session, rt);
  EXPECT_ERROR(session.Run({{"x", Tensor::Of<int32_t>({}, {1})}}, rt), "expected float");
  EXPECT_EQ(events, "made(S)(S)");
}

TEST(Factory, ChecksCountsAndAttributes) {
  struct Kernel final : KernelBase {
    explicit Kernel(Attributes& attrs) : value(attrs.Float("value", 9)) {}
    void Run(RuntimeContext& rt) override { rt.SetOutput(0, Scalar(value)); }
    float value;
  };
  RegisterKernelFn("", "Made", Device::kCPU, Factory<Kernel>({1, 1}));
  EXPECT_EQ(ResultOf(Model(Graph({Node("Made")}))), 9);
  EXPECT_ERROR(ResultOf(Model(Graph({Node("Made", {"x", "x"})}))), "2 inputs");
  NodeProto node = Node("Made");
  AttributeProto& attribute = *node.add_attribute();
  attribute.set_name("value");
  attribute.set_type(AttributeProto::FLOAT);
  attribute.set_f(2);
  EXPECT_EQ(ResultOf(Model(Graph({node}))), 2);
  attribute.set_name("valeu");
  EXPECT_ERROR(ResultOf(Model(Graph({node}))), "\"valeu\"");
  attribute.set_name("value");
  attribute.set_type(AttributeProto::STRING);
  EXPECT_ERROR(ResultOf(Model(Graph({node}))), "\"value\"");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
