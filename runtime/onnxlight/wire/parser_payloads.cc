// The parser's bulk data: packed fields and ByteSpans.
#include <algorithm>

#include "onnxlight/wire/byte_block.h"
#include "onnxlight/wire/parser.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

constexpr uint64_t kHighBits = 0x8080808080808080;
// A smaller payload is copied in less time than it takes to hand it to another thread.
constexpr size_t kSmallPayload = 4096;

size_t CountVarints(Cursor p, Cursor end) {
  size_t count = 0;
  // A fixed length lets the compiler use vector instructions.
  for (; end - p >= 128; p += 128) {
    uint8_t in_block = 0;
    for (int i = 0; i < 128; ++i) in_block += p[i] < 0x80 ? 1 : 0;
    count += in_block;
  }
  for (; p != end; ++p) count += *p < 0x80 ? 1 : 0;
  return count;
}

// One bit for each of 64 bytes, set where a varint ends.
uint64_t FindEnds(Cursor p) {
  uint64_t ends = 0;
  ONNX_LIGHT_UNROLL(8)
  for (int i = 0; i < 64; i += 8) {
    ends |= ((~Access<uint64_t>::Get(p + i) & kHighBits) * 0x0002040810204081 >> 56) << i;
  }
  return ends;
}

// Decodes with no branch on the size, which in weights is too random to predict. Reads 10 bytes.
template <class T>
ONNX_LIGHT_ALWAYS_INLINE T DecodePadded(Cursor p, size_t size) {
  static constexpr uint64_t kPayloadBits[16] = {
      0,          0x7F,         0x7F7F,         0x7F7F7F,
      0x7F7F7F7F, 0x7F7F7F7F7F, 0x7F7F7F7F7F7F, 0x7F7F7F7F7F7F7F,
      ~kHighBits, ~kHighBits,   ~kHighBits};
  uint64_t bits = Access<uint64_t>::Get(p) & kPayloadBits[size];
  bits -= (bits & 0x7F007F007F007F00) >> 1;
  bits = (bits & 0x00003FFF00003FFF) | (bits & 0x3FFF00003FFF0000) >> 2;
  bits = static_cast<uint32_t>(bits) | bits >> 32 << 28;
  if constexpr (sizeof(T) == 8) {
    static constexpr uint16_t kLastBits[16] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0x7F, 0x17F};
    const uint64_t last = Access<uint16_t>::Get(p + 8) & kLastBits[size];
    bits |= (last | last >> 8 << 7) << 56;
  }
  return static_cast<T>(bits);
}

// Returns false if a varint is cut or too long. `out` has room for all that end in the range.
template <class T>
bool DecodeVarints(Type type, Cursor p, Cursor end, T* out) {
  T* const first = out;
  // With the ends of a block known, no varint waits for the one before it.
  while (end - p >= 64 + kLongestVarint) {
    uint64_t ends = FindEnds(p);
    if (ends == 0) return false;
    size_t start = 0;
    for (; ends != 0; ends &= ends - 1) {
      const size_t size = static_cast<size_t>(std::countr_zero(ends)) + 1 - start;
      if (size > kLongestVarint) return false;
      *out++ = DecodePadded<T>(p + start, size);
      start += size;
    }
    p += start;
  }
  for (uint64_t value = 0; p != end; *out++ = static_cast<T>(value)) {
    p = ReadLongVarint(p, end, value);
    if (p == nullptr) return false;
  }
  if (type == Type::kSint32 || type == Type::kSint64) {
    for (T* item = first; item != out; ++item) *item = static_cast<T>(DecodeVarint(type, *item));
  }
  return true;
}

ONNX_LIGHT_NOINLINE void CheckPayloadSize(const ParseOptions& options, const FieldEntry& field,
                                          uint64_t size, uint64_t offset) {
  const int64_t limit = options.max_tensor_size_bytes;
  if (limit > 0 && size > static_cast<uint64_t>(limit)) {
    throw Fault{
        Concat({"a payload of ", size, " bytes exceeds max_tensor_size_bytes (", limit, ")"}),
        offset, field.name};
  }
}

}  // namespace

