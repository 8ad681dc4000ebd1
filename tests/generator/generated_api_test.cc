// What generated headers offer, by using it.
#define FIELD(x) (x + 1)  // NOLINT(bugprone-macro-parentheses): a careless macro of the user's

#include <cmath>
#include <limits>
#include <memory>

#include "kinds3.onnxlight.h"
#include "tests/support/models.h"

static_assert(FIELD(1) == 2, "a generated header leaves the user's macros alone");

#include "stream_class.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using light::All;
using light::Modern;

static_assert(FIELD_VARINT == 0 && FIELD_FIXED64 == 1 && FIELD_FIXED_SIZE == 2 &&
              FIELD_FIXED32 == 5);
static_assert(std::is_nothrow_move_constructible_v<ModelProto> &&
              std::is_nothrow_swappable_v<ModelProto>);
static_assert(std::is_same_v<TypeProto::Tensor, TypeProto_Tensor>);
static_assert(TensorProto::FLOAT == TensorProto::DataType::TensorProto_DataType_FLOAT);
static_assert(All::kHighestNumberFieldNumber == 536870911 &&
              Version::IR_VERSION > IR_VERSION_2019_3_18);

TEST(GeneratedApi, DefaultsShowUntilAFieldIsSet) {
  All all;
  EXPECT_EQ(all.least32(), INT32_MIN);
  EXPECT_EQ(all.least64(), INT64_MIN);
  EXPECT_EQ(all.most64(), UINT64_MAX);
  EXPECT_EQ(all.tenth(), 0.1F);
  EXPECT_EQ(all.lowest(), -std::numeric_limits<double>::infinity());
  EXPECT_TRUE(std::isnan(all.no_number()) && all.on());
  EXPECT_EQ(all.greeting(), "a\"b\\c?\?/$");
  EXPECT_EQ(all.with_nul(), std::string("x\0\xFF", 3));
  EXPECT_EQ(all.negative(), light::NEGATIVE);
  EXPECT_EQ(all.closed(), light::THREE);
  EXPECT_EQ(all.leaf().colour(), light::Leaf::RED);
  EXPECT_EQ(all.choice_number(), 5);
  EXPECT_EQ(all.ByteSizeLong(), 0U);

  all.mutable_greeting()->resize(1);
  EXPECT_EQ(all.greeting(), "a");
  all.set_on(false);
  EXPECT_TRUE(all.has_on() && !all.on());
  all.Clear();
  EXPECT_TRUE(!all.has_on() && all.on());
  EXPECT_EQ(*all.mutable_greeting(), All().greeting());
}

TEST(GeneratedApi, AOneofHoldsOneMember) {
  All all;
  EXPECT_EQ(all.choice_case(), All::CHOICE_NOT_SET);
  *all.mutable_choice_text() += "!";
  EXPECT_EQ(all.choice_text(), "none!");
  all.mutable_choice_child()->set_i32(1);
  EXPECT_EQ(all.choice_text(), "none");
  all.clear_choice_text();
  EXPECT_EQ(all.choice_case(), All::kChoiceChild);
  EXPECT_EQ(all.release_choice_text(), nullptr);
  all.set_choice_wide(-1);
  all.set_choice_blob("bytes");
  EXPECT_EQ(all.choice_blob(), "bytes");
  EXPECT_EQ(all.choice_wide(), 0);
  all.set_allocated_choice_child(new All);
  EXPECT_EQ(all.choice_case(), All::kChoiceChild);
  all.clear_choice();
  EXPECT_EQ(all, All());
}

