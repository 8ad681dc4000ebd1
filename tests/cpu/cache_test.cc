// Caches of keys and values that pass from one run to the next.
#include "onnxlight/core/binding.h"
#include "onnxlight/cpu/cpu.h"
#include "onnxlight/text/text_format.h"
#include "tests/cpu/products.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

constexpr int64_t kHeads = 2;
constexpr int64_t kSize = 32;
constexpr int64_t kTokenBytes = kHeads * kSize * sizeof(float);

// Each takes a token x, with the caches k and v, to y, k2 and v2.
constexpr char kGroupQuery[] = R"(
  node { op_type: "GroupQueryAttention" domain: "com.microsoft"
         input: ["x", "x", "x", "k", "v", "last", "total"] output: ["y", "k2", "v2"]
         attribute { name: "num_heads" type: INT i: 2 }
         attribute { name: "kv_num_heads" type: INT i: 2 } })";
constexpr char kMultiHead[] = R"(
  node { op_type: "MultiHeadAttention" domain: "com.microsoft"
         input: ["x", "x", "x", "", "", "", "k", "v"] output: ["y", "k2", "v2"]
         attribute { name: "num_heads" type: INT i: 2 } })";
constexpr char kStandard[] = R"(
  node { op_type: "Attention" input: ["x", "x", "x", "", "k", "v"] output: ["y", "k2", "v2"]
         attribute { name: "q_num_heads" type: INT i: 2 }
         attribute { name: "kv_num_heads" type: INT i: 2 } })";
constexpr char kSpelledOut[] = R"(
  initializer { name: "heads" data_type: 7 dims: 4 int64_data: [1, 2, 1, -1] }
  node { op_type: "Reshape" input: ["x", "heads"] output: "q" }
  node { op_type: "Concat" input: ["k", "q"] output: "k2" attribute { name: "axis" type: INT i: 2 } }
  node { op_type: "Concat" input: ["v", "q"] output: "v2" attribute { name: "axis" type: INT i: 2 } }
  node { op_type: "Shape" input: "k2" output: "shape" }
  node { op_type: "Reshape" input: ["v2", "shape"] output: "values" }
  node { op_type: "Transpose" input: "k2" output: "keys"
         attribute { name: "perm" type: INTS ints: [0, 1, 3, 2] } }
  node { op_type: "MatMul" input: ["q", "keys"] output: "scores" }
  node { op_type: "Softmax" input: "scores" output: "weights" }
  node { op_type: "MatMul" input: ["weights", "values"] output: "y" })";

RuntimeSession SessionOf(const char* nodes, bool is_tuned) {
  GraphProto graph;
  EXPECT_TRUE(text::TextFormat::ParseFromString(nodes, &graph));
  graph.MergeFrom(Graph({}, {"x", "k", "v", "last", "total"}, {"y", "k2", "v2"}));
  ModelProto model = Model(std::move(graph));
  model.mutable_opset_import(0)->set_version(23);
  OperatorSetIdProto& microsoft = *model.add_opset_import();
  microsoft.set_domain("com.microsoft");
  microsoft.set_version(1);
  RuntimeSession session(std::move(model));
  const auto tuned = cpu::TunedBackend();
  session.SetBackends(is_tuned ? Backends{tuned} : Backends{});
  return session;
}

Tensor Cache(int64_t tokens) {
  return Waves(kHeads * tokens, kSize).Reshaped({1, kHeads, tokens, kSize});
}

void ExpectNear(const Value& got, const Value& expected) {
  ASSERT_EQ(got.Describe(), expected.Describe());
  float distance = 0;
  const float* wanted = expected.tensor().Data<float>();
  for (const float value : got.tensor().Values<float>()) distance += std::abs(value - *wanted++);
  EXPECT_LT(distance, 1e-4);
}

struct Decoder {
  Decoder(const char* nodes, bool is_tuned, int64_t capacity)
      : session(SessionOf(nodes, is_tuned)), binding(session) {
    binding.Carry("k2", "k");
    binding.Carry("v2", "v");
    binding.SetInput("k", Cache(capacity));
    binding.SetInput("v", Cache(capacity));
  }

