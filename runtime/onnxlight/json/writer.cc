#include "onnxlight/json/writer.h"

#include <algorithm>
#include <cstdint>

#include "onnxlight/json/base64.h"
#include "onnxlight/system/utf8.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {
namespace {

// A multiple of 3, so that pieces of base64 join without padding.
constexpr size_t kPieceBytes = size_t{48} << 10;

bool IsWrittenAsIs(char c) {
  return c >= ' ' && c < 0x7F && c != '"' && c != '\\' && c != '<' && c != '>';
}

// Those that libprotobuf escapes: controls and invisible marks. It lacks the isolates, U+2066 to
// U+2069, which can reorder the text in a terminal.
bool IsHidden(uint32_t code) {
  static constexpr uint32_t kRanges[][2] = {
      {0, 0x9F},          {0xAD, 0xAD},       {0x600, 0x603},    {0x6DD, 0x6DD},
      {0x70F, 0x70F},     {0x17B4, 0x17B5},   {0x200B, 0x200F},  {0x2028, 0x202E},
      {0x2060, 0x2064},   {0x2066, 0x206F},   {0xFEFF, 0xFEFF},  {0xFFF9, 0xFFFB},
      {0x1D173, 0x1D17A}, {0xE0001, 0xE0001}, {0xE0020, 0xE007F}};
  return std::ranges::any_of(
      kRanges, [&](const auto& range) { return code >= range[0] && code <= range[1]; });
}

void AppendEscape(uint32_t code, std::string& out) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kShortForms = "\"\\bfnrt";
  constexpr std::string_view kHex = "0123456789abcdef";
  const size_t special = code < 0x80 ? kSpecial.find(static_cast<char>(code)) : kSpecial.npos;
  if (special != kSpecial.npos) {
    out += {'\\', kShortForms[special]};
  } else if (code < 0x10000) {
    out +=
        {'\\', 'u', kHex[code >> 12], kHex[code >> 8 & 15], kHex[code >> 4 & 15], kHex[code & 15]};
  } else {
    AppendEscape(0xD800 + ((code - 0x10000) >> 10), out);
    AppendEscape(0xDC00 + (code & 0x3FF), out);
  }
}

}  // namespace

void Writer::Open(char bracket) {
  out_ += bracket;
  ++level_;
  is_empty_ = true;
}

void Writer::Close(char bracket) {
  --level_;
  if (!is_empty_) BreakLine();
  out_ += bracket;
  is_empty_ = false;
}

void Writer::StartMember(std::string_view key) {
  StartElement();
  String(key);
  out_ += indent_ < 0 ? ":" : ": ";
}

void Writer::StartElement() {
  FlushIfFull();
  if (!is_empty_) out_ += ',';
  is_empty_ = false;
  BreakLine();
}

void Writer::String(std::string_view text) {
  out_ += '"';
  while (true) {
    const std::string_view plain(text.begin(), std::ranges::find_if_not(text, IsWrittenAsIs));
    out_ += plain;
    text.remove_prefix(plain.size());
    if (text.empty()) break;
    uint32_t code = 0;
    const size_t length = wire::DecodeUtf8(text, code);
    if (length == 0) {
      out_ += ' ';
    } else if (IsHidden(code)) {
      AppendEscape(code, out_);
    } else {
      out_ += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
    FlushIfFull();
  }
  out_ += '"';
}

void Writer::Bytes(std::string_view bytes) {
  out_ += '"';
  for (size_t start = 0; start < bytes.size(); start += kPieceBytes) {
    AppendBase64(bytes.substr(start, kPieceBytes), out_);
    FlushIfFull();
  }
  out_ += '"';
}

void Writer::Finish() {
  BreakLine();
  write_(out_);
}

void Writer::BreakLine() {
  if (indent_ < 0) return;
  out_ += '\n';
  out_.append(level_ * static_cast<size_t>(indent_), ' ');
}

void Writer::FlushIfFull() {
  if (out_.size() < kPieceBytes) return;
  write_(out_);
  out_.clear();
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
