// How the CPU backend stands beside sessions, hooks and other backends.
#include "onnxlight/cpu/cpu.h"
#include "onnxlight/kernels/toolkit/matrix.h"
#include "onnxlight/kernels/toolkit/toolkit.h"
#include "tests/cpu/products.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

// A built-in Exp that knows an attribute which the tuned one does not.
struct ExpWithBase final : KernelBase {
  explicit ExpWithBase(Attributes& attrs) : base(attrs.Float("base", std::exp(1.0F))) {}
  void Run(RuntimeContext& rt) override {
    rt.SetOutput(0, Tensor::Of<float>({1}, {std::pow(base, NumberOf(rt.Input(0)))}));
  }
  float base;
};

class CpuBackend : public testing::Test {
 protected:
  CpuBackend() {
    onnx_kernels::Register<ExpWithBase>("Exp", {1, 1});
    onnx_kernels::RegisterKernelFunctions();
  }
  ~CpuBackend() override {
    for (const auto& backend : DefaultBackends()) RemoveDefaultBackend(backend->name);
  }

  std::vector<float> Run(const RuntimeSession& session, const Tensor& x = Waves(3, 300)) {
    const Tensor y = session.Run({{"x", x}}, rt_).at("y").tensor();
    return {y.Values<float>().begin(), y.Values<float>().end()};
  }

  RuntimeContext rt_;
};

TEST_F(CpuBackend, ChangesNoSessionThatIsPrepared) {
  const RuntimeSession earlier(Products(1, 300));
  const std::vector<float> plain = Run(earlier);
  cpu::RegisterBackend();
  EXPECT_EQ(Run(earlier), plain);

  const RuntimeSession later(Products(1, 300));
  EXPECT_NE(Run(later), plain);
  EXPECT_EQ(later.Report().nodes.at(0).backend, "cpu");
  RuntimeSession without(Products(1, 300));
  without.SetBackends({});
  EXPECT_EQ(Run(without), plain);
}

TEST_F(CpuBackend, ServesOneSessionAlone) {
  RuntimeSession session(Products(1, 300));
  session.SetBackends({cpu::TunedBackend()});
  session.Prepare(rt_);
  EXPECT_EQ(session.Report().nodes.at(0).op_type, "Dense");
  EXPECT_TRUE(DefaultBackends().empty());
}

TEST_F(CpuBackend, TheProductHookIsADefault) {
  static int calls = 0;
  const RuntimeSession earlier(Products(1, 300));
  earlier.Prepare(rt_);
  onnx_kernels::SetFloatProduct([](auto&, auto, auto, auto, auto, auto, auto, auto) {
    ++calls;
    return false;
  });
  const RuntimeSession later(Products(1, 300));
  later.Prepare(rt_);
  onnx_kernels::SetFloatProduct(nullptr);
  Run(earlier);
  EXPECT_EQ(calls, 0);
  Run(later);
  EXPECT_EQ(calls, 1);
}

TEST_F(CpuBackend, AndARewriteHookBothRunWhicheverCameFirst) {
  for (const bool is_hook_first : {true, false}) {
    int calls = 0;
    if (!is_hook_first) cpu::RegisterBackend();
    RegisterModelRewriteFn([&](const ModelProto&, RuntimeContext&) {
      ++calls;
      return nullptr;
    });
    if (is_hook_first) cpu::RegisterBackend();
    const RuntimeSession session(Products(1, 8));
    session.Prepare(rt_);
    EXPECT_EQ(calls, 1);
    EXPECT_EQ(session.Report().nodes.at(0).op_type, "Dense");
  }
}

TEST_F(CpuBackend, AHookMayCallItsRewrite) {
  cpu::RegisterBackend();
  const std::vector<float> expected = Run(RuntimeSession(Products(2, 300)));
  RegisterModelRewriteFn([earlier = GetModelRewriteFn()](const ModelProto& model, auto& rt) {
    return earlier(model, rt);
  });
  EXPECT_EQ(Run(RuntimeSession(Products(2, 300))), expected);
}

TEST_F(CpuBackend, FusesNoNodeAwayFromAnEarlierBackend) {
  auto other = std::make_shared<Backend>(Backend{.name = "other"});
  other->kernels["ai.onnx:Relu"] =
      FactoryOf([](const NodeProto&, RuntimeContext& rt) { rt.SetOutput(0, Scalar(7)); });
  AddDefaultBackend(other);
  cpu::RegisterBackend();
  const RuntimeSession session(Products(1, 300));
  EXPECT_EQ(Run(session), std::vector<float>{7});
  EXPECT_EQ(session.Report().nodes.at(0).backend, "cpu");
}

TEST_F(CpuBackend, DeclinesAnAttributeThatItDidNotRead) {
  cpu::RegisterBackend();
  NodeProto node = Node("Exp");
  AttributeProto& base = *node.add_attribute();
  base.set_name("base");
  base.set_type(AttributeProto::FLOAT);
  base.set_f(2);
  const RuntimeSession session(Model(Graph({node})));
  EXPECT_EQ(Run(session, Tensor::Of<float>({1}, {3})), std::vector<float>{8});
  EXPECT_EQ(session.Report().nodes.at(0).handling, Handling::kPlain);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "\"base\"", session.Report().nodes.at(0).reason);
}

// A wrong choice would only be slow, so no other test would show it.
TEST(InstructionSet, IsTheBestThatTheProcessorHas) {
  if (std::getenv("ONNXLIGHT_CPU") != nullptr) GTEST_SKIP() << "ONNXLIGHT_CPU limits it";
  std::string best = "portable";
#if defined(__aarch64__) && defined(__linux__)
  // Linux lets a program read the processor's own registers of features.
  uint64_t first = 0;
  uint64_t second = 0;
  asm("mrs %0, ID_AA64ISAR0_EL1\n\tmrs %1, ID_AA64ISAR1_EL1" : "=r"(first), "=r"(second));
  best = "neon";
  if ((first >> 44 & 15) != 0) best = (second >> 52 & 15) != 0 ? "neoni8mm" : "neondot";
#elif defined(__wasm_simd128__)
  best = "simd128";
#elif defined(__x86_64__) && !defined(__clang__)
  if (__builtin_cpu_supports("x86-64-v3")) best = "avx2";
  if (__builtin_cpu_supports("x86-64-v4")) {
    best = __builtin_cpu_supports("avx512vnni") ? "avx512vnni" : "avx512";
  }
#elif !defined(__arm__)
  GTEST_SKIP() << "this compiler gives no second opinion";
#endif
  EXPECT_EQ(cpu::InstructionSetName(), best);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
