// Backends, reports and the types of errors.
#include "onnxlight/core/backend.h"

#include "onnxlight/ops/domains.h"
#include "onnxlight/wire/error.h"
#include "tests/core/graphs.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

std::shared_ptr<Backend> BackendWith(const std::string& name, const std::string& op_type,
                                     NodeKernelFn factory) {
  auto backend = std::make_shared<Backend>(Backend{.name = name});
  backend->kernels[KernelKey("", op_type)] = std::move(factory);
  return backend;
}

std::shared_ptr<Backend> Rewriting(const std::string& name, ModelRewriteFn rewrite) {
  return std::make_shared<Backend>(Backend{.name = name, .rewrite = std::move(rewrite)});
}

ModelRewriteFn Renaming(const std::string& from, const std::string& to) {
  return [=](const ModelProto& model, RuntimeContext& rt) {
    auto copy = std::make_unique<ModelProto>(model);
    for (NodeProto& node : *copy->mutable_graph()->mutable_node()) {
      if (node.op_type() != from) continue;
      AddFusedFrom(node, from, "old");
      node.set_op_type(to);
      AddNote(rt, "renamed " + from);
    }
    return copy;
  };
}

RuntimeSession SessionWith(GraphProto graph, Backends backends) {
  RuntimeSession session(Model(std::move(graph)));
  session.SetBackends(std::move(backends));
  return session;
}

class ABackend : public testing::Test {
 protected:
  ABackend() {
    Enter("One", Adding(1));
    Enter("Ten", Adding(10));
    Enter("Hundred", Adding(100));
  }
  ~ABackend() override {
    for (const auto& backend : DefaultBackends()) RemoveDefaultBackend(backend->name);
  }

  RuntimeContext rt_;
};

TEST_F(ABackend, BelongsToTheSessionThatWasGivenIt) {
  const auto fast = BackendWith("fast", "One", FactoryOf(Adding(2)));
  AddDefaultBackend(BackendWith("usual", "One", FactoryOf(Adding(3))));
  RuntimeSession tuned = SessionWith(Chain("One", 1), {fast});
  EXPECT_ERROR(tuned.Report(), "not prepared");
  EXPECT_EQ(ResultOf(tuned, rt_), 2);
  EXPECT_EQ(ResultOf(SessionWith(Chain("One", 1), {}), rt_), 1);
  EXPECT_EQ(ResultOf(Model(Chain("One", 1))), 3);
  EXPECT_EQ(tuned.Report().backends, Names{"fast"});
  EXPECT_ERROR(tuned.SetBackends({}), "keeps its backends");
}

TEST_F(ABackend, ThatDeclinesLeavesTheNodeToTheNext) {
  const auto picky = BackendWith("picky", "One", [](const NodeProto&, RuntimeContext& rt) {
    return Decline(rt, "not today\n");
  });
  const auto eager = BackendWith("eager", "One", FactoryOf(Adding(2)));
  const RuntimeSession both = SessionWith(Chain("One", 1), {picky, eager});
  EXPECT_EQ(ResultOf(both, rt_), 2);
  EXPECT_EQ(both.Report().nodes.at(0).handling, Handling::kTuned);
  EXPECT_EQ(both.Report().nodes.at(0).backend, "eager");

  const RuntimeSession alone =
      SessionWith(Graph({Node("One", {"x"}, {"a"}), Node("Ten", {"a"})}), {picky});
  EXPECT_EQ(ResultOf(alone, rt_), 11);
  const std::vector<NodeReport> nodes = alone.Report().nodes;
  EXPECT_EQ(nodes.at(0).name, "a");
  EXPECT_EQ(nodes.at(0).handling, Handling::kPlain);
  EXPECT_EQ(nodes.at(0).reason, "backend \"picky\" declined: not today\\x0a");
  EXPECT_EQ(nodes.at(1).reason, "no backend has a kernel for it");
}

TEST_F(ABackend, ThatComesLaterEvictsNone) {
  AddDefaultBackend(Rewriting("second", Renaming("Ten", "Hundred")));
  RegisterModelRewriteFn(Renaming("One", "Ten"));
  const RuntimeSession session(Model(Chain("One", 1)));
  EXPECT_EQ(ResultOf(session, rt_), 100);
  const SessionReport report = session.Report();
  EXPECT_EQ(report.notes, (Names{"renamed One", "renamed Ten"}));
  EXPECT_EQ(report.nodes.at(0).handling, Handling::kFused);
  EXPECT_EQ(report.nodes.at(0).fused_from.at(1).op_type, "Ten");

  // Each call removes the rewrite that GetModelRewriteFn gives.
  RegisterModelRewriteFn({});
  EXPECT_EQ(ResultOf(Model(Chain("One", 1))), 1);
  EXPECT_EQ(ResultOf(Model(Chain("Ten", 1))), 100);
  RegisterModelRewriteFn({});
  EXPECT_FALSE(GetModelRewriteFn());
  EXPECT_EQ(ResultOf(Model(Chain("Ten", 1))), 10);
}

