#include "onnxlight/workbench/files/npy.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "onnxlight/core/exchange.h"
#include "onnxlight/kernels/toolkit/convert.h"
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

// The type of an array of ml_dtypes, or kUndefined for any other. Only two can be told by the file.
DataType ExtensionTypeOf(const std::string& descr, DataType declared) {
  const std::string code = descr.substr(std::min<size_t>(descr.size(), 1));
  if (code == "V2") return kBfloat16;
  if (code == "f1") return kFloat8E5M2;
  if (code != "V1") return kUndefined;
  const int bits = tensors::InfoOf(declared).bits;
  if (CodeOf(declared).empty() && bits > 0 && bits <= 8) return declared;
  Fail({"it holds bare bytes, as numpy saves ml_dtypes' float8 and int4, and the model declares ",
        declared == kUndefined ? "no type" : tensors::NameOf(declared), " for it"});
}

// `codes` has the bits of each element in an unsigned integer of its own.
Tensor FromCodes(const Tensor& codes, DataType type) {
  const int bits = BitsOf(type);
  if (bits >= 8) return codes.Reinterpreted(type);
  for (const uint8_t code : codes.Values<uint8_t>()) {
    if (code >> bits != 0)
      Fail({"it holds the byte ", code, ", which is no ", tensors::NameOf(type)});
  }
  RuntimeContext rt;
  return onnx_kernels::Packed(rt, codes, type);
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

Tensor ParseNpy(const utils::MemoryRange& content, DataType declared) {
  const std::string_view file = content.bytes;
  const size_t size = file.size();
  if (size < 12 || !file.starts_with(kMagic)) Fail({"it is not a .npy file"});
  if (file[6] < 1 || file[6] > 3) Fail({"its format version ", int{file[6]}, " is unknown"});
  const size_t lead = file[6] == 1 ? 10 : 12;
  size_t length = 0;
  std::memcpy(&length, file.data() + 8, lead - 8);
  if (length > size - lead) Fail({"it ends within its header"});
  const std::string_view header = file.substr(lead, length);
  Shape shape = ShapeOf(Entry(header, "shape", ")"));
  const bool is_fortran = Entry(header, "fortran_order", ",}") == "True";
  if (is_fortran) std::ranges::reverse(shape);
  std::string descr = Entry(header, "descr", "'");
  const DataType extension_type = ExtensionTypeOf(descr, declared);
  if (extension_type != kUndefined) descr.replace(1, 1, "u");
  Tensor tensor = ReadElements(
      utils::ByteSpan::Borrow(file.data() + lead + length, size - lead - length, content.owner),
      descr, shape);
  if (is_fortran) {
    Shape perm;
    for (int axis = shape.rank(); axis-- > 0;) perm.push_back(axis);
    RuntimeContext rt;
    tensor = onnx_kernels::Transposed(rt, tensor, perm);
  }
  return extension_type != kUndefined ? FromCodes(tensor, extension_type) : tensor;
}

bool FitsNpy(const Tensor& tensor) {
  if (tensor.type() != kString) return !CodeOf(tensor.type()).empty();
  return std::ranges::all_of(tensor.Values<std::string>(),
                             [](const std::string& text) { return Characters(text).has_value(); });
}

NpyParts EncodeNpy(const Tensor& tensor) {
  NpyParts parts;
  std::string code(CodeOf(tensor.type()));
  if (tensor.type() == kString) {
    if (!FitsNpy(tensor)) Fail({"numpy cannot hold its strings, which are not all text"});
    std::vector<std::u32string> texts;
    size_t width = 1;
    for (const std::string& text : tensor.Values<std::string>()) {
      width = std::max(width, texts.emplace_back(Characters(text).value()).size());
    }
    const auto padded = std::make_shared<std::u32string>();
    for (const std::u32string& text : texts) padded->append(text).append(width - text.size(), 0);
    code = "U" + std::to_string(width);
    parts.data = {{reinterpret_cast<const char*>(padded->data()), padded->size() * 4}, padded};
  } else {
    if (code.empty()) code = tensor.type() == kBfloat16 ? "V2" : "V1";
    RuntimeContext rt;
    const auto whole = std::make_shared<Tensor>(onnx_kernels::Unpacked(rt, tensor));
    parts.data = {{static_cast<const char*>(whole->bytes()), whole->byte_size()}, whole};
  }
  std::string header = "{'descr': '<" + code + "', 'fortran_order': False, 'shape': (" +
                       absl::StrJoin(tensor.shape(), ", ") + (tensor.rank() == 1 ? ",)}" : ")}");
  header.resize((header.size() + 12) / 64 * 64 + 64 - 12, ' ');
  header.back() = '\n';
  const auto length = static_cast<uint32_t>(header.size());
  const std::string_view length_bytes(reinterpret_cast<const char*>(&length), sizeof length);
  parts.header = wire::Concat({kMagic, std::string_view("\2\0", 2), length_bytes, header});
  return parts;
}

void WriteNpy(const Tensor& tensor, const std::string& path, bool in_place) {
  const NpyParts parts = EncodeNpy(tensor);
  utils::FileWriteStream file(path, /*fsync=*/false, in_place);
  file.Write(parts.header.data(), parts.header.size());
  file.Write(parts.data.bytes.data(), parts.data.bytes.size());
  file.Close();
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
