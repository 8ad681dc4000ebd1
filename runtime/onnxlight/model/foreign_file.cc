#include "onnxlight/model/foreign_file.h"

#include <algorithm>

#include "onnxlight/system/error.h"
#include "onnxlight/system/utf8.h"

namespace ONNX_LIGHT_NAMESPACE::external {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view bytes;
  const char* phrase;
};

constexpr const char* kPickle =
    "a Python pickle, such as an old PyTorch checkpoint; export it to ONNX";
constexpr const char* kUtf16 = "UTF-16 text, as PowerShell's > makes of a binary file";
constexpr Signature kSignatures[] = {
    {0, "PK\x03\x04", "a zip archive or PyTorch checkpoint; unpack it, or export it to ONNX"},
    {0, "\x1F\x8B\x08", "a gzip file; decompress it first"},
    {0, "\x28\xB5\x2F\xFD", "a zstd file; decompress it first"},
    {0, "\xFD\x37zXZ", "an xz file; decompress it first"},
    {4, "1AY&SY", "a bzip2 file; decompress it first"},
    {0, "7z\xBC\xAF", "a 7z archive; unpack it first"},
    {257, "ustar", "a tar archive; unpack it first"},
    {4, "\0\0\0\0{"sv, "a safetensors file, which has weights but no graph"},
    {0, "\x80\x02", kPickle},
    {0, "\x80\x03", kPickle},
    {0, "\x80\x04\x95", kPickle},
    {0, "\x80\x05\x95", kPickle},
    {0, "GGUF", "a GGUF file"},
    {4, "ORTM", "a model in onnxruntime's .ort format; name it *.ort, or use kOrtFlatbuffers"},
    {4, "TFL3", "a TensorFlow Lite model"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\x89PNG", "a PNG image"},
    {0, "\xFF\xFE", kUtf16},
    {0, "\xFE\xFF", kUtf16},
    {0, "\0\0\0\0\0\0\0\0\0\0\0\0"sv,
     "a file that starts with zeros, as an unfinished download does"},
};

// The start of a text in lower case, without a byte order mark or leading space.
std::string StartOfText(std::string_view head) {
  if (head.starts_with("\xEF\xBB\xBF")) head.remove_prefix(3);
  head.remove_prefix(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  std::string text(head.substr(0, 64));
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

}  // namespace

std::string ReadHead(const wire::os::File& file) {
  std::string head(static_cast<size_t>(std::min<uint64_t>(file.Info().size, 1024)), '\0');
  file.ReadAt(0, head.data(), head.size());
  return head;
}

const char* IdentifyPlaceholder(std::string_view head) {
  const std::string text = StartOfText(head);
  if (text.starts_with("version https://git-lfs")) {
    return "a Git LFS pointer; fetch the real file with \"git lfs pull\"";
  }
  for (const std::string_view start : {"<!doctype html", "<html", "<head", "<body", "<!--"}) {
    if (text.starts_with(start)) return "an HTML page; download the file itself, not its page";
  }
  return text.starts_with("<?xml") ? "an XML or HTML page, perhaps a server's error" : nullptr;
}

const char* IdentifyFormat(std::string_view head) {
  if (head.empty()) return "an empty file";
  if (const char* phrase = IdentifyPlaceholder(head)) return phrase;
  for (const Signature& signature : kSignatures) {
    if (head.substr(std::min(signature.offset, head.size())).starts_with(signature.bytes)) {
      return signature.phrase;
    }
  }
  const auto is_binary = [](unsigned char c) {
    return c < ' ' && c != '\t' && c != '\n' && c != '\r';
  };
  // The head may end inside a character.
  const std::string_view whole = head.substr(0, head.rfind('\n'));
  if (std::ranges::any_of(head, is_binary) || !wire::IsUtf8(whole)) return nullptr;
  return StartOfText(head).starts_with('{') ? "JSON text" : "a text file";
}

std::string IdentifyForeign(const std::string& path) {
  if (wire::os::Stat(path).kind != wire::os::FileInfo::kRegular) return {};
  const char* phrase = IdentifyFormat(ReadHead(wire::os::File::OpenRegular(path)));
  return phrase != nullptr ? wire::Concat({"not an ONNX model, but ", phrase}) : "";
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
