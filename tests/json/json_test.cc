// What the comparison with libprotobuf cannot show: errors, limits, and the strict mode.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "kinds3.onnxlight.h"
#include "kinds_json.onnxlight.h"
#include "onnxlight/io/zero_copy_stream.h"
#include "onnxlight/json/json_format.h"
#include "onnxlight/json/type_resolver.h"
#include "onnxlight/well_known/time_util.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

constexpr json_format::ParseOptions kStrictJson{.allow_legacy_nonconformant_behavior = false};
constexpr json_format::PrintOptions kExactJson{.allow_legacy_nonconformant_behavior = false};

// The text as it is written back, or the error.
template <class Proto>
std::string ThroughJson(std::string_view text, const json_format::ParseOptions& options = {}) {
  Proto message;
  const json_format::Status status = json_format::JsonStringToMessage(text, &message, options);
  return status.ok() ? json_format::ToString(message) : status.message().as_string();
}

std::string JsonOrError(const Message& message, const json_format::PrintOptions& options = {}) {
  std::string text;
  const json_format::Status status = json_format::MessageToJsonString(message, &text, options);
  EXPECT_TRUE(status.ok() || text.empty());
  return status.ok() ? text : status.message().as_string();
}

std::string Repeating(int count, std::string_view piece) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

TEST(Json, AnErrorNamesThePlaceAndLeavesTheMessage) {
  ModelProto model = ModelWith({4});
  const ModelProto before = model;
  const std::string text =
      "{\"graph\": {\"node\": [{},\n  {\"domain\": \"\xC3\xA9\", \"name\": 5}]}}";
  try {
    json_format::Parse(text, model);
    FAIL();
  } catch (const utils::ParseError& error) {
    EXPECT_STREQ(error.what(), "2:27: graph.node[1].name: expected a string, found 5");
    EXPECT_EQ(error.field_path(), "graph.node[1].name");
    EXPECT_EQ(error.offset(), text.find('5'));
  }
  EXPECT_EQ(model, before);
  json_format::Parse(R"({"irVersion": 3})", model);
  EXPECT_EQ(json_format::ToString(model), R"({"irVersion":"3"})");
}

TEST(Json, ErrorsNameTheirCause) {
  const std::pair<std::string_view, const char*> cases[] = {
      {"", "1:1: expected a value, but the text ends"},
      {"[]", "1:1: expected an object, found ["},
      {"{} {}", "1:4: expected the end of the text, found {"},
      {"\xFF\xFE{", "1:1: the text is UTF-16, but JSON must be UTF-8"},
      {"{ // note\n}", "1:3: JSON has no comments"},
      {"{\"\x1B[2J\\u001b\": 1}", R"(1:2: kinds.two.All has no field "\x1b[2J\x1b")"},
      {"{\"text\": \"caf\xE9\"}", "1:14: text: the text is not UTF-8"},
      {R"({"text": "C:\users"})", "1:15: text: \\u needs four hexadecimal digits"},
      {R"({"text": "\udc00"})", "1:17: text: an escape is half of a surrogate pair"},
      {R"({"text": "open)", "1:10: text: the text ends inside this string"},
      {R"({"real": NaN})", "1:10: real: NaN must be in double quotes"},
      {R"({"real": -Infinity})", "1:10: real: -Infinity must be in double quotes"},
      {R"({"real": 1e39})", R"(1:10: real: "1e39" is out of range for a float of 32 bits)"},
      {R"({"u32": -1})", R"(1:9: u32: "-1" is out of range for an unsigned integer of 32 bits)"},
      {R"({"i32": 1e-1})", R"(1:9: i32: "1e-1" is not an integer)"},
      {R"({"i32s": [1, null]})", "1:14: i32s[1]: expected a number, found null"},
      {R"({"closed": "TWO"})", R"(1:12: closed: kinds.two.Closed has no value "TWO")"},
      {R"({"blob": "a b"})", "1:10: blob: the string is not base64, which is how JSON holds bytes"},
      {R"({"byNumber": {"1": "", "1.0": ""}})",
       R"(1:24: by_number["1.0"]: the key is given twice)"},
      {R"({"choiceText": "", "choiceWide": 1})",
       "1:20: choice_wide: choice_text is set too, and both are in one oneof"},
      {R"({"strict": {}})", "1:15: required fields are missing: strict.id"}};
  for (const auto& [text, error] : cases) EXPECT_EQ(ThroughJson<light::All>(text), error);
}

TEST(Json, ReadsFilesFromWindowsAndCountsTheirLines) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    const std::string start = wire::Concat({"\xEF\xBB\xBF{", end, "\t\"i32\":", end});
    EXPECT_EQ(ThroughJson<light::All>(wire::Concat({start, " 7", end, "}", end}), kStrictJson),
              R"({"i32":7})");
    EXPECT_EQ(ThroughJson<light::All>(start + " x"), "3:2: i32: expected a value, found x");
  }
}

