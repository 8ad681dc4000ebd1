// A loop that makes no progress in bytes still answers to the memory limit and to Cancel.
#include <chrono>
#include <future>
#include <thread>

#include "onnxlight/kernels/kernels.h"
#include "tests/core/graphs.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

constexpr size_t kLimit = 100'000;

NodeProto ScanOfIdentity(const Names& inputs) {
  NodeProto scan = Node("Scan", inputs);
  AddGraph(scan, "body", Graph({}, {"a"}, {"a"}));
  AttributeProto& count = *scan.add_attribute();
  count.set_name("num_scan_inputs");
  count.set_type(AttributeProto::INT);
  count.set_i(1);
  return scan;
}

// Has x as its scan output, n times.
ModelProto RepeatingLoop() {
  NodeProto loop = Node("Loop", {"n", "", "x"}, {"last", "y"});
  AddGraph(loop, "body", Graph({}, {"i", "go", "a"}, {"go", "a", "a"}));
  return Model(Graph({loop}, {"n", "x"}));
}

class EndlessRuns : public testing::Test {
 protected:
  EndlessRuns() {
    onnx_kernels::RegisterKernelFunctions();
    rt_.set_memory_limit(kLimit);
  }

  Value Run(ModelProto model, const Tensor& x, int64_t trips) {
    const NamedValues inputs = {{"n", Tensor::Of<int64_t>({}, {trips})}, {"x", x}};
    return RuntimeSession(std::move(model)).Run(inputs, rt_).at("y");
  }

  RuntimeContext rt_;
};

TEST_F(EndlessRuns, AScanOutputThatRepeatsOneTensorCounts) {
  EXPECT_EQ(Run(RepeatingLoop(), Scalar(1), 1000).Describe(), "float[1000]");
  EXPECT_THROW(Run(RepeatingLoop(), Scalar(1), INT64_MAX), MemoryLimitError);
}

TEST_F(EndlessRuns, EmptyScanOutputsAreNotKept) {
  NodeProto loop = Node("Loop", {"n", ""});
  AddGraph(loop, "body", Graph({Node("Neg", {"x"}, {"a"})}, {"i", "go"}, {"go", "a"}));
  rt_.set_memory_limit(100);
  EXPECT_EQ(Run(Model(Graph({loop}, {"n", "x"})), Tensor(kFloat, {0}), 1000).Describe(),
            "float[1000,0]");
}

TEST_F(EndlessRuns, ASequenceThatRepeatsOneTensorCounts) {
  NodeProto loop = Node("Loop", {"n", "", "empty"});
  AddGraph(loop, "body",
           Graph({Node("SequenceInsert", {"a", "x"}, {"b"})}, {"i", "go", "a"}, {"go", "b"}));
  const ModelProto model = Model(Graph({Node("SequenceEmpty", {}, {"empty"}), loop}, {"n", "x"}));
  EXPECT_EQ(Run(model, Scalar(1), 100).Describe(), "sequence of 100");
  EXPECT_THROW(Run(model, Scalar(1), kLimit), MemoryLimitError);
}

TEST_F(EndlessRuns, AScanOverEmptyTensorsCanBeCancelled) {
  for (const int opset : {8, 21}) {
    ModelProto model = Model(Graph({ScanOfIdentity(opset == 8 ? Names{"", "x"} : Names{"x"})}));
    model.mutable_opset_import(0)->set_version(opset);
    const RuntimeSession session(std::move(model));
    rt_.Resume();
    session.Prepare(rt_);
    const auto canceller = std::async(std::launch::async, [&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      rt_.Cancel();
    });
    EXPECT_THROW(session.Run({{"x", Tensor(kFloat, {int64_t{1} << 40, 0})}}, rt_), RunCancelled);
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
