#include <atomic>
#include <thread>

#include "onnxlight/text/text_format.h"
#include "tests/core/graphs.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

class Session : public testing::Test {
 protected:
  Session() { Enter("Next", Adding(1)); }

  RuntimeContext rt_;
};

TEST_F(Session, RunsAGraphAndAFunctionOnNamedValues) {
  rt_.Set("outer", Scalar(1));
  RuntimeSession(Graph({Node("Next", {"outer"})}, {})).Run(rt_);
  EXPECT_EQ(NumberOf(rt_.Get("y")), 2);
  FunctionProto function;
  function.add_input("y");
  function.add_output("z");
  *function.add_node() = Node("Next", {"y"}, {"z"});
  RuntimeSession(function).Run(rt_);
  EXPECT_EQ(NumberOf(rt_.Get("z")), 3);
}

TEST_F(Session, SortsNodesAndRefusesBrokenGraphs) {
  const auto result = [](const std::vector<NodeProto>& nodes) {
    return ResultOf(Model(Graph(nodes)));
  };
  EXPECT_EQ(result({Node("Next", {"a"}), Node("Next", {"x"}, {"a"})}), 2);
  EXPECT_ERROR(result({Node("Next", {"a"}), Node("Next", {"y"}, {"a"})}), "there is a cycle");
  EXPECT_ERROR(result({Node("Next", {"a"})}), "nothing defines its input \"a\"");
  EXPECT_ERROR(result({Node("Next"), Node("Next")}), "\"y\" is defined twice");
  EXPECT_ERROR(result({}), "nothing defines output \"y\"");
}

TEST_F(Session, ListsAllUnsupportedOperatorsAtOnce) {
  NodeProto branch = Node("If", {"b"});
  AddGraph(branch, "then_branch", Graph({Node("Inner", {"x"}, {"r"})}, {}, {"r"}));
  AddGraph(branch, "else_branch", Graph({Node("Odd", {"x"}, {"r"})}, {}, {"r"}));
  NodeProto foreign = Node("Strange\x1b", {"a"}, {"b"});
  foreign.set_domain("acme");
  const RuntimeSession session(Model(Graph({Node("Odd", {"x"}, {"a"}), foreign, branch})));
  for (const char* part :
       {"3 operators", "acme:Strange\\x1b", "ai.onnx:Inner", "(Odd, opset 21) and 1 more"}) {
    EXPECT_ERROR(session.Prepare(rt_), part);
  }
}

TEST_F(Session, AWrongInputSaysWhatWasExpectedAndWhatCame) {
  ModelProto model = Model(Graph({}, {"x"}, {"x"}));
  text::Merge("tensor_type { elem_type: 1 shape { dim { dim_param: 'n' } dim { dim_value: 2 } } }",
              *model.mutable_graph()->mutable_input(0)->mutable_type());
  const RuntimeSession session(model);
  EXPECT_EQ(session.Run({{"x", Tensor(kFloat, {5, 2})}}).at("x").Describe(), "float[5,2]");
  EXPECT_ERROR(session.Run({{"x", Tensor(kInt64, {5, 2})}}),
               "input \"x\": expected float[n,2], got int64[5,2]");
  EXPECT_ERROR(session.Run({{"x", Tensor(kFloat, {5, 3})}}), "got float[5,3]");
  EXPECT_ERROR(session.Run({{"x", Tensor(kFloat, {2})}}), "got float[2]");
  EXPECT_ERROR(session.Run({{"x", Sequence()}}), "got sequence of 0");
  EXPECT_ERROR(session.Run(NamedValues()), "missing input: \"x\" (float[n,2])");
  EXPECT_ERROR(session.Run({{"z", Scalar(0)}}), "no input \"z\"; it takes \"x\"");
  const float elements[2] = {};
  EXPECT_ERROR(session.Run({{"x", Tensor::Borrow(kFloat, {1, 2}, elements, {}, Device::kGPU0)}}),
               "is on GPU 0, and the session runs on the CPU");
}

