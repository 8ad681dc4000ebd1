// The walk over a message that both passes of serializing share, so that they cannot disagree.
// A Pass measures or writes; its Position is a count or a pointer, and travels in a register.
#pragma once

#include "onnxlight/wire/reflection.h"
#include "onnxlight/wire/substitutes.h"
#include "onnxlight/wire/varint.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

inline constexpr size_t kVarintBatch = 32;

template <class Pass>
class Encoder {
 public:
  using Position = typename Pass::Position;

  Encoder(Pass& pass, const SerializeOptions* options, const Substitutes* substitutes)
      : pass_(pass), options_(options), substitutes_(substitutes) {}

  Position Fields(Position at, const Message& original, const MessageTable& table) {
    const Message& message =
        substitutes_ != nullptr && table.Is(kIsTensor) ? substitutes_->Resolve(original) : original;
    PrefetchNeighbours(&message);
    ForEachField(
        message, table,
        kRepeatedFields, [&](const FieldEntry& field) __attribute__((always_inline)) {
          const void* slot = SlotOf(message, field);
          if (field.is_repeated()) {
            if (*static_cast<void* const*>(slot) != nullptr) at = Repeated(at, field, slot);
          } else if (field.Is(kImplicit) && CountValues(message, field) == 0) {
            return;
          } else if (field.storage == Storage::kString) {
            at = Text(at, field, *StringAt(*static_cast<void* const*>(slot)));
          } else if (field.storage == Storage::kMessage) {
            at = Child(at, field, **static_cast<Message* const*>(slot));
          } else if (field.storage == Storage::kScalar) {
            at = Scalar(at, field, slot);
          } else {
            at = Blob(at, field, static_cast<const utils::ByteSpan*>(slot)->view());
          }
        });
    const std::string* unknown = Internals::Unknown(message);
    return unknown != nullptr ? pass_.Bytes(pass_.Checkpoint(at), *unknown) : at;
  }

 private:
  [[gnu::always_inline]] Position Tag(Position at, uint32_t tag) {
    return pass_.Varint(pass_.Checkpoint(at), tag);
  }

  [[gnu::always_inline]] Position Scalar(Position at, const FieldEntry& field, const void* value) {
    at = Tag(at, field.tag);
    if ((field.tag & 7) != kVarint) {
      return pass_.Bytes(at, {static_cast<const char*>(value), field.width});
    }
    return pass_.Varint(at, EncodeVarint(field.type, LoadBits(value, field.width)));
  }

  [[gnu::always_inline]] Position Text(Position at, const FieldEntry& field,
                                       std::string_view text) {
    return pass_.Bytes(pass_.Varint(Tag(at, field.tag), text.size()), text);
  }

  [[gnu::always_inline]] Position Child(Position at, const FieldEntry& field,
                                        const Message& child) {
    at = Tag(at, field.tag);
    if (field.type == Type::kGroup) [[unlikely]] {
      return Tag(Fields(at, child, field.message()), field.tag + 1);
    }
    const auto scope = pass_.Open(at, options_ != nullptr && HoldsAligned(child, field.message()));
    return pass_.Close(Fields(at, child, field.message()), scope);
  }

  [[gnu::always_inline]] Position Repeated(Position at, const FieldEntry& field, const void* slot) {
    if (field.storage == Storage::kMap) return MapEntries(at, field, slot);
    const Array& array = *static_cast<const Array*>(slot);
    const size_t count = array.header->size;
    if (field.storage == Storage::kRepeatedScalar)
      return Scalars(at, field, array.data<char>(), count);
    void* const* elements = array.data<void*>();
    if (field.storage == Storage::kRepeatedString) {
      for (size_t i = 0; i < count; ++i) at = Text(at, field, *StringAt(elements[i]));
    } else {
      for (size_t i = 0; i < count; ++i) at = Child(at, field, *static_cast<Message*>(elements[i]));
    }
    return at;
  }

