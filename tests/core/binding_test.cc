#include "onnxlight/core/binding.h"

#include <array>

#include "onnxlight/core/deferred_tensor.h"
#include "tests/core/graphs.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

using Indices = std::vector<size_t>;

// The number 7, which counts how often it is made.
class DeferredSeven final : public DeferredTensor {
 public:
  DeferredSeven(RuntimeContext& rt, int& count) : DeferredTensor(rt, kFloat, {}), count_(count) {}

 private:
  Tensor MakeCompact() override {
    ++count_;
    Tensor seven = Allocate();
    *seven.MutableData<float>() = 7;
    return seven;
  }

  int& count_;
};

class Bindings : public testing::Test {
 protected:
  Bindings() {
    Enter("Bump", [this](const NodeProto& node, RuntimeContext& rt) {
      ran_.push_back(node.output(0));
      const float x = NumberOf(rt.Input(0));
      if (x < 0) throw std::runtime_error("it is negative");
      Tensor& y = rt.OutputInPlace(0, kFloat, {});
      *y.MutableData<float>() = x + 1;
      written_ = y.address();
    });
    Enter("Same",
          [](const NodeProto& /*node*/, RuntimeContext& rt) { rt.SetOutput(0, rt.TakeInput(0)); });
  }

  static Tensor BufferAt(float& number) { return Tensor::BorrowWritable(kFloat, {}, &number); }

  RuntimeContext rt_;
  Names ran_;
  const void* written_ = nullptr;
};

TEST_F(Bindings, SkipsWhatTheSelectedOutputsDoNotNeed) {
  // "b" takes the slot that "a" has left.
  const RuntimeSession session(Graph({Node("Bump", {"x"}, {"a"}), Node("Bump", {"a"}, {"y"}),
                                      Node("Bump", {"w"}, {"b"}), Node("Bump", {"b"}, {"z"})},
                                     {"x", "w"}, {"y", "z"}));
  Binding binding(session);
  binding.SetInput("w", Scalar(10));
  binding.SelectOutputs(Indices{1});
  binding.Run(rt_);
  EXPECT_EQ(ran_, (Names{"b", "z"}));
  EXPECT_EQ(NumberOf(binding.output("z")), 12);
  EXPECT_FALSE(binding.output(0).is_set());

  binding.SelectOutputs(Indices{0});
  EXPECT_ERROR(binding.Run(rt_), "missing input: \"x\"");
  EXPECT_FALSE(binding.output(1).is_set());
  binding.SetInput(0, Scalar(1));
  binding.SelectAllOutputs();
  binding.Run(rt_);
  EXPECT_EQ(NumberOf(binding.TakeOutput(0)), 3);
  EXPECT_EQ(NumberOf(binding.output(1)), 12);

  const NamedValues named = session.Run({{"x", Scalar(5)}}, {"y"}, rt_);
  EXPECT_EQ(named.size(), 1U);
  EXPECT_EQ(NumberOf(named.at("y")), 7);
}

TEST_F(Bindings, KeepsWhatASubgraphReads) {
  NodeProto choice = Node("If", {"c"});
  AddGraph(choice, "then_branch", Graph({Node("Bump", {"a"}, {"t"})}, {}, {"t"}));
  AddGraph(choice, "else_branch", Graph({Node("Same", {"x"}, {"e"})}, {}, {"e"}));
  const RuntimeSession session(Graph(
      {Node("Bump", {"x"}, {"a"}), Node("Bump", {"w"}, {"b"}), Node("Bump", {"b"}, {"z"}), choice},
      {"x", "w", "c"}, {"y", "z"}));
  const NamedValues inputs{{"x", Scalar(1)}, {"c", Tensor::Of<bool>({}, {true})}};
  EXPECT_EQ(NumberOf(session.Run(inputs, {"y"}, rt_).at("y")), 3);
  EXPECT_EQ(ran_, (Names{"a", "t"}));
}

TEST_F(Bindings, NamesWhatTheModelLacks) {
  const RuntimeSession session(Chain("Bump", 1));
  Binding binding(session);
  EXPECT_ERROR(session.Run({{"x", Scalar(0)}}, {"why"}, rt_), "no output \"why\"; it gives \"y\"");
  EXPECT_ERROR(binding.output("why"), "no output \"why\"; it gives \"y\"");
  EXPECT_ERROR(binding.Carry("y", "ex"), "no input \"ex\"; it takes \"x\"");
  EXPECT_ERROR(binding.SelectOutputs(Indices{1}), "no output number 1; it has 1");
  EXPECT_ERROR(binding.SetInput(2, Scalar(0)), "no input number 2; it has 1");
  EXPECT_EQ(session.FindOutput("y"), 0U);
  EXPECT_FALSE(session.FindInput("y"));
}