TEST_F(ABackend, ChangesNoPlanThatAPreparedSessionMakesLater) {
  Enter("Nested", [](const NodeProto&, RuntimeContext& rt) {
    rt.SetOutput(0, RuntimeSession(Chain("One", 1)).Run({{"x", rt.Input(0)}}, rt).at("y"));
  });
  AddDefaultBackend(Rewriting("copy", Renaming("", "")));
  const RuntimeSession session(
      Model(Graph({Node("Nested", {"x"}, {"a"}), Node("One", {"a"}, {"b"}), Node("Ten", {"b"})})));
  session.Prepare(rt_);
  AddDefaultBackend(BackendWith("late", "One", FactoryOf(Adding(1000))));
  Enter("One", Adding(2000));
  EXPECT_EQ(ResultOf(session, rt_), 12);
  rt_.RegisterCustomKernel("", "Ten", Adding(20));  // This takes a second plan.
  EXPECT_EQ(ResultOf(session, rt_), 22);
}

TEST_F(ABackend, WhoseRewriteFailsIsReportedAndLeftOut) {
  const auto throws = Rewriting("a", [](const ModelProto&, RuntimeContext& rt) {
    AddNote(rt, "half done");
    wire::Fail({"out of ideas"});
    return std::unique_ptr<ModelProto>();
  });
  const RuntimeSession session =
      SessionWith(Chain("One", 1), {throws, Rewriting("b", Renaming("One", "Ten"))});
  EXPECT_EQ(ResultOf(session, rt_), 10);
  EXPECT_EQ(session.Warnings(),
            Names{"the rewrite of backend \"a\" failed, and is left out: out of ideas"});
  EXPECT_EQ(session.Report().notes, Names{"renamed One"});

  const RuntimeSession unplanned =
      SessionWith(Chain("One", 1), {Rewriting("c", Renaming("One", "Nameless"))});
  EXPECT_EQ(ResultOf(unplanned, rt_), 1);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "Nameless", unplanned.Warnings().at(0));
}

TEST_F(ABackend, CountsItsFallbacks) {
  const auto slow = FactoryOf([](const NodeProto& node, RuntimeContext& rt) {
    CountFallback(rt, "too small");
    Adding(1)(node, rt);
  });
  const RuntimeSession session = SessionWith(Chain("One", 1), {BackendWith("b", "One", slow)});
  session.Prepare(rt_);
  EXPECT_EQ(session.Report().nodes.at(0).fallbacks, 0);
  for (int run = 0; run < 3; ++run) ResultOf(session, rt_);
  EXPECT_EQ(session.Report().nodes.at(0).fallbacks, 3);
  EXPECT_EQ(session.Report().nodes.at(0).fallback_reason, "too small for input float[]");
}

TEST_F(ABackend, YieldsToACustomKernel) {
  rt_.RegisterCustomKernel("", "One", Adding(5));
  const RuntimeSession session =
      SessionWith(Chain("One", 1), {Rewriting("b", Renaming("One", "Ten"))});
  EXPECT_EQ(ResultOf(session, rt_), 5);
  EXPECT_EQ(session.Report().nodes.at(0).handling, Handling::kCustom);
  EXPECT_EQ(session.Report().notes,
            Names{"no rewrite ran, as a custom kernel replaces ai.onnx:One"});
}

TEST(Warnings, TellOfAnOpsetPastTheTable) {
  Enter("One", Adding(1));
  for (const int beyond : {0, 1}) {
    ModelProto model = Model(Chain("One", 1));
    model.mutable_opset_import(0)->set_version(ops::NewestOpset() + beyond);
    const RuntimeSession session(model);
    RuntimeContext rt;
    EXPECT_EQ(ResultOf(session, rt), 1);
    EXPECT_EQ(std::ssize(session.Warnings()), beyond);
  }
}

// The error of a node in a branch, after two nodes have added their names to it.
wire::Blame BlameInBranch(const std::string& op_type, RuntimeContext& rt) {
  NodeProto branch = Node("If", {"yes"});
  for (const char* name : {"then_branch", "else_branch"}) {
    AddGraph(branch, name, Graph({Node(op_type, {"x"}, {"r"})}, {}, {"r"}));
  }
  ModelProto model = Model(Graph({branch}));
  *model.mutable_graph()->add_initializer() = ToProto(Tensor::Of<bool>({}, {true}), "yes");
  try {
    ResultOf(RuntimeSession(model), rt);
  } catch (const std::runtime_error& error) {
    return wire::BlameOf(error);
  }
  ADD_FAILURE() << op_type << " ran";
  return wire::kOther;
}

TEST(Errors, KeepTheirTypeAsContextIsAdded) {
  RuntimeContext rt;
  for (const wire::Blame blame : {wire::kBadModel, wire::kUnsupported, wire::kBadInput}) {
    Enter("Fails", [&](const NodeProto&, RuntimeContext&) { wire::Fail(blame, {"no"}); });
    EXPECT_EQ(BlameInBranch("Fails", rt), blame);
  }
  const auto fail = [](const NodeProto&, RuntimeContext&) { throw std::runtime_error("no"); };
  Enter("Fails", fail);
  EXPECT_EQ(BlameInBranch("Fails", rt), wire::kBadInput);
  rt.RegisterCustomKernel("", "Fails", fail);
  EXPECT_EQ(BlameInBranch("Fails", rt), wire::kOther);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