TEST(Json, TheStrictModeRefusesWhatOnlyLibprotobufTakes) {
  const std::pair<const char*, const char*> cases[] = {
      {"{i32: 1}", R"({"i32":1})"},
      {"{'text': 'a\"\\''}", R"({"text":"a\"'"})"},
      {"{\"text\": \"a\nb\"}", R"({"text":"a\nb"})"},
      {R"({"i32s": [1,],})", R"({"i32s":[1]})"},
      {R"({"i32s": 1})", R"({"i32s":[1]})"},
      {R"({"i32s": [[1], [[2]]]})", R"({"i32s":[1,2]})"},
      {R"({"flag": "true"})", R"({"flag":true})"},
      {R"({"packedI32": [1], "packed_i32": [2]})", R"({"packedI32":[1,2]})"},
      {R"({"byNumber": {"1": null}})", R"({"byNumber":{"1":""}})"},
      {R"({"closed": 1})", "{}"},
      {R"({"enums": {"1": 2}})", "{}"}};
  for (const auto& [text, lenient] : cases) {
    EXPECT_EQ(ThroughJson<light::All>(text), lenient);
    EXPECT_TRUE(ThroughJson<light::All>(text, kStrictJson).starts_with("1:")) << text;
  }
}

TEST(Json, ANumberThatAClosedEnumLacksIsKeptAsInBinary) {
  light::All all;
  json_format::Parse(R"({"closed": 1, "enums": {"2": 77}})", all);
  EXPECT_EQ(all.unknown_fields(), "\x80\x01\x01\xD2\x04\x04\x08\x02\x10\x4D");
}

TEST(Json, IntegersAreExactInAnySpelling) {
  EXPECT_EQ(
      ThroughJson<light::All>(R"({"i64": 9.223372036854775807e18, "u64": "1844674407370955161.5e1",
                                        "i32": -0.0e99999999999999999999999, "s32": 0.0001e4})"),
      R"({"i32":0,"i64":"9223372036854775807","u64":"18446744073709551615","s32":1})");
  for (const char* number : {"9.223372036854775808e18", "1e99999999999999999999", "-1e19"}) {
    EXPECT_TRUE(ThroughJson<light::All>(std::string("{\"i64\": ") + number + "}")
                    .ends_with("is out of range for a signed integer of 64 bits"));
  }
  light::All all;
  all.set_i64(std::numeric_limits<int64_t>::min());
  all.set_u64((uint64_t{1} << 53) + 1);
  all.set_s64(1 - (int64_t{1} << 53));
  all.set_f64(0);
  EXPECT_EQ(
      JsonOrError(all, {.unquote_int64_if_possible = true}),
      R"({"i64":-9223372036854775808,"u64":"9007199254740993","s64":-9007199254740991,"f64":0})");
}

TEST(Json, GroupsAndUnsetFieldsArePrinted) {
  const std::string groups = R"({"pair":{"left":1},"item":[{"label":"a"},{}]})";
  EXPECT_EQ(ThroughJson<light::All>(groups), groups);
  const std::string defaults = JsonOrError(light::All(), {.always_print_primitive_fields = true});
  EXPECT_NE(defaults.find(R"("lowest":"-Infinity","noNumber":"NaN")"), std::string::npos);
  EXPECT_NE(defaults.find(R"("withNul":"eAD/")"), std::string::npos);
  EXPECT_EQ(JsonOrError(light::Mapped(), {.always_print_fields_with_no_presence = true}),
            R"({"anys":[],"times":[],"values":[],"durations":{},"other name":0,"oddName2x":0})");
  EXPECT_EQ(JsonOrError(light::Leaf(), {.always_print_fields_with_no_presence = true}), "{}");
}

