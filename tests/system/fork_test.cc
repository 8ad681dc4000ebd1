// A server that warms up on several threads, and then forks its workers.
#include <sys/wait.h>
#include <unistd.h>

#include "onnxlight/core/session.h"
#include "onnxlight/cpu/cpu.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using namespace core::runtime;

constexpr int64_t kWidth = 256;

ModelProto Product() {
  ModelProto model;
  model.add_opset_import()->set_version(21);
  GraphProto& graph = *model.mutable_graph();
  graph.add_input()->set_name("x");
  graph.add_output()->set_name("y");
  *graph.add_initializer() =
      tensors::MakeTensor("w", {kWidth, kWidth}, std::vector<float>(kWidth * kWidth, 2));
  NodeProto& node = *graph.add_node();
  node.set_op_type("MatMul");
  node.add_input("x");
  node.add_input("w");
  node.add_output("y");
  return model;
}

int CountThreads() {
  return static_cast<int>(std::distance(test::fs::directory_iterator("/proc/self/task"), {}));
}

TEST(Fork, AChildRunsWithItsOwnContextAndWithInheritedOnesAndDropsThem) {
#ifndef __x86_64__
  GTEST_SKIP() << "qemu ends a forked child that starts a thread";
#endif
  cpu::RegisterBackend();
  const RuntimeSession session(Product());
  const NamedValues inputs{
      {"x", Tensor::Of({kWidth, kWidth}, std::vector<float>(kWidth * kWidth, 1))}};
  const auto works = [&](RuntimeContext& context) {
    return session.Run(inputs, context).at("y").tensor().Values<float>().back() == 2 * kWidth;
  };
  const auto warm_context = [&] {
    auto context = std::make_unique<RuntimeContext>();
    context->set_num_threads(2);
    EXPECT_TRUE(works(*context));
    return context;
  };
  auto used = warm_context();
  auto dropped = warm_context();
  ASSERT_EQ(CountThreads(), 3);

  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // Ends a child that hangs.
    dropped.reset();
    const bool is_fine = works(*used) && CountThreads() == 2 && works(*warm_context());
    used.reset();
    _exit(is_fine ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(works(*used));
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
