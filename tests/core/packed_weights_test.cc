#include "onnxlight/core/packed_weights.h"

#include "tests/core/graphs.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

constexpr int64_t kFloats = 1 << 16;
constexpr size_t kBytes = kFloats * sizeof(float);

int packings = 0;

// Adds 1 if it has its packed weights, and else 100.
class PackingKernel final : public KernelBase {
 public:
  PackingKernel(Attributes& /*attrs*/, int /*opset*/, RuntimeContext& rt)
      : packed_(rt, {{1}, "count", kBytes}, [] { return ++packings; }) {}

  void Run(RuntimeContext& rt) override { Adding(packed_.Get() != nullptr ? 1 : 100)(node(), rt); }

 private:
  PackedForm<int> packed_;
};

class PackedWeightsTest : public testing::Test {
 protected:
  PackedWeightsTest() {
    packings = 0;
    RegisterKernelFn("", "Packing", Device::kCPU, Factory<PackingKernel>());
  }

  // Node i reads a name of its own for weight i % distinct.
  static ModelProto Layers(int count, int distinct) {
    ModelProto model = Model(Chain("Packing", count));
    GraphProto& graph = *model.mutable_graph();
    for (int i = 0; i < count; ++i) {
      TensorProto weight =
          i < distinct ? ToProto(Tensor(kFloat, {kFloats})) : graph.initializer(i % distinct);
      weight.set_name("w" + std::to_string(i));
      graph.mutable_node(i)->add_input(weight.name());
      *graph.add_initializer() = std::move(weight);
    }
    return model;
  }

  RuntimeContext rt_;
};

TEST_F(PackedWeightsTest, AreMadeOnceForEachPayload) {
  const RuntimeSession session(Layers(6, 2));
  EXPECT_EQ(ResultOf(session, rt_), 6);
  EXPECT_EQ(packings, 2);
  EXPECT_EQ(session.Report().packed_bytes, 2 * kBytes);
}

TEST_F(PackedWeightsTest, StopAtTheLimit) {
  rt_.set_memory_limit(3 * kBytes + 1000);
  const RuntimeSession session(Layers(5, 5));
  EXPECT_EQ(ResultOf(session, rt_), 203);
  EXPECT_EQ(session.Report().packed_bytes, 3 * kBytes);
  EXPECT_EQ(session.Report().notes.size(), 1U);
}

TEST_F(PackedWeightsTest, GiveWayToTheTensorsOfARun) {
  rt_.set_memory_limit(3 * kBytes + 1000);
  const RuntimeSession session(Layers(3, 3));
  EXPECT_EQ(ResultOf(session, rt_), 3);
  const Tensor held = rt_.Allocate(kFloat, {2 * kFloats});
  EXPECT_EQ(ResultOf(session, rt_), 201);
  EXPECT_EQ(session.Report().packed_bytes, kBytes);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
