#include "onnxlight/ops/ops.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace ONNX_LIGHT_NAMESPACE::ops {
namespace {

TEST(Table, GivesTheVersionInForce) {
  EXPECT_EQ(FindOperator("", "Softmax", 12)->since_version, 11);
  EXPECT_EQ(FindOperator("ai.onnx", "Softmax", 13)->since_version, 13);
  EXPECT_EQ(FindOperator("", "Softmax", 1000), VersionsOf("", "Softmax").back());
  EXPECT_EQ(FindOperator("", "Gelu", 19), nullptr);
  EXPECT_EQ(FindOperator("", "Rleu"), nullptr);
  EXPECT_EQ(FindOperator("other", "Relu"), nullptr);
  EXPECT_TRUE(FindOperator("", "Upsample", 10)->Is(kDeprecated));
}

TEST(Table, TellsOnnxruntimesOperatorsFromTheStandard) {
  EXPECT_FALSE(FindOperator("", "LayerNormalization", 16)->Is(kStandard));
  EXPECT_TRUE(FindOperator("", "LayerNormalization", 17)->Is(kStandard));
  const Operator& attention = *FindOperator(kMicrosoftDomain, "GroupQueryAttention");
  EXPECT_TRUE(attention.Is(kOnnxruntimeKernel));
  EXPECT_EQ(attention.Attribute("local_window_size")->default_value->i(), -1);
  EXPECT_FALSE(FindOperator("", "Expm1")->Is(kOnnxruntimeSchema));
}

TEST(Table, HasTraitsByVersion) {
  EXPECT_FALSE(FindOperator("", "Add", 6)->Is(kBroadcast));
  EXPECT_TRUE(FindOperator("", "Add", 7)->Is(kBroadcast));
  EXPECT_FALSE(FindOperator("", "Sub")->Is(kCommutative));
  EXPECT_TRUE(FindOperator("", "Erf")->Is(kUnary));
  EXPECT_TRUE(FindOperator("", "Bernoulli")->Is(kRandom));
  EXPECT_TRUE(FindOperator("", "Scan")->Is(kControlFlow));
  EXPECT_TRUE(FindOperator("", "Transpose")->Is(kMovement));
}

TEST(TypeSet, AdmitsWhatAPartlyKnownTypeMayBe) {
  const Operator& op = *FindOperator("", "SequenceAt");
  const TypeSet& sequences = op.constraints[op.Input(0)->constraint].types;
  TypeProto type;
  EXPECT_TRUE(sequences.Admits(type));
  TypeProto& item = *type.mutable_sequence_type()->mutable_elem_type();
  EXPECT_TRUE(sequences.Admits(type));
  item.mutable_tensor_type()->set_elem_type(TensorProto::FLOAT);
  EXPECT_TRUE(sequences.Admits(type));
  EXPECT_FALSE(sequences.Admits(item));
  item.mutable_tensor_type()->set_elem_type(99);
  EXPECT_FALSE(sequences.Admits(type));
  EXPECT_EQ(sequences.OnlyTensorType(), 0);
  EXPECT_EQ(FindOperator("", "Not")->constraints[0].types.OnlyTensorType(), TensorProto::BOOL);
}

TEST(Domains, TheHighestImportCounts) {
  OpsetImports imports;
  for (const int version : {11, 17, 13}) imports.Add()->set_version(version);
  imports.Mutable(1)->set_domain("ai.onnx");
  EXPECT_EQ(ImportedOpset(imports, ""), 17);
  EXPECT_EQ(ImportedOpset(imports, kMlDomain), 0);
}

TEST(Order, PutsProducersFirstAndFindsCycles) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<int> hidden(30);
    std::iota(hidden.begin(), hidden.end(), 0);
    if (round != 0) std::shuffle(hidden.begin(), hidden.end(), random);
    std::vector<std::vector<int>> reads(hidden.size());
    for (size_t i = 1; i < hidden.size(); ++i) {
      reads[hidden[i]] = {hidden[random() % i], hidden[random() % i]};
    }
    const auto list = [&](int node, std::vector<int>& out) {
      out.insert(out.end(), reads[node].begin(), reads[node].end());
    };
    const std::vector<int> order = OrderNodes(30, list).nodes;
    ASSERT_TRUE(std::is_permutation(order.begin(), order.end(), hidden.begin(), hidden.end()));
    for (auto node = order.begin(); node != order.end(); ++node) {
      for (const int read : reads[*node]) EXPECT_NE(std::find(order.begin(), node, read), node);
    }
    EXPECT_TRUE(round != 0 || order == hidden);

    reads[hidden[0]] = {hidden.back()};  // Every node depends on the first.
    const Ordering cyclic = OrderNodes(30, list);
    ASSERT_TRUE(cyclic.has_cycle());
    EXPECT_NE(std::ranges::count(reads[cyclic.reader], cyclic.producer), 0);
  }
}

TEST(Constant, DecodesEachFormAndNothingElse) {
  AttributeProto attribute;
  attribute.set_name("value_ints");
  attribute.add_ints(7);
  EXPECT_EQ(ConstantTensor(attribute), tensors::MakeTensor<int64_t>("", {1}, {7}));
  attribute.set_name("value_float");
  EXPECT_EQ(ConstantTensor(attribute), std::nullopt);
  attribute.clear_ints();
  attribute.set_f(2);
  EXPECT_EQ(ConstantTensor(attribute), tensors::MakeTensor<float>("", {}, {2}));
  attribute.set_ref_attr_name("outer");
  EXPECT_EQ(ConstantTensor(attribute), std::nullopt);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::ops
