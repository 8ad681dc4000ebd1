#include "onnxlight/workbench/files/npy.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "onnxlight/core/exchange.h"
#include "onnxlight/kernels/toolkit/strided.h"
#include "onnxlight/wire/write_streams.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;
using wire::Fail;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::pair<DataType, std::string_view> kCodes[] = {
    {kBool, "b1"},  {kInt8, "i1"},   {kInt16, "i2"},     {kInt32, "i4"},      {kInt64, "i8"},
    {kUint8, "u1"}, {kUint16, "u2"}, {kUint32, "u4"},    {kUint64, "u8"},     {kFloat16, "f2"},
    {kFloat, "f4"}, {kDouble, "f8"}, {kComplex64, "c8"}, {kComplex128, "c16"}};

// Empty if numpy lacks the type.
std::string_view CodeOf(DataType type) {
  const auto* found = std::ranges::find(kCodes, type, [](const auto& code) { return code.first; });
  return found != std::end(kCodes) ? found->second : "";
}

// The header is a Python dict with three keys. Returns what follows one, up to one of `ends`.
std::string Entry(std::string_view header, const std::string& key, const char* ends) {
  const size_t at = header.find("'" + key + "':");
  const size_t start =
      at == header.npos ? at : header.find_first_not_of(" '(", at + key.size() + 3);
  const size_t end = header.find_first_of(ends, start);
  if (end == header.npos) Fail({"its header has no ", key});
  return std::string(header.substr(start, end - start));
}

Shape ShapeOf(const std::string& text) {
  Shape shape;
  for (const auto part : absl::StrSplit(text, absl::ByAnyChar(",L"), absl::SkipWhitespace())) {
    shape.push_back(0);
    if (!absl::SimpleAtoi(part, shape.end() - 1)) Fail({"its shape is ", utils::Quoted(text)});
  }
  return shape;
}

// Items are padded with zeros to `width` bytes. `is_wide` ones are UTF-32.
Tensor ReadText(std::string_view data, const Shape& shape, size_t width, bool is_wide) {
  Tensor tensor(kString, shape);
  for (std::string& text : tensor.MutableValues<std::string>()) {
    if (!is_wide) text = data.substr(0, width);
    for (size_t at = 0; is_wide && at < width; at += 4) {
      int32_t point = 0;
      std::memcpy(&point, data.data() + at, 4);
      if (!utf8proc_codepoint_valid(point)) Fail({"it holds ", point, ", which is no character"});
      uint8_t bytes[4];
      text.append(bytes, bytes + utf8proc_encode_char(point, bytes));
    }
    text.erase(text.find_last_not_of('\0') + 1);
    data.remove_prefix(width);
  }
  return tensor;
}

Tensor ReadElements(utils::ByteSpan data, const std::string& descr, const Shape& shape) {
  const std::string code = descr.substr(std::min<size_t>(descr.size(), 1));
  const auto* known =
      std::ranges::find(kCodes, code, [](const auto& entry) { return entry.second; });
  const bool is_text = code.starts_with('U') || code.starts_with('S');
  uint32_t number = 0;
  if ((known == std::end(kCodes) && !is_text) || !absl::SimpleAtoi(code.substr(1), &number) ||
      number == 0) {
    Fail({"its dtype ", utils::Quoted(descr), " has no ONNX type",
          code == "O" ? "; save strings with dtype=str, not as objects" : ""});
  }
  const size_t width = code[0] == 'U' ? size_t{number} * 4 : number;
  if (data.size() % width != 0 || std::cmp_not_equal(data.size() / width, shape.ElementCount())) {
    Fail({"it has ", data.size(), " bytes of data, which do not fit ", shape.ToString(), " of ",
          utils::Quoted(descr)});
  }
  const size_t word = code[0] == 'U' ? 4 : code[0] == 'c' ? width / 2 : width;
  for (size_t at = 0; descr[0] == '>' && code[0] != 'S' && at < data.size(); at += word) {
    std::reverse(data.mutable_data() + at, data.mutable_data() + at + word);
  }
  if (is_text) return ReadText(data.view(), shape, width, code[0] == 'U');
  TensorProto proto;
  proto.set_data_type(known->first);
  for (const int64_t dim : shape) proto.add_dims(dim);
  proto.set_raw_data(std::move(data));
  return FromProto(proto);
}