  [[gnu::noinline]] Position Scalars(Position at, const FieldEntry& field, const char* values,
                                     size_t count) {
    if (!field.Is(kPacked) || count == 0) {
      for (size_t i = 0; i < count; ++i) at = Scalar(at, field, values + i * field.width);
      return at;
    }
    // A bool in memory is already its own varint.
    if (WireTypeOf(field.type) != kVarint || field.type == Type::kBool) {
      return Text(at, field, {values, count * field.width});
    }
    at = Tag(at, field.tag);
    const auto scope = pass_.Open(at, false);
    size_t done = 0;
    // The types of tensors go in batches. A batch may write past its end, so more must follow it.
    for (; done + kVarintBatch + kLongestVarint <= count; done += kVarintBatch) {
      const char* batch = values + done * field.width;
      if (field.type == Type::kInt32) {
        at = pass_.Batch(pass_.Checkpoint(at), reinterpret_cast<const int32_t*>(batch));
      } else if (field.type == Type::kInt64 || field.type == Type::kUint64) {
        at = pass_.Batch(pass_.Checkpoint(at), reinterpret_cast<const int64_t*>(batch));
      } else {
        break;
      }
    }
    for (; done < count; ++done) {
      const uint64_t bits = LoadBits(values + done * field.width, field.width);
      at = pass_.Varint(pass_.Checkpoint(at), EncodeVarint(field.type, bits));
    }
    return pass_.Close(at, scope);
  }

  [[gnu::noinline, gnu::cold]] Position MapEntries(Position at, const FieldEntry& field,
                                                   const void* map) {
    const FieldEntry* parts = field.map().entry->fields;
    const auto part = [&](const FieldEntry& entry, const void* value) {
      if (entry.storage == Storage::kScalar) return Scalar(at, entry, value);
      if (entry.storage == Storage::kString) return Text(at, entry, BytesOf(entry, value));
      return Child(at, entry, *static_cast<const Message*>(value));
    };
    field.map().for_each(map, [&](const void* key, void* value) {
      at = Tag(at, field.tag);
      const auto scope =
          pass_.Open(at, options_ != nullptr && parts[1].storage == Storage::kMessage &&
                             HoldsAligned(*static_cast<const Message*>(value), parts[1].message()));
      at = part(parts[0], key);
      at = part(parts[1], value);
      at = pass_.Close(at, scope);
    });
    return at;
  }

  [[gnu::noinline, gnu::cold]] Position Blob(Position at, const FieldEntry& field,
                                             std::string_view bytes) {
    if (options_ != nullptr && options_->Skips(bytes.size())) return at;
    if (IsAligned(bytes.size())) at = Pad(at, field, bytes.size());
    return Text(at, field, bytes);
  }

  // Writes the field once more before the real one, which overrides it, with so many zeros that
  // the real payload starts on an aligned offset.
  Position Pad(Position at, const FieldEntry& field, size_t payload_size) {
    const auto alignment = static_cast<uint64_t>(options_->inline_alignment);
    const size_t tag_size = VarintSize(field.tag);
    uint64_t gap = (0 - (pass_.Offset(at) + tag_size + VarintSize(payload_size))) & (alignment - 1);
    if (gap == 0) return at;
    while (gap <= tag_size) gap += alignment;
    const size_t width = VarintSize(gap - tag_size);
    const uint64_t zeros = gap - tag_size - width;
    return pass_.Zeros(pass_.StretchedVarint(Tag(at, field.tag), zeros, width), zeros);
  }

  bool IsAligned(size_t payload_size) const {
    return options_ != nullptr && options_->inline_alignment > 1 && payload_size != 0 &&
           options_->Reaches(payload_size) && !options_->skip_raw_data;
  }

  // The length of such a message gets a fixed width, so that the offsets in it are known at once.
  bool HoldsAligned(const Message& message, const MessageTable& table) const {
    if (options_->inline_alignment <= 1 || !table.Is(kHoldsBlob)) return false;
    const Message& shown = substitutes_ != nullptr ? substitutes_->Resolve(message) : message;
    bool found = false;
    ForEachField(shown, table, kRepeatedFields, [&](const FieldEntry& field) {
      found = found || (field.storage == Storage::kBlob &&
                        IsAligned(SlotAs<utils::ByteSpan>(shown, field).size()));
    });
    ForEachChild(shown, kHoldsBlob, [&](Message& child, const FieldEntry&, int) {
      found = found || HoldsAligned(child, child._type());
    });
    return found;
  }

  Pass& pass_;
  const SerializeOptions* options_;
  const Substitutes* substitutes_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