TEST_F(Session, AKernelsErrorNamesTheNodeAndItsInputs) {
  Enter("Fails", [](const NodeProto&, RuntimeContext&) { throw std::runtime_error("no good"); });
  Enter("Idle", [](const NodeProto&, RuntimeContext&) {});
  NodeProto node = Node("Fails");
  node.set_name("block3");
  EXPECT_ERROR(RuntimeSession(Model(Graph({node}))).Run({{"x", Tensor(kFloat, {2, 8})}}, rt_),
               "node \"block3\" (Fails, opset 21): no good for input float[2,8]");
  EXPECT_ERROR(ResultOf(Model(Graph({Node("Idle")}))), "did not set output 0");
  EXPECT_EQ(ResultOf(RuntimeSession(Model(Chain("Next", 2))), rt_), 2);
}

TEST_F(Session, AnInitializerIsTheDefaultOfItsInput) {
  ModelProto model = Model(Graph({Node("Next")}));
  *model.mutable_graph()->add_initializer() = ToProto(Scalar(5), "x");
  const RuntimeSession session(model);
  EXPECT_TRUE(session.inputs()[0].has_default);
  EXPECT_EQ(NumberOf(session.Run(NamedValues()).at("y")), 6);
  EXPECT_EQ(ResultOf(session, rt_), 1);
}

TEST_F(Session, NeverWritesToAnInputOrAnEarlierOutput) {
  Enter("InPlace", [](const NodeProto& /*node*/, RuntimeContext& rt) {
    const float next = NumberOf(rt.Input(0)) + 1;
    *rt.OutputInPlace(0, kFloat, {}).MutableData<float>() = next;
  });
  const RuntimeSession session(Model(Chain("InPlace", 3)));
  const Tensor x = Scalar(0);
  const NamedValues first = session.Run({{"x", x}}, rt_);
  EXPECT_EQ(rt_.peak_memory(), sizeof(float));
  EXPECT_EQ(NumberOf(session.Run(NamedValues{{"x", first.at("y")}}, rt_).at("y")), 6);
  EXPECT_EQ(NumberOf(x), 0);
  EXPECT_EQ(NumberOf(first.at("y")), 3);
}

TEST_F(Session, FreesAValueAfterItsLastReaderAndKeepsToItsLimit) {
  Enter("Large", [](const NodeProto& /*node*/, RuntimeContext& rt) {
    rt.SetOutput(0, rt.Zeros(kFloat, {1000}));
  });
  const RuntimeSession session(Model(Chain("Large", 50)));
  rt_.set_memory_limit(7999);
  EXPECT_THROW(ResultOf(session, rt_), MemoryLimitError);
  EXPECT_ERROR(ResultOf(session, rt_), "float[1000] would pass the memory limit of 7999 bytes");
  rt_.set_memory_limit(8000);
  EXPECT_EQ(ResultOf(session, rt_), 0);
  EXPECT_EQ(rt_.peak_memory(), 8000U);
  EXPECT_THROW(RuntimeContext().Allocate(kFloat, {int64_t{1} << 50}), MemoryLimitError);
}

TEST_F(Session, AnotherThreadCancelsAnEndlessLoop) {
  static std::atomic<bool> has_started;
  Enter("Goes", [](const NodeProto& /*node*/, RuntimeContext& rt) {
    has_started = true;
    rt.SetOutput(0, rt.Input(0));
  });
  NodeProto loop = Node("Loop", {"", "", "x"});
  AddGraph(loop, "body", Graph({Node("Goes", {"a"}, {"b"})}, {"i", "go", "a"}, {"go", "b"}));
  std::thread canceller([&] {
    while (!has_started) std::this_thread::yield();
    rt_.Cancel();
  });
  EXPECT_THROW(ResultOf(RuntimeSession(Model(Graph({loop}))), rt_), RunCancelled);
  canceller.join();
  const RuntimeSession session(Model(Chain("Next", 1)));
  EXPECT_THROW(ResultOf(session, rt_), RunCancelled);
  rt_.Resume();
  EXPECT_EQ(ResultOf(session, rt_), 1);
}

TEST_F(Session, TheProfilerHearsOfEachNode) {
  std::string heard;
  rt_.set_profiler([&](const NodeProto& node, int64_t nanoseconds) {
    heard += node.output(0);
    EXPECT_GE(nanoseconds, 0);
  });
  ResultOf(RuntimeSession(Model(Chain("Next", 3))), rt_);
  EXPECT_EQ(heard, "12y");
}