// Nothing for bytes that are not UTF-8, or that end in a zero, which padding would hide.
std::optional<std::u32string> Characters(const std::string& text) {
  std::u32string points;
  const auto* next = reinterpret_cast<const uint8_t*>(text.data());
  for (ptrdiff_t left = std::ssize(text); left > 0;) {
    int32_t point = 0;
    const ptrdiff_t used = utf8proc_iterate(next, left, &point);
    if (used <= 0 || (point == 0 && left == 1)) return std::nullopt;
    points += static_cast<char32_t>(point);
    next += used;
    left -= used;
  }
  return points;
}

}  // namespace

bool StartsAsNpy(std::string_view content) { return content.starts_with(kMagic); }

Tensor ParseNpy(const utils::MemoryRange& content) {
  const std::string_view file = content.bytes;
  const size_t size = file.size();
  if (size < 12 || !file.starts_with(kMagic)) {
    Fail({file.starts_with("PK") ? "it is an .npz archive; save one array with numpy.save"
                                 : "it is not a .npy file"});
  }
  if (file[6] < 1 || file[6] > 3) Fail({"its format version ", int{file[6]}, " is unknown"});
  const size_t lead = file[6] == 1 ? 10 : 12;
  size_t length = 0;
  std::memcpy(&length, file.data() + 8, lead - 8);
  if (length > size - lead) Fail({"it ends within its header"});
  const std::string_view header = file.substr(lead, length);
  Shape shape = ShapeOf(Entry(header, "shape", ")"));
  const bool is_fortran = Entry(header, "fortran_order", ",}") == "True";
  if (is_fortran) std::ranges::reverse(shape);
  Tensor tensor = ReadElements(
      utils::ByteSpan::Borrow(file.data() + lead + length, size - lead - length, content.owner),
      Entry(header, "descr", "'"), shape);
  if (!is_fortran) return tensor;
  Shape perm;
  for (int axis = shape.rank(); axis-- > 0;) perm.push_back(axis);
  RuntimeContext rt;
  return onnx_kernels::Transposed(rt, tensor, perm);
}

bool FitsNpy(const Tensor& tensor) {
  if (tensor.type() != kString) return !CodeOf(tensor.type()).empty();
  return std::ranges::all_of(tensor.Values<std::string>(),
                             [](const std::string& text) { return Characters(text).has_value(); });
}

void WriteNpy(const Tensor& tensor, const std::string& path, bool in_place) {
  std::string code(CodeOf(tensor.type()));
  std::vector<std::u32string> texts;
  size_t width = 1;
  if (tensor.type() == kString) {
    for (const std::string& text : tensor.Values<std::string>()) {
      width = std::max(width, texts.emplace_back(Characters(text).value()).size());
    }
    code = "U" + std::to_string(width);
  }
  std::string header = "{'descr': '<" + code + "', 'fortran_order': False, 'shape': (" +
                       absl::StrJoin(tensor.shape(), ", ") + (tensor.rank() == 1 ? ",)}" : ")}");
  header.resize((header.size() + 12) / 64 * 64 + 64 - 12, ' ');
  header.back() = '\n';
  const auto length = static_cast<uint32_t>(header.size());
  utils::FileWriteStream file(path, /*fsync=*/false, in_place);
  file.Write(kMagic.data(), kMagic.size());
  file.Write("\2", 2);
  file.Write(&length, sizeof length);
  file.Write(header.data(), header.size());
  for (std::u32string text : texts) {
    text.resize(width);
    file.Write(text.data(), width * 4);
  }
  if (tensor.type() != kString) file.Write(tensor.bytes(), tensor.byte_size());
  file.Close();
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
