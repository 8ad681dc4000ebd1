// The options of TextFormat's parser and printer, reserved names and Any, against libprotobuf.
#include <google/protobuf/text_format.h>

#include "onnxlight/io/log.h"
#include "onnxlight/reflection/reflection.h"
#include "onnxlight/system/error.h"
#include "onnxlight/text/text_format.h"
#include "tests/support/models.h"
#include "tests/support/random_bytes.h"
#include "tests/support/schema_pairs.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

using OurFormat = text::TextFormat;
using TheirFormat = google::protobuf::TextFormat;

class PrinterOptions : public WithSchemaPair {};

TEST_P(PrinterOptions, GiveLibprotobufsText) {
  for (int seed = 0; seed < 100 && !HasFailure(); ++seed) {
    const auto theirs = NewTheirs();
    if (!theirs->ParsePartialFromString(RandomBytes(seed).Message(Type()))) continue;
    const auto ours = NewOurs();
    const std::string bytes = SerializeSorted(*theirs);
    ASSERT_TRUE(ours->ParsePartialFromString(bytes) && theirs->ParsePartialFromString(bytes));
    const auto print = [&](auto&& printer, const auto& message) {
      printer.SetUseFieldNumber(seed % 2 == 0);
      printer.SetPrintMessageFieldsInIndexOrder(seed % 3 == 0);
      printer.SetTruncateStringFieldLongerThan(seed % 5 - 1);
      printer.SetUseShortRepeatedPrimitives(seed % 7 < 3);
      printer.SetInitialIndentLevel(seed % 11 % 2);
      std::string text;
      EXPECT_TRUE(printer.PrintToString(message, &text));
      return text;
    };
    EXPECT_EQ(print(OurFormat::Printer(), *ours), print(TheirFormat::Printer(), *theirs)) << seed;
  }
}

