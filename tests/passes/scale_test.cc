// No edit, pass or fusion is quadratic. Each case runs at two sizes, of which the larger would then
// take 256 times the processor time of the smaller; it is allowed a quarter of that.
#include <gtest/gtest.h>

#include <numeric>

#include "onnxlight/core/backend.h"
#include "onnxlight/cpu/cpu.h"
#include "onnxlight/passes/float16.h"
#include "onnxlight/passes/passes.h"
#include "tests/support/processor_time.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

using ir::Graph;
using ir::Value;

Value* Input(Graph& graph, const ir::Shape& shape = {1, 2}) {
  return graph.AddInput(graph.FreshName("x"), TensorProto::FLOAT, shape);
}

Value* Filled(Graph& graph, const std::vector<int64_t>& dims, float number = 1) {
  const int64_t size = std::accumulate(dims.begin(), dims.end(), int64_t{1}, std::multiplies<>());
  return graph.AddInitializer(tensors::MakeTensor("w", dims, std::vector<float>(size, number)));
}

struct Case {
  const char* name;
  void (*build)(Graph& graph, int count);
  // Of the optimized model, as a multiple of `count` and a rest.
  size_t nodes_each;
  size_t nodes_more;
};

const Case kCases[] = {
    {"OutputsBehindIdentities",
     [](Graph& graph, int count) {
       for (int i = 0; i < count; ++i) {
         graph.AddOutput(graph.Apply("Identity", {graph.Apply("Neg", {Input(graph)})}));
       }
     },
     1, 0},
    {"OutputsOfConstantBranches",
     [](Graph& graph, int count) {
       Value* x = Input(graph);
       Value* yes = graph.AddInitializer(tensors::MakeTensor<bool>("yes", {}, {true}));
       ir::Node* choice = graph.AddNode("If", {yes}, {}, count);
       for (const char* name : {"then_branch", "else_branch"}) {
         Graph& branch = choice->AddSubgraph(name);
         for (int i = 0; i < count; ++i) branch.AddOutput(branch.Apply("Neg", {x}));
       }
       graph.SetOutputs(choice->outputs());
     },
     1, 0},
    {"DeadReadersOfOneSplit",
     [](Graph& graph, int count) {
       const ir::Node* split =
           graph.AddNode("Split", {Input(graph, {count})}, {{"num_outputs", count}}, count);
       for (Value* part : split->outputs()) graph.Apply("Neg", {part});
       graph.AddOutput(split->outputs().back());
     },
     0, 1},
    {"EqualInitializers",
     [](Graph& graph, int count) {
       std::vector<Value*> terms{Input(graph)};
       for (int i = 0; i < count; ++i) terms.push_back(Filled(graph, {2}));
       graph.AddOutput(graph.Apply("Sum", terms));
     },
     0, 1},
    {"LookupsInOneConstant",
     [](Graph& graph, int count) {
       TensorProto table;  // In the typed field, which a kernel cannot read in place.
       table.set_data_type(TensorProto::INT64);
       table.add_dims(count);
       for (int i = 0; i < count; ++i) table.add_int64_data(i);
       Value* numbers = graph.AddInitializer(table);
       for (int i = 0; i < count; ++i) {
         Value* index = graph.AddInitializer(tensors::MakeTensor<int64_t>("i", {}, {i}));
         graph.AddOutput(graph.Apply("Gather", {numbers, index}));
       }
     },
     0, 0},
    {"ProductsWithOneTransposedWeight",
     [](Graph& graph, int count) {
       Value* weights = graph.Apply("Transpose", {Filled(graph, {2, 2})});
       Value* x = Input(graph);
       for (int i = 0; i < count; ++i) x = graph.Apply("MatMul", {x, weights});
       graph.AddOutput(x);
     },
     1, 0},
    {"ImagesSplitAndJoined",
     [](Graph& graph, int count) {
       Value* image = graph.Apply("Conv", {Input(graph, {1, 1, count}), Filled(graph, {1, 1, 1})});
       const ir::Node* split =
           graph.AddNode("Split", {image}, {{"axis", 2}, {"num_outputs", count}}, count);
       graph.AddOutput(graph.Apply("Concat", split->outputs(), {{"axis", 1}}));
     },
     0, 3},
    {"FactorsAfterOneConvolution",
     [](Graph& graph, int count) {
       Value* x = graph.Apply("Conv", {Input(graph, {1, 1, 2}), Filled(graph, {1, 1, 1})});
       Value* factor = Filled(graph, {}, -1);
       for (int i = 0; i < count; ++i) x = graph.Apply("Mul", {x, factor});
       graph.AddOutput(graph.Apply("Sigmoid", {x}));
     },
     0, 2},
    {"ViewsAndTransposesInARow",
     [](Graph& graph, int count) {
       Value* x = Input(graph, {2, 3});
       for (int i = 0; i < count; ++i) x = graph.Apply("Transpose", {graph.Apply("Flatten", {x})});
       graph.AddOutput(graph.Apply("Neg", {x}));
     },
     0, 1},
    {"HalvesThatAreAllOutputs",
     [](Graph& graph, int count) {
       Value* x = graph.AddInput("x", TensorProto::FLOAT16, {2});
       Value* y = x;
       for (int i = 0; i < count; ++i) graph.AddOutput(y = graph.Apply("Sub", {x, y}));
     },
     1, 0},
};

class Scale : public testing::TestWithParam<Case> {
 protected:
  static void ExpectLinear(const std::function<void(ir::Model&, size_t count)>& work) {
    const auto seconds_for = [&](int count) {
      ir::Model model(21);
      GetParam().build(model.graph(), count);
      const double start = test::ProcessorSeconds();
      work(model, count);
      return test::ProcessorSeconds() - start;
    };
    cpu::RegisterBackend();
    constexpr double kSlack = 0.25;
    const double small = seconds_for(3'200);
    EXPECT_LT(seconds_for(16 * 3'200), 64 * small + kSlack);
  }
};

TEST_P(Scale, Optimizing) {
  ExpectLinear([](ir::Model& model, size_t count) {
    Optimize(model);
    EXPECT_EQ(ir::encode_model_proto(std::move(model)).graph().node_size(),
              GetParam().nodes_each * count + GetParam().nodes_more);
  });
}

TEST_P(Scale, ConvertingToFloat16) {
  ExpectLinear([](ir::Model& model, size_t /*count*/) { ConvertToFloat16(model); });
}

TEST_P(Scale, Fusing) {
  ExpectLinear([](ir::Model& model, size_t /*count*/) {
    core::runtime::RuntimeContext rt;
    EXPECT_NE(cpu::TunedBackend()->rewrite(ir::encode_model_proto(std::move(model)), rt), nullptr);
  });
}

INSTANTIATE_TEST_SUITE_P(Large, Scale, testing::ValuesIn(kCases),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::passes
