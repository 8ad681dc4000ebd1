// What the comparison with libprotobuf cannot show: misuse, lifetimes and typed views.
#include "onnxlight/reflection/reflection.h"

#include <gtest/gtest.h>

#include <cstdio>

#include "kinds3.onnxlight.h"
#include "onnxlight/io/coded_stream.h"
#include "onnxlight/onnx.h"
#include "uses_descriptor.onnxlight.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

const utils::Reflection& ByDescriptor() { return *Message::GetReflection(); }

const utils::FieldDescriptor* FieldOfAll(const char* name) {
  return light::All::descriptor()->FindFieldByName(name);
}

std::string Refusal(utils::FunctionRef<void()> misuse) {
  try {
    misuse();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "none";
}

TEST(Reflection, GeneratedCodeLeadsToTheDescriptors) {
  EXPECT_EQ(ModelProto::descriptor(), static_cast<const Message&>(ModelProto()).GetDescriptor());
  EXPECT_EQ(TensorProto_DataType_descriptor()->FindValueByNumber(1)->name(), "FLOAT");
  EXPECT_EQ(utils::GetEnumDescriptor<TensorProto::DataType>(), TensorProto::DataType_descriptor());
  static_assert(utils::is_proto_enum<light::Open>::value);
  static_assert(!utils::is_proto_enum<int>::value);
  static_assert(!utils::is_proto_enum<wire::WireType>::value);

  light::Shadowing declared;
  declared.set_descriptor("a field of that name");
  EXPECT_EQ(ByDescriptor().GetString(declared, light::Shadowing::GetDescriptor()->field(0)),
            declared.descriptor());

  const utils::DescriptorPool& pool = *utils::DescriptorPool::generated_pool();
  EXPECT_EQ(pool.FindMessageTypeByName("onnx.Nothing"), nullptr);
  EXPECT_EQ(pool.FindFieldByName("name"), nullptr);
  const utils::Descriptor* type = pool.FindMessageTypeByName("onnx.TypeProto.Tensor");
  const std::unique_ptr<Message> made(utils::DynamicMessageFactory().GetPrototype(type)->New());
  EXPECT_NE(dynamic_cast<TypeProto::Tensor*>(made.get()), nullptr);
}

TEST(Reflection, TellsLabelsAndSyntax) {
  using utils::FieldDescriptor;
  EXPECT_EQ(FieldOfAll("i32")->label(), FieldDescriptor::LABEL_OPTIONAL);
  EXPECT_EQ(FieldOfAll("by_name")->label(), FieldDescriptor::LABEL_REPEATED);
  EXPECT_EQ(light::Strict::descriptor()->field(0)->label(), FieldDescriptor::LABEL_REQUIRED);
  const utils::Descriptor& modern = *light::Modern::descriptor();
  EXPECT_TRUE(FieldOfAll("i32")->has_optional_keyword());
  EXPECT_FALSE(FieldOfAll("choice_text")->has_optional_keyword());
  EXPECT_TRUE(modern.FindFieldByName("maybe")->has_optional_keyword());
  EXPECT_FALSE(modern.FindFieldByName("child")->has_optional_keyword());
  EXPECT_EQ(modern.file()->syntax(), utils::FileDescriptor::SYNTAX_PROTO3);
  EXPECT_EQ(light::All::descriptor()->file()->dependency(0), light::Leaf::descriptor()->file());
  EXPECT_TRUE(light::Closed_descriptor()->is_closed());
  EXPECT_FALSE(light::Open_descriptor()->is_closed());
}

TEST(Reflection, RefusesMisuseAndChangesNothing) {
  light::All all;
  light::Modern modern;
  const utils::Reflection& access = ByDescriptor();
  EXPECT_EQ(Refusal([&] { access.SetInt64(&all, FieldOfAll("i32"), 1); }),
            "kinds.two.All.i32 holds int32, not int64");
  EXPECT_EQ(Refusal([&] { access.AddInt32(&all, FieldOfAll("i32"), 1); }),
            "kinds.two.All.i32 is not repeated");
  EXPECT_EQ(Refusal([&] { access.HasField(all, FieldOfAll("i32s")); }),
            "kinds.two.All.i32s is repeated");
  EXPECT_EQ(Refusal([&] { access.ClearField(&modern, FieldOfAll("i32")); }),
            "kinds.two.All.i32 is not a part of kinds.three.Modern");
  EXPECT_EQ(Refusal([&] { access.GetInt32(all, FieldOfAll("misspelt")); }),
            "a null descriptor was used on kinds.two.All");
  EXPECT_EQ(Refusal([&] { access.GetRepeatedMessage(all, FieldOfAll("by_name"), 0); }),
            "index 0 in a repeated field of size 0");
  EXPECT_EQ(Refusal([&] { access.RemoveLast(&all, FieldOfAll("texts")); }),
            "index -1 in a repeated field of size 0");
  EXPECT_EQ(Refusal([&] { access.SetAllocatedMessage(&all, &modern, FieldOfAll("child")); }),
            "kinds.two.All.child holds kinds.two.All, not kinds.three.Modern");
  const utils::EnumValueDescriptor* foreign = light::Open_descriptor()->value(0);
  EXPECT_EQ(Refusal([&] { access.SetEnum(&all, FieldOfAll("closed"), foreign); }),
            "kinds.two.All.closed cannot hold kinds.three.UNSET");
  EXPECT_EQ(
      Refusal([&] { access.GetRepeatedFieldRef<light::Modern>(all, FieldOfAll("children")); }),
      "kinds.two.All.children holds kinds.two.All, not kinds.three.Modern");
  EXPECT_EQ(Refusal([&] { access.Swap(&all, &modern); }),
            "cannot swap kinds.two.All with kinds.three.Modern");
  EXPECT_EQ(Refusal([&] { access.MutableUnknownFields(&all)->AddVarint(0, 1); }),
            "no field can have the number 0");
  EXPECT_EQ(Refusal([] { Message().GetDescriptor(); }), "a bare Message has no descriptor");
  EXPECT_EQ(all.ByteSizeLong() + modern.ByteSizeLong(), 0U);
}

TEST(Reflection, ViewsRepeatedFieldsByType) {
  light::All all;
  const utils::Reflection& access = ByDescriptor();
  const auto numbers = access.GetMutableRepeatedFieldRef<int32_t>(&all, FieldOfAll("i32s"));
  numbers.CopyFrom(std::vector<int32_t>{1, 2, 3, 4});
  numbers.Set(0, 9);
  numbers.SwapElements(1, 3);
  numbers.RemoveLast();
  numbers.Swap(access.GetMutableRepeatedFieldRef<int32_t>(&all, FieldOfAll("packed_s32")));
  EXPECT_TRUE(numbers.empty());
  const auto moved = access.GetRepeatedFieldRef<int32_t>(all, FieldOfAll("packed_s32"));
  EXPECT_EQ(std::vector<int32_t>(moved.begin(), moved.end()), (std::vector<int32_t>{9, 4, 3}));
  EXPECT_EQ(&access.GetRepeatedField<int32_t>(all, FieldOfAll("packed_s32")), &all.packed_s32());

  access.GetMutableRepeatedFieldRef<light::Closed>(&all, FieldOfAll("closeds")).Add(light::THREE);
  EXPECT_EQ(access.GetRepeatedFieldRef<int32_t>(all, FieldOfAll("closeds")).Get(0), 3);
  const auto texts = access.GetMutableRepeatedFieldRef<std::string>(&all, FieldOfAll("texts"));
  texts.Add("twice");
  texts.MergeFrom(texts);
  EXPECT_EQ(all.texts(1), "twice");

  access.GetMutableRepeatedFieldRef<Message>(&all, FieldOfAll("children")).Add(all);
  const auto children = access.GetRepeatedFieldRef<light::All>(all, FieldOfAll("children"));
  EXPECT_EQ(children.begin()->texts_size(), 2);
  EXPECT_EQ(&access.GetRepeatedPtrField<Message>(all, FieldOfAll("children"))[0], &all.children(0));
}

TEST(Reflection, AMapAndItsEntriesSeeEachOthersEdits) {
  light::All all;
  (*all.mutable_by_number())[1] = "old";
  const utils::Reflection& access = ByDescriptor();
  const utils::FieldDescriptor* map = FieldOfAll("by_number");
  const utils::Descriptor& parts = *map->message_type();
  Message* entry = access.AddMessage(&all, map);
  EXPECT_EQ(access.FieldSize(all, map), 2);
  access.SetInt32(entry, parts.map_key(), 1);
  access.SetString(entry, parts.map_value(), "the later one wins");
  EXPECT_EQ(all.by_number_size(), 1);
  EXPECT_EQ(all.by_number().at(1), "the later one wins");

  all.mutable_by_number()->at(1) = "changed";
  const auto entries = access.GetRepeatedFieldRef<Message>(all, map);
  ASSERT_EQ(entries.size(), 1);
  EXPECT_EQ(access.GetString(entries.Get(0), parts.map_value()), "changed");

  const utils::FieldDescriptor* by_name = FieldOfAll("by_name");
  const utils::FieldDescriptor* child = by_name->message_type()->map_value();
  access.MutableMessage(access.AddMessage(&all, by_name), child)->MergeFromString("\xA0\x06\x07");
  EXPECT_EQ(access.GetMessage(access.GetRepeatedMessage(all, by_name, 0), child).ByteSize(), 3);
  all.DiscardUnknownFields();
  EXPECT_EQ(access.GetMessage(access.GetRepeatedMessage(all, by_name, 0), child).ByteSize(), 0);

  access.AddMessage(&all, map);
  const light::All moved = std::move(all);
  EXPECT_EQ(light::All(moved).by_number().at(0), "");
}

TEST(Reflection, AHeldUnknownFieldSetStaysInStep) {
  NodeProto node;
  utils::UnknownFieldSet* set = ByDescriptor().MutableUnknownFields(&node);
  std::string* text = set->AddLengthDelimited(15);
  EXPECT_EQ(node.unknown_fields(), std::string("z\0", 2));
  ASSERT_TRUE(node.MergeFromString("x\7"));
  *text = "late";
  EXPECT_EQ(node.SerializeAsString(), "z\4latex\7");
  ASSERT_EQ(set->field_count(), 2);
  set->mutable_field(1)->set_varint(8);
  *text = "";
  EXPECT_EQ(NodeProto(node).unknown_fields(), std::string("z\0x\10", 4));
  EXPECT_EQ(Refusal([&] { set->field(1).fixed32(); }),
            "unknown field 15 is a varint, not a fixed32");

  *node.mutable_unknown_fields() = "x\1";
  EXPECT_EQ(set->field(0).varint(), 1U);
  node.DiscardUnknownFields();
  EXPECT_TRUE(set->empty());
  set->AddVarint(15, 2);
  EXPECT_EQ(node.SerializeAsString(), "x\2");
  node.mutable_unknown_fields()->append("z\5");
  EXPECT_EQ(Refusal([&] { set->field_count(); }),
            "the unknown fields are not in wire format at byte 2");
  node.Clear();
  EXPECT_TRUE(set->empty());
}

// As the first release's plugin wrote them: with no file, and no notes.
TEST(Reflection, OlderTablesAreRefusedByName) {
  const wire::MessageTable old("old.Empty", sizeof(Message), wire::Construct<Message>, nullptr, 0,
                               0);
  EXPECT_EQ(Refusal([&] { wire::DescriptorOf(old); }),
            "old.Empty has no descriptor: regenerate it with a newer protoc-gen-onnxlight");
}

TEST(Reflection, ReportsSpaceAndMissingFields) {
  light::All all;
  EXPECT_EQ(all.SpaceUsedLong(), sizeof all);
  (*all.mutable_by_name())["a"].add_children()->add_texts(std::string(10000, 'x'));
  all.set_blob(std::string(20000, 'x'));
  EXPECT_NEAR(all.SpaceUsed(), 30000 + 3 * sizeof all, 400);

  all.CheckInitialized();
  all.mutable_strict()->mutable_next();
  std::vector<std::string> missing;
  all.FindInitializationErrors(&missing);
  EXPECT_EQ(missing, (std::vector<std::string>{"strict.id", "strict.next.id"}));
  EXPECT_EQ(Refusal([&] { all.CheckInitialized(); }),
            "kinds.two.All lacks the required fields strict.id, strict.next.id");
}

const char* ChosenOverload(const Message& /*message*/) { return "full"; }
const char* ChosenOverload(const MessageLite& /*message*/) { return "lite"; }

TEST(MessageLite, IsATypeOfItsOwnThatServesAsAMessage) {
  NodeProto node;
  node.set_name("n");
  const std::unique_ptr<MessageLite> lite(node.New());
  lite->CheckTypeAndMergeFrom(node);
  EXPECT_STREQ(ChosenOverload(node), "full");
  EXPECT_STREQ(ChosenOverload(*lite), "lite");
  const Message& full = *lite;
  EXPECT_TRUE(full == node && *lite == node && node == *lite);
  EXPECT_EQ(lite->ShortDebugString(), "name: \"n\"");
}

TEST(MessageLite, ThePartialMethodsPassOverRequiredFields) {
  light::Strict strict;
  strict.mutable_next();
  std::string bytes;
  ASSERT_TRUE(strict.AppendPartialToString(&bytes));
  {
    io::StringOutputStream stream(&bytes);
    ASSERT_TRUE(strict.SerializePartialToZeroCopyStream(&stream));
    io::CodedOutputStream coded(&stream);
    ASSERT_TRUE(strict.SerializePartialToCodedStream(&coded));
  }
  ASSERT_EQ(bytes, std::string("\x12\0\x12\0\x12\0", 6));

  light::Strict read;
  read.set_id(1);
  io::ArrayInputStream input(bytes.data(), 6);
  EXPECT_FALSE(read.MergeFromBoundedZeroCopyStream(&input, 2));
  EXPECT_TRUE(read.MergePartialFromBoundedZeroCopyStream(&input, 2) && read.has_id());
  EXPECT_TRUE(read.MergePartialFromString(bytes) && read.has_id());
  EXPECT_TRUE(read.ParsePartialFromBoundedZeroCopyStream(&input, 2) && read == strict);
  EXPECT_FALSE(read.ParsePartialFromBoundedZeroCopyStream(&input, 2));

  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  ASSERT_TRUE(file && strict.SerializePartialToFileDescriptor(fileno(file.get())));
  std::rewind(file.get());
  EXPECT_TRUE(read.ParsePartialFromFileDescriptor(fileno(file.get())) && read == strict);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