TEST(Json, TextStaysText) {
  light::All all;
  all.set_text("\x1B[2J</script>\xE2\x80\xAE\xE2\x81\xA6\xC2\x9B\xF3\xA0\x80\x81\xC3\xA9");
  const std::string text = JsonOrError(all);
  EXPECT_EQ(text, R"({"text":"\u001b[2J\u003c/script\u003e\u202e\u2066\u009b\udb40\udc01)"
                  "\xC3\xA9\"}");
  EXPECT_EQ(ThroughJson<light::All>(text, kStrictJson), text);
}

TEST(Json, WhatWouldNotReadBackIsAnErrorUnlessLegacy) {
  light::All all;
  all.add_children()->set_text("a\xFFz");
  EXPECT_EQ(JsonOrError(all), R"({"children":[{"text":"a z"}]})");
  EXPECT_EQ(JsonOrError(all, kExactJson),
            "children[0].text: JSON cannot hold a string that is not UTF-8");
  light::Mapped mapped;
  mapped.add_values();
  EXPECT_EQ(JsonOrError(mapped), R"({"values":[]})");
  EXPECT_EQ(JsonOrError(mapped, kExactJson),
            "values[0]: JSON has no form for a Value that holds nothing");
  mapped.mutable_mask()->add_paths("a_1");
  EXPECT_EQ(JsonOrError(mapped, kExactJson),
            R"(mask: the path "a_1" has no form in lowerCamelCase)");
}

TEST(Json, InvalidWellKnownValuesAreErrors) {
  light::Mapped mapped;
  mapped.mutable_time()->set_nanos(-1);
  EXPECT_EQ(JsonOrError(mapped),
            "time: 0 seconds with -1 nanos is no valid google.protobuf.Timestamp");
  mapped.mutable_value()->set_number_value(NAN);
  EXPECT_TRUE(JsonOrError(mapped).starts_with("value: a Value cannot hold NaN"));
  mapped.mutable_duration()->set_seconds(std::numeric_limits<int64_t>::min());
  EXPECT_TRUE(JsonOrError(mapped).starts_with("duration: -9223372036854775808 seconds"));
  mapped.mutable_any()->set_type_url("x/no.Such");
  EXPECT_EQ(JsonOrError(mapped), R"(any: the program has no type for "x/no.Such")");
  mapped.mutable_any()->set_type_url("x/onnx.NodeProto");
  mapped.mutable_any()->set_value("\xFF");
  EXPECT_EQ(JsonOrError(mapped), "any: the bytes of an Any are no onnx.NodeProto");
  for (const char* time : {"1900-02-29T00:00:00Z", "1970-04-31T00:00:00Z", "1970-01-01T24:00:00Z",
                           "1970-01-01T00:00:60Z", "1970-01-01T00:00:00.Z",
                           "1970-01-01T00:00:00.0000000001Z", "0001-01-01T00:00:00+00:01",
                           "9999-12-31T23:59:59-00:01", "99999999999999999999-01-01T00:00:00Z"}) {
    EXPECT_FALSE(well_known::ReadTimestamp(time)) << time;
  }
  EXPECT_EQ(ThroughJson<pb::Timestamp>(R"("2000-03-01T00:30:00.1+01:00")"),
            R"("2000-02-29T23:30:00.100Z")");
  EXPECT_THROW(pb::Duration() / 0, utils::BadInputError);
}

