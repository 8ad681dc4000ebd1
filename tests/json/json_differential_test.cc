// JSON against libprotobuf's: the same text out, and the same verdict and message in.
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/time_util.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <cmath>
#include <set>
#include <sstream>
#include <tuple>

#include "kinds_json.onnxlight.h"
#include "kinds_json.pb.h"
#include "onnxlight/json/json_format.h"
#include "onnxlight/system/utf8.h"
#include "onnxlight/well_known/time_util.h"
#include "tests/support/random_bytes.h"
#include "tests/support/schema_pairs.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

namespace gp = google::protobuf;

// Turns a random message into one that JSON can hold.
class JsonTamer {
 public:
  explicit JsonTamer(uint64_t seed) : random_(seed) {}

  // Null if the seed gives no valid message.
  std::unique_ptr<gp::Message> Make(const gp::Message& prototype, int depth = 0) {
    std::unique_ptr<gp::Message> message(prototype.New());
    if (!message->ParseFromString(random_.Message(*prototype.GetDescriptor(), depth))) return {};
    message->DiscardUnknownFields();
    Tame(*message);
    return message;
  }

 private:
  void Tame(gp::Message& message) {
    const gp::Descriptor* type = message.GetDescriptor();
    if (type == gp::Any::descriptor()) return TameAny(static_cast<gp::Any&>(message));
    if (type == gp::Timestamp::descriptor()) {
      auto& time = static_cast<gp::Timestamp&>(message);
      time.set_seconds(time.seconds() % 62'135'596'800 * (time.seconds() > 0 ? 4 : 1));
      time.set_nanos(Nanos());
    } else if (type == gp::Duration::descriptor()) {
      auto& span = static_cast<gp::Duration&>(message);
      span.set_seconds(span.seconds() % 315'576'000'000);
      span.set_nanos(span.seconds() < 0 || (span.seconds() == 0 && span.nanos() < 0) ? -Nanos()
                                                                                     : Nanos());
    } else if (type == gp::FieldMask::descriptor()) {
      for (std::string& path : *static_cast<gp::FieldMask&>(message).mutable_paths()) {
        path = std::array{"a", "first_name", "b2.long_field_name.c"}[random_.Below(3)];
      }
    } else if (type == gp::Value::descriptor()) {
      auto& value = static_cast<gp::Value&>(message);
      if (value.kind_case() <= gp::Value::kNullValue || !std::isfinite(value.number_value())) {
        value.set_null_value(gp::NULL_VALUE);
      }
    } else if (type == kinds::json::Mapped::descriptor()) {
      auto& mapped = static_cast<kinds::json::Mapped&>(message);
      if (mapped.has_nothing()) mapped.set_nothing(gp::NULL_VALUE);
    }
    std::vector<const gp::FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    for (const gp::FieldDescriptor* field : fields) TameField(message, field);
  }

  void TameField(gp::Message& message, const gp::FieldDescriptor* field) {
    const gp::Reflection& access = *message.GetReflection();
    const bool is_list = field->is_repeated();
    // libprotobuf 21 has no JSON for groups.
    if (field->type() == gp::FieldDescriptor::TYPE_GROUP) return access.ClearField(&message, field);
    for (int i = 0; i < (is_list ? access.FieldSize(message, field) : 1); ++i) {
      if (field->message_type() != nullptr) {
        Tame(is_list ? *access.MutableRepeatedMessage(&message, field, i)
                     : *access.MutableMessage(&message, field));
      } else if (field->type() == gp::FieldDescriptor::TYPE_STRING &&
                 !wire::IsUtf8(is_list ? access.GetRepeatedString(message, field, i)
                                       : access.GetString(message, field))) {
        return access.ClearField(&message, field);
      }
    }
  }

  void TameAny(gp::Any& any) {
    const gp::Message* const types[] = {
        &gp::Any::default_instance(),          &gp::Duration::default_instance(),
        &gp::Int64Value::default_instance(),   &gp::Struct::default_instance(),
        &gp::Value::default_instance(),        &kinds::shared::Leaf::default_instance(),
        &onnx::TensorProto::default_instance()};
    any.Clear();
    const auto packed = Make(*types[random_.Below(std::size(types))], 2);
    if (packed == nullptr || packed->ByteSizeLong() == 0) return;
    EXPECT_TRUE(any.PackFrom(*packed));
    any.set_value(SerializeSorted(*packed));
  }

  int32_t Nanos() {
    const size_t unit = std::array<size_t, 4>{1, 1000, 1'000'000, 1'000'000'000}[random_.Below(4)];
    return static_cast<int32_t>(random_.Below(1'000'000'000) / unit * unit);
  }

  RandomBytes random_;
};

class JsonAgainstLibprotobuf : public WithSchemaPair {
 protected:
  // From bytes, so that maps come in our order.
  static std::string TheirText(const std::string& bytes, const json_format::PrintOptions& ours) {
    static const std::unique_ptr<gp::util::TypeResolver> kResolver(
        gp::util::NewTypeResolverForDescriptorPool("type.googleapis.com",
                                                   gp::DescriptorPool::generated_pool()));
    gp::util::JsonPrintOptions options;
    options.add_whitespace = ours.add_whitespace;
    options.always_print_enums_as_ints = ours.always_print_enums_as_ints;
    options.preserve_proto_field_names = ours.preserve_proto_field_names;
    std::string text;
    const std::string url = "type.googleapis.com/" + std::string(Type().full_name());
    EXPECT_TRUE(gp::util::BinaryToJsonString(kResolver.get(), url, bytes, &text, options).ok());
    return text;
  }

  // Returns whether the text is valid. Both messages are compared as our JSON, which is the same
  // for all NaNs and for all ways to serialize what is in an Any.
  static bool ReadAlike(const std::string& text, const json_format::ParseOptions& options = {}) {
    gp::util::JsonParseOptions their_options;
    their_options.ignore_unknown_fields = options.ignore_unknown_fields;
    their_options.case_insensitive_enum_parsing = options.case_insensitive_enum_parsing;
    const auto theirs = NewTheirs();
    const auto their_status = gp::util::JsonStringToMessage(text, theirs.get(), their_options);
    const auto ours = NewOurs();
    const auto status = json_format::JsonStringToMessage(text, ours.get(), options);
    EXPECT_EQ(status.ok(), their_status.ok()) << text << "\n" << status << "\n" << their_status;
    if (!status.ok() || !their_status.ok()) return false;
    const auto expected = NewOurs();
    EXPECT_TRUE(expected->ParseFromString(theirs->SerializeAsString()));
    EXPECT_EQ(json_format::ToString(*ours), json_format::ToString(*expected)) << text;
    EXPECT_EQ(ours->unknown_fields(), expected->unknown_fields()) << text;
    return true;
  }
};

TEST_P(JsonAgainstLibprotobuf, WritesTheSameTextAndReadsItAlike) {
  int tried = 0;
  for (int seed = 0; seed < 150 && !HasFailure(); ++seed) {
    const auto theirs = JsonTamer(seed).Make(*GetParam().theirs);
    if (theirs == nullptr) continue;
    const auto ours = NewOurs();
    ASSERT_TRUE(ours->ParseFromString(SerializeSorted(*theirs)));
    const json_format::PrintOptions options{.add_whitespace = seed % 2 == 0,
                                            .always_print_enums_as_ints = seed % 3 == 0,
                                            .preserve_proto_field_names = seed % 5 == 0};
    const std::string text = json_format::ToString(*ours, options);
    EXPECT_EQ(text, TheirText(ours->SerializeAsString(), options)) << "seed " << seed;
    json_format::PrintOptions exact = options;
    exact.allow_legacy_nonconformant_behavior = false;
    EXPECT_TRUE(ReadAlike(json_format::ToString(*ours, exact))) << "seed " << seed;
    ++tried;
  }
  EXPECT_GT(tried, 50);
}

// Spellings on which libprotobuf's old and new readers agree with each other.
// clang-format off
constexpr const char* kValuesForAnyField[] = {
    "0", "1", "-1", "3", "77", "1.0", "1.5", "1e2", "1E+2", "100e-2", "2147483647", "2147483648",
    "-2147483648", "-2147483649", "4294967295", "4294967296", "9223372036854775807",
    "-9223372036854775808", "18446744073709551615", "18446744073709551616", "3.5e38", "1e-50",
    "1e400", "01", "+1", ".5", "1e", "0x10", "-", "- 1", "NaN", "true", "false", "null", "True",
    "nul", R"("")", R"("\ud83d")", R"("\ud83d\u0041")", R"("\u12")", R"("\u12g4")", "\"\xFF\"",
    R"("open)", "[]", "[1, 2]", "[1, 2,]", "[1 2]", "[,]", "[[1], [2]]", R"(["a"])", "[{}]", "{}",
    "{,}", R"({"2": "a"})", R"({"true": 1})", R"({"a": {}})", R"({"a": "SET"})",
    R"({"2": "1s", "2": "2s"})", R"({i32: 1,})", R"({"i32": 1, "i32": 2})", R"({"i32" 1})",
    R"({"choiceNumber": 1, "choiceText": ""})", R"({"choiceNumber": null, "choiceText": ""})",
    R"({"seconds": 1})", R"({"value": 1})",
    R"({"@type": "type.googleapis.com/google.protobuf.Duration", "value": "1s"})",
    R"({"value": [1, null], "@type": "type.googleapis.com/google.protobuf.Value"})",
    R"({"colour": "RED", "@type": "type.googleapis.com/kinds.shared.Leaf"})",
    R"({"@type": "type.googleapis.com/kinds.shared.Leaf", "size": 1})",
    R"({"@type": "type.googleapis.com/no.Such"})", R"({"@type": "kinds.shared.Leaf"})"};
const std::vector<const char*> kStringsForBytes = {
    R"("YQ==")", R"("YQ")", R"("YWI=")", R"("-_-_")", R"("+/+/")", R"("+\/+\/")", R"("Y")",
    R"("Y=Q=")", R"("Y?==")"};
const std::vector<const char*> kStringsForEnums = {
    R"("THREE")", R"("ALSO_THREE")", R"("three")", R"("VERY_GLAD")", R"("very_glad")", R"("SET")",
    R"("0")", R"("NULL_VALUE")"};
const std::vector<const char*> kStringsForMasks = {R"("a")", R"("a.bC,d2")"};
const std::vector<const char*> kStringsForOthers = {
    R"("1")", R"("-1")", R"("+1")", R"("1.5")", R"("1x")", R"("NaN")", R"("Infinity")",
    R"("-Infinity")", R"("true")", R"("false")", R"("\u0041\n\/")", R"("\ud83d\ude42")", "'single'",
    R"("1s")", R"("-0.5s")", R"("1.000000001s")", R"("315576000000s")", R"("315576000001s")",
    R"("1.5S")", R"("1972-01-01T10:00:20.021Z")", R"("1972-01-01T10:00:20+05:30")",
    R"("0001-01-01T00:00:00Z")", R"("9999-12-31T23:59:59.999999999Z")", R"("0000-01-01T00:00:00Z")",
    R"("1972-01-01t10:00:20z")", R"("1972-01-01 10:00:20Z")", R"("1972-01-01T10:00:20")"};
// clang-format on

const std::vector<const char*>& StringsFor(const gp::FieldDescriptor& field) {
  if (field.enum_type() != nullptr) return kStringsForEnums;
  if (field.message_type() == gp::FieldMask::descriptor()) return kStringsForMasks;
  const bool is_bytes = field.type() == gp::FieldDescriptor::TYPE_BYTES ||
                        field.message_type() == gp::BytesValue::descriptor();
  return is_bytes ? kStringsForBytes : kStringsForOthers;
}

TEST_P(JsonAgainstLibprotobuf, GivesTheSameVerdictForEachValueInEachKindOfField) {
  std::set<std::tuple<const void*, const void*, int, bool>> tried;
  int valid = 0;
  for (int i = 0; i < Type().field_count(); ++i) {
    const gp::FieldDescriptor& field = *Type().field(i);
    const auto& strings = StringsFor(field);
    if (field.type() == gp::FieldDescriptor::TYPE_GROUP ||
        !tried.emplace(&strings, field.message_type(), field.cpp_type(), field.is_repeated())
             .second) {
      continue;
    }
    // Only the old reader asks for required fields.
    if (field.message_type() == kinds::two::Strict::descriptor()) continue;
    const std::string start = "{\"" + std::string(field.json_name()) + "\": ";
    for (const char* value : kValuesForAnyField) valid += ReadAlike(start + value + "}");
    for (const char* value : strings) valid += ReadAlike(start + value + "}");
  }
  EXPECT_GT(valid, 50);
}

TEST_P(JsonAgainstLibprotobuf, HasTheSameOptionsForReading) {
  for (const char* text :
       {R"({"no": {"such": [1, {"field": null}], "x": "\""}})", R"({"no": [1 2]})",
        R"({"mood": "very_glad", "open": "set", "closed": "three"})",
        R"({"opens": ["SET", "NO_SUCH"], "closeds": ["NO_SUCH", "ZERO"]})",
        R"({"any": {"@type": "type.googleapis.com/kinds.shared.Leaf", "size": 1}})"}) {
    ReadAlike(text, {.ignore_unknown_fields = true});
    EXPECT_EQ(
        ReadAlike(text, {.ignore_unknown_fields = true, .case_insensitive_enum_parsing = true}),
        text != std::string_view(R"({"no": [1 2]})"));
  }
}

// Version 21 writes them in the order of the schema, so both are sorted.
TEST_P(JsonAgainstLibprotobuf, PrintsTheSameUnsetFields) {
  gp::util::JsonPrintOptions their_options;
#if GOOGLE_PROTOBUF_VERSION < 5026000
  their_options.always_print_primitive_fields = true;
  const json_format::PrintOptions options{.always_print_primitive_fields = true};
#else
  their_options.always_print_fields_with_no_presence = true;
  const json_format::PrintOptions options{.always_print_fields_with_no_presence = true};
#endif
  std::string expected;
  ASSERT_TRUE(gp::util::MessageToJsonString(*NewTheirs(), &expected, their_options).ok());
  const auto members = [](const std::string& text) {
    pb::Struct object;
    json_format::Parse(text, object);
    // libprotobuf 21 writes null for groups, 0 for defaults that are not finite, and octal escapes
    // into base64.
    for (const char* key : {"pair", "lowest", "noNumber", "withNul"})
      object.mutable_fields()->erase(key);
    return json_format::ToString(object);
  };
  EXPECT_EQ(members(json_format::ToString(*NewOurs(), options)), members(expected));
}

TEST_P(JsonAgainstLibprotobuf, RefusesEachPrefix) {
  for (int seed = 0; seed < 12; ++seed) {
    const auto theirs = JsonTamer(seed).Make(*GetParam().theirs, 2);
    if (theirs == nullptr) continue;
    const std::string text = TheirText(SerializeSorted(*theirs), {});
    for (size_t size = 0; size < std::min<size_t>(text.size(), 200); ++size) {
      EXPECT_FALSE(ReadAlike(text.substr(0, size)));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Schemas, JsonAgainstLibprotobuf,
                         testing::Values(SchemaPair{"Model", &ModelProto::default_instance(),
                                                    &onnx::ModelProto::default_instance()},
                                         SchemaPair{"Proto2", &light::All::default_instance(),
                                                    &kinds::two::All::default_instance()},
                                         SchemaPair{"Proto3", &light::Modern::default_instance(),
                                                    &kinds::three::Modern::default_instance()},
                                         SchemaPair{"WellKnown", &light::Mapped::default_instance(),
                                                    &kinds::json::Mapped::default_instance()}),
                         NameOfPair);

// The results of TimeUtil and its operators, for one library.
template <class Util>
std::string TimeResults(int64_t first, int64_t second, int64_t factor) {
  const auto time = Util::MicrosecondsToTimestamp(first / 200);
  const auto span = Util::MicrosecondsToDuration(first / 200);
  const auto other = Util::NanosecondsToDuration(second);
  auto read = Util::GetEpoch();
  std::ostringstream out;
  out << time << Util::FromString(Util::ToString(time), &read) << (read == time) << time + other
      << time - other << time - Util::MillisecondsToTimestamp(factor) << span << -span
      << span + other << span - other << (span < other) << (time >= Util::GetEpoch())
      << Util::NanosecondsToDuration(second / 1'000'000) * factor << span / factor << span % other
      << span * 0.25 << other / 8.0 << other / Util::MillisecondsToDuration(factor)
      << Util::DurationToMicroseconds(other) << Util::DurationToMinutes(other)
      << Util::TimestampToMilliseconds(time) << Util::DurationToTimeval(other).tv_sec
      << Util::TimevalToTimestamp(Util::TimestampToTimeval(time));
  return out.str();
}

TEST(TimeUtil, ComputesAsLibprotobufDoes) {
  std::mt19937_64 random(1);
  // Of any size and sign, and not 0.
  const auto number = [&](int bits) {
    const auto value = static_cast<int64_t>(random());
    return (value >> (64 - bits + random() % bits)) | 1;
  };
  for (int i = 0; i < 2000 && !HasFailure(); ++i) {
    const int64_t first = number(64);
    const int64_t second = number(63);
    const int64_t factor = number(24);
    EXPECT_EQ(TimeResults<well_known::TimeUtil>(first, second, factor),
              TimeResults<gp::util::TimeUtil>(first, second, factor))
        << first << " " << second << " " << factor;
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