TEST_P(PrinterOptions, SingleValuesAndUnknownFieldsGoAsInLibprotobuf) {
  for (int seed = 0; seed < 30 && !HasFailure(); ++seed) {
    const auto theirs = NewTheirs();
    if (!theirs->ParsePartialFromString(RandomBytes(seed).Message(Type()))) continue;
    const auto ours = NewOurs();
    const std::string bytes = SerializeSorted(*theirs);
    ASSERT_TRUE(ours->ParsePartialFromString(bytes) && theirs->ParsePartialFromString(bytes));
    std::string text;
    std::string expected;
    EXPECT_TRUE(OurFormat::PrintUnknownFieldsToString(
        ours->GetReflection()->GetUnknownFields(*ours), &text));
    EXPECT_TRUE(TheirFormat::PrintUnknownFieldsToString(
        theirs->GetReflection()->GetUnknownFields(*theirs), &expected));
    EXPECT_EQ(text, expected);
    for (int i = 0; i < Type().field_count(); ++i) {
      const auto* field = Type().field(i);
      const int index =
          field->is_repeated() ? theirs->GetReflection()->FieldSize(*theirs, field) - 1 : -1;
      // libprotobuf's entries of a map have no order.
      if (field->is_repeated() && (index < 0 || (field->is_map() && index > 0))) continue;
      OurFormat::PrintFieldValueToString(*ours, ours->GetDescriptor()->field(i), index, &text);
      TheirFormat::PrintFieldValueToString(*theirs, field, index, &expected);
      EXPECT_EQ(text, expected) << field->full_name();
      if (field->message_type() != nullptr) text = wire::Concat({"{", text, "}"});
      const auto our_copy = NewOurs();
      const auto their_copy = NewTheirs();
      // Unknown fields within a message do not read back.
      const bool valid = TheirFormat::ParseFieldValueFromString(text, field, their_copy.get());
      EXPECT_EQ(OurFormat::ParseFieldValueFromString(text, ours->GetDescriptor()->field(i),
                                                     our_copy.get()),
                valid);
      EXPECT_TRUE(!valid || our_copy->SerializeAsString() == SerializeSorted(*their_copy)) << text;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, PrinterOptions, AllSchemaPairs(), NameOfPair);

// Both read the text under each mix of options. Returns under how many it was valid.
int TimesValid(const std::string& input) {
  int valid = 0;
  testing::internal::CaptureStderr();
  for (int mix = 0; mix < 16; ++mix) {
    const auto read = [&](auto&& parser, auto&& message) {
      parser.AllowUnknownField((mix & 1) != 0);
      parser.AllowUnknownExtension((mix & 2) != 0);
      parser.AllowFieldNumber((mix & 4) != 0);
      parser.AllowCaseInsensitiveField((mix & 8) != 0);
      return parser.ParseFromString(input, &message) ? message.SerializeAsString() : "refused";
    };
    const std::string ours = read(OurFormat::Parser(), light::Modern());
    EXPECT_EQ(ours, read(TheirFormat::Parser(), kinds::three::Modern())) << mix << ": " << input;
    if (ours != "refused") ++valid;
  }
  testing::internal::GetCapturedStderr();
  return valid;
}

TEST(ParserOptions, EachAllowsWhatLibprotobufsDoes) {
  EXPECT_EQ(TimesValid("I32: 1 Child { TEXT: 'a' }"), 12);
  EXPECT_EQ(TimesValid("1: 5 9 { 6: 'a' }"), 12);
  EXPECT_EQ(TimesValid("[a.b]: 1 i32: 2"), 12);
  EXPECT_EQ(TimesValid("[a.b] { [c.d/e.f] {} 7: x }"), 12);
  EXPECT_EQ(TimesValid("999: 1"), 8);
  EXPECT_EQ(TimesValid("0x1: 1"), 8);
  EXPECT_EQ(TimesValid("4294967297: 1"), 8);
  for (const char* input : {"[a.]: 1", "[]: 1", "[a.b: 1", "[a.b] 1", "[1a]: 1", "x 1", "x: -y"}) {
    EXPECT_EQ(TimesValid(input), 0);
  }
}

TEST(ParserOptions, ASingleValueMustFitItsFieldAndMessage) {
  const auto* field = light::Modern::descriptor()->FindFieldByName("i32");
  light::Modern modern;
  const wire::logging::LogSilencer silencer;
  EXPECT_FALSE(OurFormat::ParseFieldValueFromString("1 2", field, &modern));
  light::All other;
  EXPECT_ERROR(OurFormat::ParseFieldValueFromString("1", field, &other), "is not a field of");
}

TEST(ReservedFields, AreSkippedWhateverTheirValue) {
  for (const std::string value : {": 1", ": -1.5f", ": -inf", ": WORD", ": 'a' 'b'", ": [1, 'a']",
                                  ": [[1], [{}]]", " { a: 1; b < c: [2] > }", ": <>"}) {
    EXPECT_EQ(
        TimesValid(wire::Concat({"i32: 1 gone", value, " child { gone", value, " flag: true }"})),
        16);
  }
  EXPECT_EQ(TimesValid("42: 1"), 12);
  EXPECT_EQ(TimesValid("43: 1"), 8);
  EXPECT_EQ(TimesValid("leaf { gone: 1 }"), 8);
  for (const char* input : {"gone", "gone:", "gone 1", "gone: [1", "gone: -x", "gone { a }"}) {
    EXPECT_EQ(TimesValid(input), 0);
  }
  light::Modern modern;
  EXPECT_ERROR(text::Merge("gone: " + std::string(100000, '['), modern), "depth");
}

// An Any, and another within it.
constexpr const char* kNestedAny = R"(any {
  [type.googleapis.com/kinds.three.Modern] {
    text: "outer"
    any {
      [type.googleapis.com/google.protobuf.Timestamp] {
        seconds: 5
      }
    }
  }
}
)";

TEST(AnyInText, IsReadAsLibprotobufDoes) {
  const std::string url = "[type.googleapis.com/kinds.two.Strict]";
  EXPECT_EQ(TimesValid(kNestedAny), 16);
  EXPECT_EQ(TimesValid("any { " + url + ": < id: 1 > }"), 16);
  EXPECT_EQ(TimesValid("any { [type.googleapis.com/kinds.two.Empty] {} }"), 16);
  EXPECT_EQ(TimesValid("any { " + url + " {} }"), 0);
  EXPECT_EQ(TimesValid("any { " + url + " { id: 1 } " + url + " { id: 2 } }"), 0);
  EXPECT_EQ(TimesValid("any { value: 'x' " + url + " { id: 1 } }"), 0);
  EXPECT_EQ(TimesValid("any { " + url + ": 1 }"), 0);
}