TEST(Json, AnyPacksAndUnpacks) {
  NodeProto node;
  node.set_op_type("Relu");
  pb::Any any;
  ASSERT_TRUE(any.PackFrom(node));
  EXPECT_TRUE(any.Is<NodeProto>() && !any.Is<GraphProto>());
  NodeProto unpacked;
  GraphProto other;
  EXPECT_TRUE(any.UnpackTo(&unpacked) && unpacked == node && !any.UnpackTo(&other));
  ASSERT_TRUE(any.PackFrom(any, "example.com/types"));
  EXPECT_EQ(JsonOrError(any), R"({"@type":"example.com/types/google.protobuf.Any","value":)"
                              R"({"@type":"type.googleapis.com/onnx.NodeProto","opType":"Relu"}})");
  EXPECT_EQ(ThroughJson<pb::Any>(R"({"value": [[]], "@type": "x/google.protobuf.ListValue"})"),
            R"({"@type":"x/google.protobuf.ListValue","value":[[]]})");
  EXPECT_EQ(ThroughJson<pb::Any>(R"({"opType": "Relu"})"), "1:2: @type is missing");
}

TEST(Json, DepthIsLimited) {
  const auto nested = [](int depth) {
    return Repeating(depth, R"({"children":[)") + "{}" + Repeating(depth, "]}");
  };
  EXPECT_EQ(ThroughJson<light::All>(nested(100)), nested(100));
  const std::string error = ThroughJson<light::All>(nested(101));
  EXPECT_TRUE(error.ends_with("children[0]: messages nest deeper than 100 (max_depth)")) << error;
  EXPECT_LT(error.size(), 200U);
  EXPECT_EQ(ThroughJson<light::All>(nested(150), {.max_depth = 150}), nested(150));
  EXPECT_TRUE(ThroughJson<light::All>(nested(1001), {.max_depth = INT32_MAX})
                  .ends_with("messages nest deeper than 1000 (max_depth)"));

  constexpr int kEndless = 100'000;
  for (const std::string& text :
       {R"({"value":)" + Repeating(kEndless, "["), R"({"object":)" + Repeating(kEndless, R"({"":)"),
        R"({"times":)" + Repeating(kEndless, "["), R"({"unknown":)" + Repeating(kEndless, "["),
        Repeating(kEndless, R"({"any":)"),
        R"({"any":)" + Repeating(kEndless, R"({"@type":"x/google.protobuf.Any","value":)")}) {
    EXPECT_NE(ThroughJson<light::Mapped>(text, {.ignore_unknown_fields = true}).find("max_depth"),
              std::string::npos);
  }
  pb::Any any;
  for (int i = 0; i < 500; ++i) any.PackFrom(any);
  EXPECT_TRUE(JsonOrError(any).ends_with("an Any lies deeper than 100 messages"));
}

TEST(Json, MemoryCanBeLimited) {
  const std::string text = R"({"node":[)" + Repeating(1000, "{},") + "{}]}";
  EXPECT_EQ(ThroughJson<GraphProto>(text, {.max_memory_bytes = 1'000'000}), text);
  EXPECT_TRUE(ThroughJson<GraphProto>(text, {.max_memory_bytes = 10'000})
                  .ends_with("the message needs more than 10000 bytes (max_memory_bytes)"));
}

TEST(Json, StreamsAndResolversGiveTheSame) {
  const ModelProto model = ModelWith({0, 1, 2, 3, 100'000});
  const std::string text = json_format::ToString(model);
  std::string streamed = "before";
  io::StringOutputStream output(&streamed);
  ASSERT_TRUE(json_format::MessageToJsonStream(model, &output).ok());
  EXPECT_EQ(streamed, "before" + text);
  io::ArrayInputStream input(text.data(), static_cast<int>(text.size()), 7);
  ModelProto read;
  ASSERT_TRUE(json_format::JsonStreamToMessage(&input, &read).ok());
  EXPECT_EQ(read, model);
  char room[10];
  io::ArrayOutputStream full(room, sizeof room);
  EXPECT_EQ(json_format::MessageToJsonStream(model, &full).ToString(),
            "INTERNAL: the output stream takes no more");

  json_format::TypeResolver resolver("t");
  std::string bytes;
  std::string again;
  ASSERT_TRUE(JsonToBinaryString(&resolver, "t/onnx.ModelProto", text, &bytes).ok());
  ASSERT_TRUE(BinaryToJsonString(&resolver, "t/onnx.ModelProto", bytes, &again).ok());
  EXPECT_TRUE(bytes == model.SerializeAsString() && again == text);
  EXPECT_EQ(BinaryToJsonString(&resolver, "u/onnx.ModelProto", bytes, &again).code(),
            json_format::StatusCode::kNotFound);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
