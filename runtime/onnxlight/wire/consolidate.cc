#include "onnxlight/wire/consolidate.h"

#include <map>
#include <utility>
#include <vector>

#include "onnxlight/system/error.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/wire/byte_block.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE {

std::shared_ptr<const uint8_t> ConsolidateTensorsToBuffer(Message& model,
                                                          const TensorBufferOptions& options) {
  using utils::ByteSpan;
  wire::CheckAlignment(options.alignment, "alignment");
  struct Place {
    uint64_t offset = 0;
    std::vector<ByteSpan*> holders;
  };
  std::map<std::pair<const char*, size_t>, Place> places;
  uint64_t size = 0;
  wire::ForEachBlob(model, [&](ByteSpan& blob) {
    const wire::ByteBlock::Extras* extras = wire::ByteBlock::FindExtras(blob);
    const bool stale = extras != nullptr && extras->note;
    if (stale || blob.empty() || std::cmp_less(blob.size(), options.raw_data_threshold)) return;
    Place& place = places[{blob.data(), blob.size()}];
    if (place.holders.empty()) {
      place.offset = wire::AlignUp(size, static_cast<uint64_t>(options.alignment));
      size = place.offset + blob.size();
    }
    place.holders.push_back(&blob);
  });
  if (places.empty()) return nullptr;
  if (size > wire::kLargestBuffer)
    wire::Fail({size, " bytes are too large for this address space"});

  const auto buffer = std::make_shared<ByteSpan>(
      ByteSpan::Allocate(static_cast<size_t>(size), static_cast<size_t>(options.alignment)));
  char* start = buffer->mutable_data();
  for (const auto& [bytes, place] : places) {
    std::memcpy(start + place.offset, bytes.first, bytes.second);
    const ByteSpan moved = ByteSpan::Borrow(start + place.offset, bytes.second, buffer);
    for (ByteSpan* holder : place.holders) *holder = moved;
  }
  return {buffer, reinterpret_cast<const uint8_t*>(start)};
}

}  // namespace ONNX_LIGHT_NAMESPACE