  const Value& Step(int32_t position, int token) {
    const int64_t width = kHeads * kSize;
    binding.SetInput("x", Waves(token + 1, width).Part(token * width, {1, 1, width}));
    binding.SetInput("last", Tensor::Of<int32_t>({1}, {position}));
    binding.SetInput("total", Tensor::Of<int32_t>({}, {position + 1}));
    binding.Run(rt);
    return binding.output("y");
  }

  // Throws if the step needs so much more memory than the caches hold.
  const Value& StepWithin(size_t bytes, int32_t position, int token) {
    RuntimeContext roomy = std::exchange(rt, RuntimeContext());
    rt.set_memory_limit(bytes);
    const Value& y = Step(position, token);
    rt = std::move(roomy);
    return y;
  }

  RuntimeSession session;
  Binding binding;
  RuntimeContext rt;
};

class Caches : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Forms, Caches,
                         testing::Values(kGroupQuery, kMultiHead, kStandard, kSpelledOut),
                         [](const auto& form) { return std::to_string(form.index); });

TEST_P(Caches, GrowWithoutACopyForMostTokens) {
  constexpr int kPast = 100;
  Decoder tuned(GetParam(), true, kPast);
  Decoder plain(GetParam(), false, kPast);
  for (int token = 0; token <= 66; ++token) {
    // The first step has no reason to leave room, the second leaves some for 64 tokens.
    const bool copies = token < 2 || token == 66;
    const int position = kPast + token;
    ExpectNear(copies ? tuned.Step(position, token)
                      : tuned.StepWithin(kPast * kTokenBytes / 4, position, token),
               plain.Step(position, token));
  }
  ExpectNear(tuned.binding.output("k2"), plain.binding.output("k2"));
  ExpectNear(tuned.binding.output("v2"), plain.binding.output("v2"));
}

TEST_P(Caches, KeepWhatTheCallerHoldsWhenADecoderGoesBack) {
  Decoder tuned(GetParam(), true, 0);
  Decoder plain(GetParam(), false, 0);
  std::vector<Value> held;
  for (Decoder* decoder : {&tuned, &plain}) {
    for (int token = 0; token < 3; ++token) decoder->Step(token, token);
    const Value keys = decoder->binding.output("k2");
    const Value values = decoder->binding.output("v2");
    for (int token = 3; token < 6; ++token) {
      decoder->binding.SetInput("k", keys);
      decoder->binding.SetInput("v", values);
      held.push_back(decoder->Step(3, token));
      // One as it comes, and one as a tensor that outlives its value.
      held.push_back(decoder->binding.output("k2"));
      held.emplace_back(decoder->binding.output("v2").tensor());
    }
    held.push_back(keys);
  }
  for (size_t i = 0; i < held.size() / 2; ++i) ExpectNear(held[i], held[held.size() / 2 + i]);
}

TEST_P(Caches, GoOnFromWhatTheCallerWroteIntoThem) {
  Decoder tuned(GetParam(), true, 0);
  Decoder plain(GetParam(), false, 0);
  for (Decoder* decoder : {&tuned, &plain}) {
    for (int token = 0; token < 3; ++token) decoder->Step(token, token);
    Tensor(decoder->binding.output("v2").tensor()).Zero();
  }
  ExpectNear(tuned.Step(3, 3), plain.Step(3, 3));
}

TEST(CacheOfAFixedSize, IsWrittenInPlaceIfItIsCarriedOrIsItsOwnBuffer) {
  constexpr int kCapacity = 100;
  constexpr size_t kLittle = kCapacity * kTokenBytes / 4;
  Decoder carried(kGroupQuery, true, kCapacity);
  Decoder bound(kGroupQuery, true, kCapacity);
  Decoder plain(kGroupQuery, false, kCapacity);
  const Tensor keys = Cache(kCapacity);
  bound.binding.SetInput("k", keys);
  bound.binding.SetOutputBuffer("k2", keys);
  for (int token = 0; token < 3; ++token) {
    const Value& expected = plain.Step(token, token);
    ExpectNear(carried.StepWithin(kLittle, token, token), expected);
    ExpectNear(bound.StepWithin(kLittle, token, token), expected);
  }
  ExpectNear(keys, carried.binding.output("k2"));

  const Value held = carried.binding.output("k2");
  ExpectNear(carried.Step(3, 3), plain.Step(3, 3));
  ExpectNear(held, keys);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
