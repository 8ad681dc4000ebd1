#include "onnxlight/ort/writer/file_builder.h"

#include <algorithm>
#include <optional>

#include "onnxlight/model/tensor_view.h"
#include "onnxlight/ort/verify.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

namespace fb = flatbuffers;

// A smaller payload is copied in less time than a write of its own takes.
constexpr size_t kSmallPayload = 4096;
// onnxruntime can compute on payloads in place.
constexpr size_t kSmallAlignment = 16;
constexpr int64_t kLargeAlignment = 64;

void CheckSize(uint64_t size) {
  if (size <= kLargestFile) return;
  wire::Fail(wire::kUnsupported, {"the model is too large: an .ort file ends before 2 GiB"});
}

}  // namespace

fb::FlatBufferBuilder& FileBuilder::Room(uint64_t size) {
  constexpr uint64_t kLargestTable = 1024;
  CheckSize(builder_.GetSize() + size + kLargestTable);
  return builder_;
}

fb::Offset<fb::String> FileBuilder::Text(std::string_view text) {
  // Long ones are not shared, which keeps the file within the reader's limit on sharing.
  constexpr size_t kLongestShared = 256;
  const char* data = text.empty() ? "" : text.data();
  return text.size() > kLongestShared ? Room(text.size()).CreateString(data, text.size())
                                      : Room().CreateSharedString(data, text.size());
}

fb::Offset<layout::Tensor> FileBuilder::Tensor(const TensorProto& tensor) {
  const tensors::TensorView view(tensor);
  const bool is_complex =
      tensors::InfoOf(tensor.data_type()).category == tensors::Category::kComplex;
  if (is_complex || tensor.data_type() > tensors::kFloat8E5M2FNUZ) {
    wire::Fail(wire::kUnsupported,
               {view.Describe(), ": onnxruntime reads no tensor of this type from an .ort file"});
  }
  Offset<fb::Vector<uint8_t>> raw_data;
  Offset<fb::Vector<Offset<fb::String>>> string_data;
  std::optional<utils::ByteSpan> trailing;
  if (tensor.data_type() == tensors::kString) {
    string_data = Texts(tensors::ReadStrings(tensor));
  } else if (!options_.Skips(view.RawSize().value_or(0)) &&
             !(options_.skip_raw_data && view.is_unloaded())) {
    utils::ByteSpan bytes = tensors::RawBytes(tensor);
    const bool is_aligned = options_.inline_alignment > 0 && options_.Reaches(bytes.size());
    // Its offset points to an empty list until Finish knows the place.
    if (is_aligned || bytes.size() >= kSmallPayload) trailing = std::exchange(bytes, {});
    if (!bytes.empty()) Room(bytes.size()).ForceVectorAlignment(bytes.size(), 1, kSmallAlignment);
    raw_data = builder_.CreateVector(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  }
  const auto name = Text(tensor.name());
  const auto doc_string = Note(tensor.doc_string());
  const auto dims = Vector(tensor.dims());
  const auto written = layout::CreateTensor(Room(), name, doc_string, dims, tensor.data_type(),
                                            raw_data, string_data);
  if (trailing) trailing_.push_back({written, std::move(*trailing)});
  return written;
}

std::vector<utils::ByteSpan> FileBuilder::Finish(Offset<layout::File> file) {
  layout::FinishFileBuffer(Room(), file);
  uint8_t* structure = builder_.GetBufferPointer();
  const size_t size = builder_.GetSize();
  // onnxruntime verifies a file with FlatBuffers' default limits.
  fb::Verifier verifier(structure, size);
  if (!layout::VerifyFileBuffer(verifier)) {
    wire::Fail(wire::kUnsupported,
               {"onnxruntime would refuse the file: it has over a million parts, or they are "
                "nested more than 64 deep"});
  }

  std::vector<utils::ByteSpan> pieces(1);
  uint64_t end = size;
  for (Trailing& payload : trailing_) {
    const bool is_aligned = options_.Reaches(payload.bytes.size());
    const auto alignment = static_cast<uint64_t>(
        std::max(is_aligned ? options_.inline_alignment : 0, kLargeAlignment));
    constexpr size_t kLength = sizeof(fb::uoffset_t);
    const uint64_t start = (end + kLength + alignment - 1) / alignment * alignment;
    CheckSize(start + payload.bytes.size());

    auto* table = reinterpret_cast<fb::Table*>(structure + size - payload.tensor.o);
    uint8_t* slot = table->GetAddressOf(layout::Tensor::VT_RAW_DATA);
    const auto slot_offset = static_cast<uint64_t>(slot - structure);
    fb::WriteScalar(slot, static_cast<fb::uoffset_t>(start - kLength - slot_offset));

    std::string lead(static_cast<size_t>(start - end), '\0');
    const auto length = fb::EndianScalar(static_cast<fb::uoffset_t>(payload.bytes.size()));
    std::memcpy(&lead[lead.size() - kLength], &length, kLength);
    end = start + payload.bytes.size();
    pieces.emplace_back(std::move(lead));
    pieces.push_back(std::move(payload.bytes));
  }
  const auto owner = std::make_shared<fb::DetachedBuffer>(builder_.Release());
  pieces[0] = utils::ByteSpan::Borrow(owner->data(), owner->size(), owner);
  return pieces;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