TEST_F(Session, AKernelMayRunAnotherSession) {
  const RuntimeSession inner(Model(Chain("Next", 2)));
  rt_.RegisterCustomKernel("", "Calls", [&](const NodeProto& /*node*/, RuntimeContext& rt) {
    rt.SetOutput(0, inner.Run({{"x", rt.Input(0)}}, rt).at("y"));
  });
  EXPECT_EQ(ResultOf(RuntimeSession(Model(Chain("Calls", 3))), rt_), 6);
}

TEST_F(Session, ParallelForCoversEachItemOnceAndPassesErrorsOn) {
  for (const int threads : {1, 3}) {
    rt_.set_num_threads(threads);
    for (const int count : {0, 1, 7, 1001}) {
      std::vector<int> visits(count);
      rt_.ParallelFor(count, 1e6, [&](int64_t begin, int64_t end) {
        while (begin < end) ++visits[begin++];
      });
      EXPECT_EQ(visits, std::vector<int>(count, 1));
    }
    const auto fail = [](int64_t, int64_t) { throw std::runtime_error("in a task"); };
    EXPECT_ERROR(rt_.ParallelFor(100, 1e6, fail), "in a task");
  }
}

TEST_F(Session, TheFirstTaskThatFailsGivesTheError) {
  rt_.set_num_threads(3);
  // The last thread starts on tasks that fail, long before the first has come to one.
  const auto task = [](int64_t index, int /*thread*/) {
    if (index >= 3000) throw std::runtime_error("at " + std::to_string(index) + ".");
  };
  for (int run = 0; run < 20; ++run) EXPECT_ERROR(rt_.ParallelTasks(9999, task), "at 3000.");
}

TEST_F(Session, FourThreadsShareOne) {
  const RuntimeSession session(Model(Chain("Next", 100)));
  std::vector<std::thread> threads(4);
  for (size_t index = 0; index < threads.size(); ++index) {
    threads[index] = std::thread([&, index] {
      RuntimeContext rt;
      if (index == 0) rt.RegisterCustomKernel("", "Next", Adding(2));
      for (int run = 0; run < 50; ++run) EXPECT_EQ(ResultOf(session, rt), index == 0 ? 200 : 100);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_F(Session, BorrowsMappedWeightsAndOutputsOutliveIt) {
  const TempDir folder;
  ModelProto model = Model(Graph({}, {}, {"w"}));
  const std::vector<float> values(5000, 3);
  *model.mutable_graph()->add_initializer() = ToProto(Tensor::Of({5000}, values), "w");
  SaveModel(model, folder / "model.onnx", SAVING(o.inline_alignment = 64));
  ModelProto mapped = LoadModel(folder / "model.onnx", PARSING(o.no_copy = true));
  const void* address = Weight(mapped, 0).raw_data().data();
  const Tensor w = RuntimeSession(std::move(mapped)).Run(NamedValues()).at("w").tensor();
  EXPECT_EQ(w.address(), address);
  EXPECT_EQ(w.Values<float>().back(), 3);
}

TEST_F(Session, LoadsThirtyNestedBranches) {
  GraphProto graph = Graph({Node("Next")}, {});
  for (int depth = 0; depth < 30; ++depth) {
    NodeProto branch = Node("If", {"yes"});
    AddGraph(branch, "then_branch", graph);
    AddGraph(branch, "else_branch", Graph({}, {}, {"x"}));
    graph = Graph({branch}, {});
  }
  graph.add_input()->set_name("x");
  *graph.add_initializer() = ToProto(Tensor::Of<bool>({}, {true}), "yes");
  const TempDir folder;
  SaveModel(Model(graph), folder / "model.onnx");
  EXPECT_EQ(ResultOf(RuntimeSession::Load(folder / "model.onnx"), rt_), 1);
}

TEST_F(Session, RefusesACutFileAndAShortInitializer) {
  const TempDir folder;
  WriteFile(folder / "cut.onnx", "\x08\x0a");
  EXPECT_ERROR(RuntimeSession::Load(folder / "cut.onnx"), "cut.onnx: it has no graph");
  ModelProto model = Model(Graph({}, {}, {"w"}));
  text::Merge("name: 'w' data_type: 1 dims: 9 float_data: 1",
              *model.mutable_graph()->add_initializer());
  EXPECT_THROW(RuntimeSession(model).Prepare(rt_), std::runtime_error);
  EXPECT_ERROR(RuntimeSession(model).Prepare(rt_), "tensor \"w\" (float[9])");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
