#include "onnxlight/system/error.h"

#include <utility>

#include "onnxlight/system/file_error.h"
#include "onnxlight/system/utf8.h"

namespace ONNX_LIGHT_NAMESPACE::utils {
namespace {

bool IsHarmless(uint32_t code) {
  const bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  const bool not_in_xml = code == 0xFFFE || code == 0xFFFF;
  return !control && !reorders && !not_in_xml;
}

}  // namespace

ParseError::ParseError(const std::string& what, uint64_t offset, std::string field_path)
    : BadModelError(what), offset_(offset), field_path_(std::move(field_path)) {}

ParseError::~ParseError() = default;

std::string Printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out;
  while (!text.empty()) {
    uint32_t code = 0;
    size_t length = wire::DecodeUtf8(text, code);
    if (length != 0 && IsHarmless(code)) {
      out += text.substr(0, length);
    } else {
      const auto byte = static_cast<uint8_t>(text[0]);
      out += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
      length = 1;
    }
    text.remove_prefix(length);
  }
  return out;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kLongest = 1000;
  return wire::Concat(
      {"\"", Printable(text.substr(0, kLongest)), text.size() > kLongest ? "...\"" : "\""});
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils

namespace ONNX_LIGHT_NAMESPACE::wire {

const char Piece::kSigned = 0;

void Piece::AppendTo(std::string& out) const {
  if (text_ != nullptr && text_ != &kSigned) {
    out.append(text_, static_cast<size_t>(value_));
    return;
  }
  const bool negative = text_ == &kSigned && static_cast<int64_t>(value_) < 0;
  if (negative) out += '-';
  out += std::to_string(negative ? 0 - value_ : value_);
}

std::string Concat(std::initializer_list<Piece> pieces) {
  std::string out;
  for (const Piece& piece : pieces) piece.AppendTo(out);
  return out;
}

void Fail(std::initializer_list<Piece> pieces) { throw std::runtime_error(Concat(pieces)); }

void Fail(Blame blame, std::initializer_list<Piece> pieces) {
  if (blame == kBadModel) throw utils::BadModelError(Concat(pieces));
  if (blame == kUnsupported) throw utils::UnsupportedError(Concat(pieces));
  if (blame == kBadInput) throw utils::BadInputError(Concat(pieces));
  Fail(pieces);
}

void FailInFile(const std::string& path, std::initializer_list<Piece> cause) {
  FailInFile(kOther, path, cause);
}

void FailInFile(Blame blame, const std::string& path, std::initializer_list<Piece> cause) {
  Fail(blame, {utils::Printable(path), path.empty() ? "" : ": ", Concat(cause)});
}

Blame BlameOf(const std::exception& error, Blame fallback) {
  if (dynamic_cast<const utils::BadModelError*>(&error) != nullptr) return kBadModel;
  if (dynamic_cast<const utils::UnsupportedError*>(&error) != nullptr) return kUnsupported;
  if (dynamic_cast<const utils::BadInputError*>(&error) != nullptr) return kBadInput;
  return fallback;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