TEST(AnyInText, TakesTheUrlsThatTheSpecificationAllows) {
  light::Modern modern;
  text::Merge("any { [my.ho st/a-b/%2F;x=1/ # note\n kinds.two.Strict] { id: 1 }, }", modern);
  EXPECT_EQ(modern.any().type_url(), "my.host/a-b/%2F;x=1/kinds.two.Strict");
  EXPECT_EQ(modern.any().value(), "\x08\x01");
  for (const std::string prefix : {"/", "//", "a/%2/", "a/%zz/"}) {
    EXPECT_ERROR(text::Merge("any { [" + prefix + "kinds.two.Empty] {} }", modern,
                             {.allow_overwrite = true}),
                 "1:7: \"" + prefix + "kinds.two.Empty\" is neither");
  }
  modern.Clear();
  EXPECT_ERROR(text::Merge("any { [a/no.Such] {} }", modern), "no class for the type");
  std::string endless;
  for (int i = 0; i < 10000; ++i) endless += "[a/google.protobuf.Any] {";
  EXPECT_ERROR(text::Merge(endless, *modern.mutable_any()), "depth");
}

TEST(AnyInText, IsExpandedOnRequestAndByDebugString) {
  light::Modern ours;
  kinds::three::Modern theirs;
  ASSERT_TRUE(OurFormat::ParseFromString(kNestedAny, &ours));
  EXPECT_EQ(ours.DebugString(), kNestedAny);
  const std::string whole = ours.any().value();
  const std::string url = ours.any().type_url();
  testing::internal::CaptureStderr();
  for (const auto& [type_url, value] : {std::pair<std::string, std::string>(url, whole),
                                        {url, ""},
                                        {url, whole.substr(1)},
                                        {url + "x", whole},
                                        {"kinds.three.Modern", whole},
                                        {"type.googleapis.com/kinds.two.Strict", ""}}) {
    ours.mutable_any()->set_type_url(type_url);
    ours.mutable_any()->set_value(value);
    EXPECT_TRUE(theirs.ParseFromString(ours.SerializeAsString()));
    for (int mix = 0; mix < 4; ++mix) {
      const auto print = [&](auto&& printer, const auto& message) {
        printer.SetExpandAny((mix & 1) != 0);
        printer.SetSingleLineMode((mix & 2) != 0);
        std::string text;
        EXPECT_TRUE(printer.PrintToString(message, &text));
        return text;
      };
      EXPECT_EQ(print(OurFormat::Printer(), ours), print(TheirFormat::Printer(), theirs));
    }
  }
  testing::internal::GetCapturedStderr();
}

TEST(AnyInText, StaysBytesWhereExpandingIsUnsafe) {
  pb::Any any;
  any.set_type_url("\x1B[2J] {/kinds.two.Empty");
  EXPECT_EQ(any.ShortDebugString(), R"(type_url: "\033[2J] {/kinds.two.Empty")");
  for (int i = 0; i < 2000; ++i) {
    any.set_value(any.SerializeAsString());
    any.set_type_url("a/google.protobuf.Any");
  }
  pb::Any read;
  text::Merge(any.DebugString(), read);
  EXPECT_EQ(read, any);
}

struct OlderCollector final : io::ErrorCollector {
  void AddError(int line, int column, const std::string& message) override {
    heard += wire::Concat({"error ", line, " ", column, " ", message, "\n"});
  }
  void AddWarning(int line, int column, const std::string& message) override {
    heard += wire::Concat({"warning ", line, " ", column, " ", message, "\n"});
  }
  std::string heard;
};

TEST(ErrorCollector, HearsInPlaceOfTheLog) {
  OlderCollector errors;
  OurFormat::Parser parser;
  parser.AllowUnknownField(true);
  parser.RecordErrorsTo(&errors);
  light::Modern modern;
  testing::internal::CaptureStderr();
  EXPECT_FALSE(parser.ParseFromString("a: 1 gone: 1\n b: 1\n \ti32: x", &modern));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(errors.heard,
            "warning 0 0 kinds.three.Modern has no field \"a\"\n"
            "warning 1 1 kinds.three.Modern has no field \"b\"\n"
            "error 2 13 expected an integer, but found \"x\"\n");

  parser.RecordErrorsTo(nullptr);
  testing::internal::CaptureStderr();
  EXPECT_FALSE(parser.ParseFromString("i32: x", &modern));
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "onnxlight: text of kinds.three.Modern: 1:6: expected an integer, but found \"x\"\n");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
