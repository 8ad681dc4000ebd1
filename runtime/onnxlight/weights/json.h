// JSON as this layer needs it. No tree is built, so what a reader passes over costs no memory, and
// it sees the repeated keys that a tree would hide.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "onnxlight/system/error.h"
#include "onnxlight/system/function_ref.h"
#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::weights::json {

// Of a header, by the format's rule. It also serves for an index and a config.
inline constexpr uint64_t kLongestText = 100'000'000;

// From an object to a member, or from a list to an item.
struct Step {
  std::string key;
  int64_t index = -1;
  bool in_list = false;
};

struct Value {
  enum Kind : uint8_t { kObject, kList, kString, kCount, kNull, kOther };

  // Both throw an error that starts with the path.
  void Expect(Kind wanted) const;
  [[noreturn]] void Refuse(std::initializer_list<wire::Piece> cause) const;

  Kind kind;
  std::span<const Step> path;
  std::string_view text;  // Of a kString.
  uint64_t count;         // Of a kCount, which is an integer from 0 up.
};

// Visits each value inside an object, containers before their contents.
void Walk(std::string_view text, utils::FunctionRef<void(const Value&)> visit);
std::string ReadFile(const wire::os::File& file);

// A string literal. Throws if `text` is not UTF-8.
std::string Literal(std::string_view text);
// The text of an object, indented, with the member `key` set to the JSON in `value`.
std::string WithMember(std::string_view object, const std::string& key, std::string_view value);

// Puts the file's name before any error of `action`.
template <class Action>
auto InFile(const std::string& path, Action action) {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    wire::Fail(wire::BlameOf(error), {utils::Printable(path), ": ", error.what()});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights::json
