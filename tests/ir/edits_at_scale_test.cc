// Each edit is repeated 10,000 and 160,000 times. If it searched the whole graph, the second would
// take 256 times the processor time of the first; it is allowed a quarter of that.
#include <gtest/gtest.h>

#include "onnxlight/ir/ir.h"
#include "tests/support/processor_time.h"

namespace ONNX_LIGHT_NAMESPACE::ir {
namespace {

// `build` returns the values, and `edit` gets each of them.
void ExpectLinear(std::vector<Value*> (*build)(Graph&, int count), void (*edit)(Value*)) {
  const auto seconds_for = [&](int count) {
    Model model(21);
    const std::vector<Value*> values = build(model.graph(), count);
    const double start = test::ProcessorSeconds();
    for (Value* value : values) edit(value);
    const double end = test::ProcessorSeconds();
    EXPECT_TRUE(values.back()->is_removed());
    return end - start;
  };
  constexpr double kSlack = 0.25;
  const double small = seconds_for(10'000);
  EXPECT_LT(seconds_for(160'000), 64 * small + kSlack);
}

TEST(EditsAtScale, HandingOverOutputs) {
  ExpectLinear(
      [](Graph& graph, int count) {
        Value* x = graph.AddInput("x");
        for (int i = 0; i < count; ++i) {
          graph.AddOutput(graph.Apply("Identity", {graph.Apply("Neg", {x})}));
        }
        return graph.outputs();
      },
      [](Value* output) {
        output->graph().ReplaceAllUses(output, output->producer()->input(0));
        output->graph().RemoveIfUnused(output);
      });
}

TEST(EditsAtScale, RemovingTheReadersOfOneNode) {
  ExpectLinear(
      [](Graph& graph, int count) {
        std::vector<Value*> parts =
            graph.AddNode("Split", {graph.AddInput("x")}, {}, count)->outputs();
        for (Value*& part : parts) part = graph.Apply("Neg", {part});
        return parts;
      },
      [](Value* value) { value->graph().RemoveIfUnused(value); });
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::ir