void Parser::CheckPackedSize(const Message& message, const FieldEntry& field, uint64_t size,
                             uint64_t offset) const {
  constexpr uint32_t kDimsNumber = 1;
  if (!message._type().Is(kIsTensor) || field.number() == kDimsNumber) return;
  // A field may come in several runs.
  const uint64_t earlier = static_cast<uint64_t>(CountValues(message, field)) *
                           (WireTypeOf(field.type) == kVarint ? 1 : field.width);
  CheckPayloadSize(job_.options, field, earlier + size, offset);
}

void Parser::ParsePacked(Message& message, const FieldEntry& field, Cursor p, Cursor end) {
  const auto size = static_cast<size_t>(end - p);
  const uint64_t offset = OffsetOf(p);
  if (size == 0) return;
  CheckPackedSize(message, field, size, offset);
  const bool varints = WireTypeOf(field.type) == kVarint;
  bool whole = true;
  if (field.type == Type::kBool || field.Is(kClosedEnum)) {
    while (whole && p != end) {
      uint64_t value = 0;
      p = ReadLongVarint(p, end, value);
      whole = p != nullptr;
      if (whole) StoreScalar(message, message._type(), field, value);
    }
  } else {
    auto& array = SlotAs<Array>(message, field);
    const size_t count = varints ? CountVarints(p, end) : size / field.width;
    arena_.Reserve(array, count, field.width);
    void* out = array.data<char>() + static_cast<size_t>(array.size()) * field.width;
    if (!varints) {
      whole = size % field.width == 0;
      if (whole) std::memcpy(out, p, size);
    } else if (field.width == 4) {
      whole = DecodeVarints(field.type, p, end, static_cast<uint32_t*>(out));
    } else {
      whole = DecodeVarints(field.type, p, end, static_cast<uint64_t*>(out));
    }
    if (whole) array.set_size(array.size() + static_cast<int>(count));
  }
  if (!whole) throw Fault{"a packed field has a broken element", offset, field.name};
}

utils::ByteSpan* Parser::OpenBlob(Message& message, const FieldEntry& field, uint64_t size,
                                  uint64_t offset) {
  CheckPayloadSize(job_.options, field, size, offset);
  arena_.ChargeHeap(sizeof(ByteBlock) + sizeof(ByteBlock::Extras));
  const uint32_t index = message._type().IndexOf(field);
  Internals::FreeField(message, index);
  auto& blob = SlotAs<utils::ByteSpan>(message, field);
  if (job_.options.Skips(size)) {
    if (!field.Is(kInOneof)) ByteBlock::ExtrasOf(blob).skipped_size = size;
    return nullptr;
  }
  if (size > kLargestBuffer) {
    throw Fault{Concat({"a payload of ", size, " bytes is too large for this address space"}),
                offset, field.name};
  }
  SetBit(message, index);
  return &blob;
}

bool Parser::KeepsAsString(uint64_t payload_size) const {
  return job_.payloads_as_strings || (payload_size < 1024 && job_.options.alignment == 0);
}

utils::ByteSpan Parser::AllocateBlob(uint64_t size) {
  arena_.Charge(size + BufferAlignment(static_cast<uint64_t>(job_.options.alignment)));
  return utils::ByteSpan::Allocate(static_cast<size_t>(size),
                                   static_cast<size_t>(job_.options.alignment));
}

void Parser::ParseBlob(Message& message, const FieldEntry& field, Cursor p, Cursor end) {
  const auto size = static_cast<size_t>(end - p);
  utils::ByteSpan* blob = OpenBlob(message, field, size, OffsetOf(p));
  if (blob == nullptr) return;
  if (job_.input_is_stable && job_.options.no_copy && job_.options.Reaches(size)) {
    *blob = utils::ByteSpan::Borrow(p, size, job_.owner);
  } else if (KeepsAsString(size)) {
    arena_.Charge(size);
    blob->assign(p, size);
  } else {
    *blob = AllocateBlob(size);
    char* target = blob->mutable_data();
    if (size < kSmallPayload || !job_.input_is_stable) {
      std::memcpy(target, p, size);
      return;
    }
    job_.transfer.Add(size, [keep = *blob, target, p, size](size_t start, size_t count) {
      PrepareToFill(target, size, start, count);
      std::memcpy(target + start, p + start, count);
    });
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