TEST_F(Bindings, WritesIntoBuffersAndNotIntoInputs) {
  const RuntimeSession session(
      Graph({Node("Bump", {"x"}, {"a"}), Node("Bump", {"a"}), Node("Same", {"y"}, {"view"})}, {"x"},
            {"y", "view", "x"}));
  float x = 1;
  float y = 0;
  float copy = 0;
  Binding binding(session);
  binding.SetInput(0, BufferAt(x));
  binding.SetOutputBuffer("y", BufferAt(y));
  binding.SetOutputBuffer("x", BufferAt(copy));
  binding.Run(rt_);
  EXPECT_EQ(written_, &y);
  EXPECT_EQ((std::array{x, y, copy}), (std::array{1.F, 3.F, 1.F}));
  const Value held = binding.output("view");
  x = 5;
  binding.Run(rt_);
  EXPECT_EQ(y, 7);
  EXPECT_EQ(NumberOf(held), 3);

  binding.SetOutputBuffer("x", BufferAt(y));
  EXPECT_ERROR(binding.Run(rt_), "the buffers of outputs \"y\" and \"x\" share memory");
  binding.SetOutputBuffer("x", Tensor(kFloat, {2}));
  EXPECT_ERROR(binding.Run(rt_), "output \"x\" is float[], and its buffer is float[2]");
  EXPECT_ERROR(binding.SetOutputBuffer(0, Scalar(0).ReadOnly()), "is not writable");
}

TEST_F(Bindings, OverwritesAnInputThatIsABufferOnlyAfterItsLastRead) {
  const RuntimeSession session(Graph(
      {Node("Bump"), Node("Bump", {"x"}, {"a"}), Node("Bump", {"a"}, {"z"})}, {"x"}, {"y", "z"}));
  float shared = 1;
  Binding binding(session);
  binding.SetInput(0, Tensor::Borrow(kFloat, {}, &shared));
  binding.SetOutputBuffer(0, BufferAt(shared));
  binding.Run(rt_);
  EXPECT_EQ(shared, 2);
  EXPECT_EQ(NumberOf(binding.output(1)), 3);

  const RuntimeSession chain(Chain("Bump", 1));
  binding = Binding(chain);
  binding.SetInput(0, Tensor::Borrow(kFloat, {}, &shared));
  binding.SetOutputBuffer(0, BufferAt(shared));
  binding.Run(rt_);
  EXPECT_EQ(written_, &shared);
  EXPECT_EQ(shared, 3);
}

TEST_F(Bindings, CarriesInPlaceUnlessTheCallerHoldsTheValue) {
  const RuntimeSession session(Chain("Bump", 2));
  Binding binding(session);
  binding.Carry("y", "x");
  binding.SelectOutputs({});
  binding.SetInput(0, Scalar(0));
  const void* first = binding.input(0).tensor().address();
  binding.Run(rt_);
  binding.Run(rt_);
  EXPECT_EQ(written_, first);
  const Value held = binding.output(0);
  binding.Run(rt_);
  EXPECT_EQ(NumberOf(held), 4);
  EXPECT_EQ(NumberOf(binding.input(0)), 6);
}

TEST_F(Bindings, SaysThatAFailedRunLostTheCarriedInputs) {
  const RuntimeSession session(
      Graph({Node("Bump"), Node("Bump", {"w"}, {"z"})}, {"x", "w"}, {"y", "z"}));
  Binding binding(session);
  binding.Carry("y", "x");
  binding.SetInput("x", Scalar(0));
  EXPECT_ERROR(binding.Run(rt_), "missing input: \"w\"");
  binding.SetInput("w", Scalar(-1));
  rt_.Cancel();
  EXPECT_THROW(binding.Run(rt_), RunCancelled);
  rt_.Resume();
  EXPECT_EQ(NumberOf(binding.input(0)), 0);

  EXPECT_ERROR(binding.Run(rt_), "it is negative");
  binding.SetInput("w", Scalar(1));
  EXPECT_ERROR(binding.Run(rt_), "the carried input \"x\" was lost in a run that failed");
  binding.SetInput("x", Scalar(4));
  binding.Run(rt_);
  EXPECT_EQ(NumberOf(binding.output("y")), 5);
}

TEST_F(Bindings, IsCancelledByAPollBetweenNodes) {
  const RuntimeSession session(Chain("Bump", 3));
  rt_.set_poll([&] {
    if (ran_.size() == 2) rt_.Cancel();
  });
  EXPECT_THROW(ResultOf(session, rt_), RunCancelled);
  EXPECT_EQ(ran_.size(), 2U);
}

TEST_F(Bindings, CompactsADeferredTensorOnceAndOnlyForItsElements) {
  int count = 0;
  Value seven;
  {
    RuntimeContext gone;
    seven = Value::Deferred(std::make_shared<DeferredSeven>(gone, count));
  }
  const Value same = RuntimeSession(Chain("Same", 2)).Run({{"x", seven}}, rt_).at("y");
  EXPECT_EQ(same.Describe(), "float[]");
  EXPECT_EQ(count, 0);
  EXPECT_EQ(NumberOf(RuntimeSession(Chain("Bump", 1)).Run({{"x", seven}}, rt_).at("y")), 8);
  EXPECT_EQ(NumberOf(same), 7);
  seven.mutable_tensor() = Scalar(1);
  EXPECT_EQ(NumberOf(seven), 1);
  EXPECT_EQ(NumberOf(same), 7);
  EXPECT_EQ(count, 1);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
