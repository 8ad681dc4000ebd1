// A libFuzzer target for the safetensors reader. Any input must be refused with an error, or else
// give the same tensors after it is written and read again. It needs no seeds: see Expand.
#include <cstdlib>
#include <optional>
#include <string>

#include "onnxlight/core/exchange.h"
#include "onnxlight/weights/safetensors_file.h"
#include "onnxlight/weights/safetensors_writer.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

std::optional<SafetensorsFile> Read(std::string_view bytes) {
  try {
    return SafetensorsFile::FromBytes(utils::ByteSpan::Borrow(bytes.data(), bytes.size()));
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::vector<TensorProto> TensorsOf(const SafetensorsFile& file) {
  std::vector<TensorProto> all;
  for (const TensorEntry& entry : file.entries()) {
    all.push_back(core::runtime::ToProto(file.Get(entry.name), entry.name));
  }
  return all;
}

void Check(std::string_view bytes) {
  const std::optional<SafetensorsFile> file = Read(bytes);
  if (!file) return;
  const std::vector<TensorProto> all = TensorsOf(*file);
  SaveOptions options;
  options.metadata = file->metadata();
  utils::StringWriteStream stream;
  WriteSafetensors(all, stream, options);
  const std::optional<SafetensorsFile> again = Read(stream.str());
  if (!again || again->metadata() != file->metadata() || TensorsOf(*again) != all) std::abort();
}

// Reads the input as shorthand, which a fuzzer soon learns: the first byte is the size of the data,
// and the rest is a header in which a byte from 0x80 up stands for one of its usual phrases.
std::string Expand(std::string_view input) {
  constexpr std::string_view kPhrases[] = {
      R"("a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]})",
      R"("b":{"dtype":"F32","shape":[],"data_offsets":[2,6]})",
      R"("__metadata__":{"k":"v"})",
      R"(":{"dtype":")",
      R"(","shape":[)",
      R"(],"data_offsets":[)",
      R"(]},")",
      R"(]})",
      "BF16",
      "F6_E2M3",
      "F4",
      "C64",
      "4294967296",
      "18446744073709551615",
  };
  std::string header = "{";
  for (const char c : input.substr(1)) {
    const size_t phrase = static_cast<uint8_t>(c) ^ 0x80U;
    header += phrase < std::size(kPhrases) ? kPhrases[phrase] : std::string_view(&c, 1);
  }
  header += '}';
  std::string file;
  for (size_t i = 0; i < 8; ++i) file += static_cast<char>(uint64_t{header.size()} >> 8 * i);
  file += header;
  for (int i = 0; i < (input[0] & 31); ++i) file += static_cast<char>(i);
  return file;
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::weights

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace weights = ONNX_LIGHT_NAMESPACE::weights;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  weights::Check(input);
  if (size != 0) weights::Check(weights::Expand(input));
  return 0;
}
