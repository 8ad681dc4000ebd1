#include "onnxlight/weights/json.h"

#include <nlohmann/json.hpp>
#include <vector>

#include "onnxlight/system/os.h"
#include "onnxlight/system/utf8.h"

namespace ONNX_LIGHT_NAMESPACE::weights::json {
namespace {

using Json = nlohmann::ordered_json;
using wire::Fail;

constexpr size_t kDeepest = 128;

class Walker final : public Json::json_sax_t {
 public:
  explicit Walker(utils::FunctionRef<void(const Value&)> visit) : visit_(visit) {}

  bool null() override { return Visit(Value::kNull); }
  bool boolean(bool /*value*/) override { return Visit(Value::kOther); }
  bool number_integer(int64_t /*value*/) override { return Visit(Value::kOther); }
  bool number_unsigned(uint64_t value) override { return Visit(Value::kCount, {}, value); }
  bool number_float(double /*value*/, const std::string& /*text*/) override {
    return Visit(Value::kOther);
  }
  bool string(std::string& text) override { return Visit(Value::kString, text); }
  bool binary(Json::binary_t& /*bytes*/) override { return Visit(Value::kOther); }
  bool start_object(size_t /*size*/) override { return Enter(Value::kObject); }
  bool start_array(size_t /*size*/) override { return Enter(Value::kList); }
  bool end_object() override { return Leave(); }
  bool end_array() override { return Leave(); }
  bool key(std::string& text) override {
    path_.back().key = text;
    return true;
  }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    // After the library's code for the error come the line, the column and the last token.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(' ') + 1);
    Fail({"not valid JSON: ", utils::Printable(cause.substr(0, 300))});
  }

 private:
  bool Visit(Value::Kind kind, std::string_view text = {}, uint64_t count = 0) {
    const Value value{kind, path_, text, count};
    if (path_.empty()) {
      value.Expect(Value::kObject);
    } else {
      ++path_.back().index;
      visit_(value);
    }
    return true;
  }
  bool Enter(Value::Kind kind) {
    if (path_.size() == kDeepest) Fail({"the JSON is nested deeper than ", kDeepest, " levels"});
    Visit(kind);
    path_.emplace_back().in_list = kind == Value::kList;
    return true;
  }
  bool Leave() {
    path_.pop_back();
    return true;
  }

  utils::FunctionRef<void(const Value&)> visit_;
  std::vector<Step> path_;
};

}  // namespace

void Value::Expect(Kind wanted) const {
  constexpr const char* kNames[] = {"an object", "a list", "a string", "an integer from 0 up"};
  if (kind != wanted) Refuse({"must be ", kNames[wanted]});
}

void Value::Refuse(std::initializer_list<wire::Piece> cause) const {
  std::string place;
  for (const Step& step : path) {
    place += step.in_list ? wire::Concat({"[", step.index, "]"})
                          : (place.empty() ? "" : ".") + utils::Quoted(step.key);
  }
  Fail({place.empty() ? "the JSON" : place, " ", wire::Concat(cause)});
}

void Walk(std::string_view text, utils::FunctionRef<void(const Value&)> visit) {
  // The library would take it for the end.
  if (const size_t place = text.find('\0'); place != std::string_view::npos) {
    Fail({"not valid JSON: byte ", place, " is NUL; the text must be UTF-8, not UTF-16 or binary"});
  }
  Walker walker(visit);
  Json::sax_parse(text, &walker);
}

std::string ReadFile(const wire::os::File& file) {
  const uint64_t size = file.Info().size;
  if (size > kLongestText) {
    Fail({utils::Printable(file.path()), ": ", size, " bytes pass the limit for JSON, ",
          kLongestText});
  }
  std::string text(static_cast<size_t>(size), '\0');
  file.ReadAt(0, text.data(), text.size());
  return text;
}

std::string Literal(std::string_view text) {
  if (!wire::IsUtf8(text)) Fail({utils::Quoted(text), " is not UTF-8, which JSON needs"});
  return Json(text).dump();
}

std::string WithMember(std::string_view object, const std::string& key, std::string_view value) {
  Walk(object, [](const Value&) {});
  Json tree = Json::parse(object);
  tree[key] = Json::parse(value);
  return tree.dump(2) + "\n";
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights::json
