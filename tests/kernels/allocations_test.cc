// This program replaces operator new, to count its calls.
#include <cstdlib>

#include "onnxlight/kernels/kernels.h"
#include "tests/core/graphs.h"

namespace {

thread_local int allocations = 0;

}  // namespace

void* operator new(size_t size) {
  ++allocations;
  return std::malloc(size != 0 ? size : 1);
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return operator new(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

int AllocationsOfAWarmRun(int nodes) {
  GraphProto graph = Chain("Add", nodes);
  for (NodeProto& node : *graph.mutable_node()) node.add_input("one");
  *graph.add_initializer() = ToProto(Scalar(1), "one");
  const RuntimeSession session(Model(graph));
  RuntimeContext rt;
  ResultOf(session, rt);
  allocations = 0;
  const float result = ResultOf(session, rt);
  const int count = allocations;
  EXPECT_EQ(result, static_cast<float>(nodes));
  EXPECT_EQ(rt.peak_memory(), sizeof(float));  // Buffers come from malloc, and there is one.
  return count;
}

TEST(Allocations, DoNotGrowWithTheNodes) {
  onnx_kernels::RegisterElementwiseKernels();
  EXPECT_EQ(AllocationsOfAWarmRun(10000), AllocationsOfAWarmRun(1));
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
