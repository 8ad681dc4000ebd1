#include "onnxlight/text/text_format.h"

#include <google/protobuf/text_format.h>

#include "tests/support/models.h"
#include "tests/support/random_bytes.h"
#include "tests/support/schema_pairs.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

class TextFormat : public WithSchemaPair {
 protected:
  static bool ParseAlike(const std::string& input) {
    google::protobuf::TextFormat::Parser their_parser;
    their_parser.AllowPartialMessage(true);
    const auto theirs = NewTheirs();
    const auto ours = NewOurs();
    const std::string error = ErrorOf([&] { text::Merge(input, *ours, {.allow_partial = true}); });
    const bool valid = their_parser.ParseFromString(input, theirs.get());
    EXPECT_EQ(error == "no error", valid) << error << "\n" << input;
    EXPECT_TRUE(!valid || ours->SerializeAsString() == SerializeSorted(*theirs)) << input;
    return valid;
  }
};

TEST_P(TextFormat, PrintsAndReadsAsLibprotobufDoes) {
  for (int seed = 0; seed < 400 && !HasFailure(); ++seed) {
    const auto theirs = NewTheirs();
    if (!theirs->ParsePartialFromString(RandomBytes(seed).Message(Type()))) continue;
    const auto ours = NewOurs();
    const std::string bytes = SerializeSorted(*theirs);
    ASSERT_TRUE(ours->ParsePartialFromString(bytes) && theirs->ParsePartialFromString(bytes));
    const text::PrintOptions options{.single_line = seed % 3 == 0, .short_repeated = seed % 4 == 0};
    google::protobuf::TextFormat::Printer printer;
    printer.SetSingleLineMode(options.single_line);
    printer.SetUseShortRepeatedPrimitives(options.short_repeated);
    std::string expected;
    ASSERT_TRUE(printer.PrintToString(*theirs, &expected));
    EXPECT_EQ(text::ToString(*ours, options), expected) << "seed " << seed;
    theirs->DiscardUnknownFields();
    ASSERT_TRUE(printer.PrintToString(*theirs, &expected));
    ParseAlike(expected);
  }
}

TEST_P(TextFormat, AgreesOnHandWrittenText) {
  for (const char* input : {"",
                            "# only a comment",
                            "i32: 0x1F, i64: -017; u32: 4294967295",
                            "u32: 4294967296",
                            "u32: -1",
                            "i32: -2147483648",
                            "i32: 2147483648",
                            "i32: 1.0",
                            "i32: 08",
                            "i32: 1x",
                            "i32 1",
                            "i32: 1 i32: 2",
                            "i32: 0 i32: 2",
                            "i32: - 3",
                            "real: 1e400",
                            "wide: 1e-400",
                            "real: .5f",
                            "real: 5.",
                            "real: 1E+2F",
                            "real: -Infinity",
                            "wide: NaN",
                            "wide: 0x10",
                            "wide: 010",
                            "wide: 18446744073709551616",
                            "real: 1e",
                            "flag: t",
                            "flag: False",
                            "flag: 1",
                            "flag: 2",
                            "flag: yes",
                            "text: 'a' \"b\"\n'c'",
                            "text: a",
                            R"(data: "\a\b\f\v\?\'\0\18\x4g\377")",
                            R"(text: "\u00e9\U0001F642\ud83d\ude42")",
                            R"(text: "\q")",
                            R"(text: "\u12")",
                            "text: \"open",
                            "text: \"two\nlines\"",
                            "child { i32: 1 }",
                            "child: < i32: 1 >",
                            "child { i32: 1 >",
                            "child {",
                            "child: 1",
                            "}",
                            "children: [{}, <i32: 2>]",
                            "children [{}]",
                            "i32s: []",
                            "i32s: [1, 2,]",
                            "i32: [1]",
                            "texts: ['a', 'b' 'c']",
                            "closed: ALSO_THREE",
                            "closed: -7",
                            "closed: 4",
                            "closed: FOUR",
                            "open: 9",
                            "choice_number: 1 choice_text: ''",
                            "by_name: [{key: 'b'}, {}]",
                            "Pair { left: 1 } Item {} Item { label: 'x' }",
                            "missing: 1",
                            "5: 1",
                            "[some.extension]: 1",
                            "graph { node { op_type: 'Add' input: ['a', 'b'] } }",
                            "dims: [1, 2] raw_data: '\\001'"}) {
    ParseAlike(input);
  }
}

INSTANTIATE_TEST_SUITE_P(, TextFormat, AllSchemaPairs(), NameOfPair);

TEST(Text, ErrorsNameTheLineAndColumn) {
  ModelProto model;
  EXPECT_ERROR(text::Merge("graph {\n  nod {}\n}", model),
               "2:3: onnx.GraphProto has no field \"nod\"");
  EXPECT_ERROR(text::Merge("\xFF\xFEg", model), "UTF-16");
  light::Strict strict;
  EXPECT_ERROR(text::Merge("id: 1 next {}", strict), "required fields are missing: next.id");
}

TEST(Text, ReadsWindowsFilesAndSkipsUnknownFieldsWhenAsked) {
  ModelProto model;
  text::Merge("\xEF\xBB\xBFir_version: 3 # note\r\nx { y: [-1, 'z'] [a.b] <> }\r\ndomain: 'd'\r\n",
              model, {.allow_unknown_fields = true});
  EXPECT_EQ(model.ShortDebugString(), "ir_version: 3 domain: \"d\"");
}

TEST(Text, RefusesEndlessNesting) {
  std::string input;
  for (int i = 0; i < 100000; ++i) input += "child {";
  light::All all;
  EXPECT_ERROR(text::Merge(input, all), "depth");
}

TEST(Text, AShortenedTextCannotBeReadBack) {
  TensorProto tensor = ByteTensor("w", 100, 0);
  const std::string shortened = text::ToString(tensor, {.longest_bytes = 4});
  EXPECT_NE(shortened.find("100 bytes in all"), std::string::npos);
  tensor.Clear();
  EXPECT_ERROR(text::Merge(shortened, tensor), "expected the name of a field");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