TEST(GeneratedApi, SettersTakeEveryKindOfString) {
  NodeProto node;
  const std::string text = "from a string";
  node.set_name(text);
  node.set_name(node.name());
  node.set_op_type(std::string_view(text).substr(0, 4));
  node.set_domain(text.data(), 6);
  node.set_doc_string(test::Path("a/b"));
  node.add_input("first");
  node.add_input(node.input(0));
  node.set_input(0, std::string(40, 'x'));
  EXPECT_EQ(node.name() + node.op_type() + node.domain() + node.doc_string() + node.input(1),
            "from a stringfromfrom aa/bfirst");
  std::string moved(100, 'y');
  const char* characters = moved.data();
  node.set_overload(std::move(moved));
  EXPECT_EQ(node.overload().data(), characters);
}

TEST(GeneratedApi, KeywordsAndLookAlikesAreUsable) {
  All all;
  all.set_class_(1);
  all.set_operator_("+");
  OperatorSetProto set;
  set.add_operator_();
  Modern modern;
  modern.set_has_text(true);
  modern.set_release_flag(3);
  EXPECT_EQ(all.class_() + set.operator__size() + modern.release_flag(), 5);
  EXPECT_TRUE(modern.has_text());
}

TEST(GeneratedApi, EnumHelpers) {
  EXPECT_EQ(TensorProto::DataType_Name(7), "INT64");
  EXPECT_EQ(TensorProto_DataType_Name(999), "");
  EXPECT_EQ(light::Closed_Name(light::ALSO_THREE), "THREE");
  EXPECT_TRUE(light::Closed_IsValid(-7) && !light::Closed_IsValid(1));
  EXPECT_EQ(light::Closed_MIN, light::NEGATIVE);
  TensorProto::DataType type = TensorProto::UNDEFINED;
  EXPECT_FALSE(TensorProto::DataType_Parse("int8", &type));
  EXPECT_TRUE(TensorProto::DataType_Parse("INT8", &type) && type == TensorProto::INT8);
}

TEST(GeneratedApi, MapsAndWellKnownTypes) {
  Modern modern;
  (*modern.mutable_by_number())[2].set_text("two");
  (*modern.mutable_json()->mutable_fields())["k"]
      .mutable_list_value()
      ->add_values()
      ->set_bool_value(true);
  modern.mutable_time()->set_seconds(9);
  Modern read;
  ASSERT_TRUE(read.ParseFromString(modern.SerializeAsString()));
  EXPECT_EQ(read.by_number().at(2).text(), "two");
  const pb::Value& value = read.json().fields().at("k");
  EXPECT_TRUE(value.list_value().values(0).bool_value());
  EXPECT_EQ(read.mutable_by_number()->erase(2), 1U);
  EXPECT_TRUE(read.by_number().empty() && read != modern);
}

TEST(GeneratedApi, TheBlobOptionBringsBorrowing) {
  All all;
  all.set_blob(test::Pattern(5000, 1));
  const std::string bytes = all.SerializeAsString();
  all.ParseFromString(bytes, PARSING(o.no_copy = true));
  EXPECT_EQ(all.blob().data(), bytes.data() + 4);
  all.ParseFromString(bytes, PARSING(o.alignment = 4096; o.num_threads = 2));
  EXPECT_TRUE(test::IsAligned(all.blob().data(), 4096) && all.blob() == test::Pattern(5000, 1));
}

TEST(GeneratedApi, RequiredFieldsAreNamed) {
  All all;
  all.add_children()->mutable_strict()->mutable_next()->set_id(1);
  EXPECT_EQ(all.InitializationErrorString(), "children[0].strict.id");
  EXPECT_FALSE(All().ParseFromString(all.SerializeAsString()));
  EXPECT_ERROR(All().ParseFromString(all.SerializeAsString(), {}), "children[0].strict.id");
}

TEST(GeneratedApi, HasFieldMeansNotEmpty) {
  EXPECT_FALSE(_has_field_(utils::String()) || _has_field_(std::vector<uint8_t>()) ||
               _has_field_(utils::ByteSpan()));
  EXPECT_TRUE(_has_field_(utils::String("a")) && _has_field_(utils::ByteSpan("a")) &&
              _has_field_(0));
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
