#include "onnxlight/wire/substitutes.h"

#include "onnxlight/system/error.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/wire/byte_block.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

std::string NameOf(const Message& tensor) {
  constexpr uint32_t kNameNumber = 8;
  const FieldEntry* name = tensor._type().Find(kNameNumber);
  const bool named = name != nullptr && CountValues(tensor, *name) != 0;
  return utils::Quoted(named ? BytesOf(*name, ValueAt(tensor, *name)) : "");
}

utils::ByteSpan Rewrite(Message& scratch, const SerializeOptions& options) {
  const int64_t size = options.raw_data_callback(AsTensorProto(scratch), nullptr, 0, true);
  if (size < 0 || static_cast<uint64_t>(size) > kLargestBuffer) {
    Fail({"tensor ", NameOf(scratch), ": raw_data_callback returned the size ", size});
  }
  auto bytes = utils::ByteSpan::Allocate(static_cast<size_t>(size));
  const int64_t filled = options.raw_data_callback(AsTensorProto(scratch),
                                                   reinterpret_cast<uint8_t*>(bytes.mutable_data()),
                                                   bytes.size(), false);
  if (filled != size) {
    Fail({"tensor ", NameOf(scratch), ": raw_data_callback announced a size of ", size,
          " bytes, but filled ", filled});
  }
  return bytes;
}

}  // namespace

Message& Substitutes::Edit(const Message& tensor) {
  std::unique_ptr<Message>& copy = copies_[&tensor];
  if (!copy) copy = CopySharingPayloads(tensor);
  return *copy;
}

void Substitutes::RunCallback(const Message& message, const SerializeOptions& options) {
  if (!options.raw_data_callback) return;
  // By the block that they were made from. Should another block take a freed one's address, the
  // comparison below still tells them apart.
  std::map<const ByteBlock*, utils::ByteSpan> results;
  ForEachTensor(message, [&](Message& original) {
    const Message& tensor = Resolve(original);
    const FieldEntry& field = *tensor._type().Find(kRawDataNumber);
    const auto& payload = SlotAs<utils::ByteSpan>(tensor, field);
    if (!HasBit(tensor, tensor._type().IndexOf(field)) || options.Skips(payload.size())) return;
    utils::ByteSpan& result = results[ByteBlock::Of(payload)];
    Message& scratch = Edit(original);
    utils::ByteSpan bytes = Rewrite(scratch, options);
    // Tied tensors that come out equal stay tied.
    if (ByteBlock::Of(result) == nullptr || result != bytes) result = std::move(bytes);
    *static_cast<utils::ByteSpan*>(MutableValue(scratch, field)) = result;
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
