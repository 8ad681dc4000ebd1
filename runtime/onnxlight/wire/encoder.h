// The walk over a message that all passes of serializing share, so that they cannot disagree.
// A Pass measures or writes; its Position is a count or a pointer, and travels in a register.
// A pass that has given up no longer Accepts repeated fields, which ends the walk soon.
#pragma once

#include "onnxlight/wire/byte_writer.h"
#include "onnxlight/wire/deferred_string.h"
#include "onnxlight/wire/reflection.h"
#include "onnxlight/wire/substitutes.h"
#include "onnxlight/wire/varint.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

inline bool IsAlignedPayload(size_t size, const SerializeOptions& options) {
  return options.inline_alignment > 1 && size != 0 && options.Reaches(size) &&
         !options.skip_raw_data;
}

// Whether there is such a payload at any depth.
bool HoldsAlignedPayload(const Message& message, const SerializeOptions& options,
                         const Substitutes* substitutes);

template <class Pass>
class Encoder {
 public:
  using Position = typename Pass::Position;

  // `options` and `substitutes` are null unless they change the output.
  Encoder(Pass pass, const SerializeOptions* options, const Substitutes* substitutes)
      : pass_(pass),
        needs_care_(kHasManyFields |
                    (options != nullptr || substitutes != nullptr ? kHoldsBlob : 0)),
        options_(options),
        substitutes_(substitutes) {}

  Pass& pass() { return pass_; }

  ONNX_LIGHT_NOINLINE Position Fields(Position at, const Message& message,
                                      const MessageTable& table) {
    if ((table.flags & needs_care_) != 0) [[unlikely]]
      return FieldsWithCare(at, message, table);
    PrefetchNeighbours(&message);
    const FieldEntry* const fields = table.fields;
    uint32_t bits = *Internals::Bits(message) | table.masks[kRepeatedFields];
    if constexpr (!Pass::kNeedsOrder) {
      for (uint32_t texts = bits & table.string_mask; texts != 0; texts &= texts - 1) {
        at = ShortText(at, *fields, SlotAs<void*>(message, fields[LowestBit(texts)]));
      }
      bits &= ~table.string_mask;
    }
    for (; bits != 0; bits &= bits - 1) {
      const FieldEntry& field = fields[LowestBit(bits)];
      const void* const slot = SlotOf(message, field);
      const Route route = field.route;
      // Comparisons, of which most fields need few, are faster here than a table of jumps.
      if (field.is_repeated()) {
        const ArrayHeader* const header = static_cast<const Array*>(slot)->header;
        if (header == nullptr) continue;
        if (route == Route::kChildren && pass_.Accepts(header->size)) {
          at = ShortChildren(at, field, ElementsOf(*header));
        } else if (route == Route::kStrings && pass_.Accepts(header->size)) {
          for (void* element : ElementsOf(*header)) at = ShortText(at, field, element);
        } else if (route == Route::kInt64s && pass_.Accepts(header->size)) {
          const auto* const values = reinterpret_cast<const uint64_t*>(header + 1);
          for (size_t i = 0; i < header->size; ++i)
            at = pass_.Varint(ShortTag(at, field), values[i]);
        } else {
          at = AnyField(at, message, field);
        }
      } else if (Pass::kNeedsOrder && route == Route::kString) {
        at = ShortText(at, field, *static_cast<void* const*>(slot));
      } else if (route == Route::kChild) {
        at = ShortChild(at, field, *static_cast<void* const*>(slot));
      } else if (route == Route::kInt64) {
        at = pass_.Varint(ShortTag(at, field), Access<uint64_t>::Get(slot));
      } else if (route != Route::kOther) {
        const auto value = static_cast<uint64_t>(int64_t{Access<int32_t>::Get(slot)});
        at = pass_.Varint(Tag(at, field.tag), value);
      } else {
        at = AnyField(at, message, field);
      }
    }
    return Internals::HasUnknown(message) ? UnknownFields(at, message) : at;
  }

  ONNX_LIGHT_NOINLINE ONNX_LIGHT_COLD Position UnknownFields(Position at, const Message& message) {
    return Bytes(pass_.Checkpoint(at), message.unknown_fields());
  }

  ONNX_LIGHT_NOINLINE Position AnyField(Position at, const Message& message,
                                        const FieldEntry& field) {
    const void* slot = SlotOf(message, field);
    if (field.Is(kImplicit) && CountValues(message, field) == 0) return at;
    switch (field.storage) {
      case Storage::kScalar:
        return Scalar(at, field, slot);
      case Storage::kString:
        return AnyText(at, field, *static_cast<void* const*>(slot));
      case Storage::kBlob:
        return Blob(at, field, Access<utils::ByteSpan>::Get(slot).view());
      case Storage::kMessage:
        return Child(at, field, Access<Message>::Get(slot));
      case Storage::kMap:
        return MapEntries(at, field, slot);
      default:
        break;
    }
    const Array& array = *static_cast<const Array*>(slot);
    if (array.header == nullptr) return at;
    if (field.storage == Storage::kRepeatedScalar) {
      return Scalars(at, field, array.data<char>(), static_cast<size_t>(array.size()));
    }
    if (!pass_.Accepts(array.header->size)) return at;
    for (void* element : ElementsOf(*array.header)) {
      at = field.storage == Storage::kRepeatedString
               ? AnyText(at, field, element)
               : Child(at, field, *static_cast<Message*>(element));
    }
    return at;
  }

 private:
  ONNX_LIGHT_ALWAYS_INLINE Position ShortTag(Position at, const FieldEntry& field) {
    return pass_.Varint(pass_.Checkpoint(at), field.tag & 0x7F);
  }

  ONNX_LIGHT_ALWAYS_INLINE Position ShortText(Position at, const FieldEntry& field, void* slot) {
    if constexpr (Pass::kNeedsOrder) {
      const std::string_view text = texts_.At(slot);
      return pass_.Bytes(pass_.Varint(ShortTag(at, field), text.size()), text);
    } else {
      const size_t size = SizeOfString(slot);
      return pass_.Zeros(pass_.Varint(ShortTag(at, field), size), size);
    }
  }

  ONNX_LIGHT_ALWAYS_INLINE Position ShortChild(Position at, const FieldEntry& field, void* slot) {
    at = ShortTag(at, field);
    const auto scope = pass_.Open(at, false);
    return pass_.Close(Fields(at, *static_cast<const Message*>(slot), field.message()), scope);
  }

  ONNX_LIGHT_ALWAYS_INLINE Position ShortChildren(Position at, const FieldEntry& field,
                                                  Slots children) {
    if constexpr (Pass::kIsOnePass) {
      const MessageTable& type = field.message();
      const bool is_flat = (type.masks[kOwningFields] & ~type.string_mask) == 0;
      if (is_flat && !type.Is(kHasManyFields)) return FlatChildren(at, field, children);
      // Siblings tend to be alike, so each length gets the width that the last one needed.
      size_t width = 1;
      for (void* slot : children) {
        const Position length = ShortTag(at, field);
        at = Fields(length + width, *static_cast<const Message*>(slot), type);
        at = pass_.CloseGuessed(at, length, width);
      }
    } else {
      for (void* slot : children) at = ShortChild(at, field, slot);
    }
    return at;
  }

  // Half of a model's messages hold only strings and numbers, and this spares each a call.
  ONNX_LIGHT_ALWAYS_INLINE Position FlatChildren(Position at, const FieldEntry& field,
                                                 Slots children) {
    const FieldEntry* const parts = field.message().fields;
    for (void* slot : children) {
      const Message& child = *static_cast<const Message*>(slot);
      PrefetchNeighbours(slot);
      at = ShortTag(at, field);
      const auto scope = pass_.Open(at, false);
      for (uint32_t bits = *Internals::Bits(child); bits != 0; bits &= bits - 1) {
        const FieldEntry& part = parts[LowestBit(bits)];
        if (part.route == Route::kString) {
          at = ShortText(at, part, SlotAs<void*>(child, part));
        } else if (part.route == Route::kInt64) {
          at = pass_.Varint(ShortTag(at, part), Access<uint64_t>::Get(SlotOf(child, part)));
        } else {
          at = AnyField(at, child, part);
        }
      }
      if (Internals::HasUnknown(child)) at = UnknownFields(at, child);
      at = pass_.Close(at, scope);
    }
    return at;
  }

  ONNX_LIGHT_NOINLINE ONNX_LIGHT_COLD Position FieldsWithCare(Position at, const Message& original,
                                                              const MessageTable& table) {
    const Message& message =
        substitutes_ != nullptr && table.Is(kIsTensor) ? substitutes_->Resolve(original) : original;
    ForEachField(message, table, kRepeatedFields,
                 [&](const FieldEntry& field) { at = AnyField(at, message, field); });
    return Internals::HasUnknown(message) ? UnknownFields(at, message) : at;
  }

  ONNX_LIGHT_ALWAYS_INLINE Position Tag(Position at, uint32_t tag) {
    return pass_.Varint(pass_.Checkpoint(at), tag);
  }

  // One copy for all but the short ways, which keeps programs small.
  ONNX_LIGHT_NOINLINE Position Bytes(Position at, std::string_view bytes) {
    return pass_.Bytes(at, bytes);
  }

  ONNX_LIGHT_NOINLINE Position Scalar(Position at, const FieldEntry& field, const void* value) {
    at = Tag(at, field.tag);
    if ((field.tag & 7) != kVarint) {
      return Bytes(at, {static_cast<const char*>(value), field.width});
    }
    return pass_.Varint(at, EncodeVarint(field.type, LoadBits(value, field.width)));
  }

  ONNX_LIGHT_NOINLINE Position Text(Position at, const FieldEntry& field, std::string_view text) {
    return Bytes(pass_.Varint(Tag(at, field.tag), text.size()), text);
  }

  ONNX_LIGHT_NOINLINE Position AnyText(Position at, const FieldEntry& field, void* slot) {
    return Text(at, field, texts_.At(slot));
  }

  ONNX_LIGHT_NOINLINE ONNX_LIGHT_COLD Position Child(Position at, const FieldEntry& field,
                                                     const Message& child) {
    at = Tag(at, field.tag);
    if (field.type == Type::kGroup) [[unlikely]] {
      return Tag(Fields(at, child, field.message()), field.tag + 1);
    }
    const auto scope = pass_.Open(at, IsStretched(child));
    return pass_.Close(Fields(at, child, field.message()), scope);
  }

  ONNX_LIGHT_NOINLINE Position Scalars(Position at, const FieldEntry& field, const char* values,
                                       size_t count) {
    if (!pass_.Accepts(count / kVarintBatch)) return at;
    if (field.tag < 0x80 && (field.tag & 7) == kFixed32) {
      // The floats of an attribute, of which a tree ensemble has hundreds of thousands.
      for (size_t i = 0; i < count; ++i) {
        at = pass_.Bytes(ShortTag(at, field), {values + i * sizeof(float), sizeof(float)});
      }
      return at;
    }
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
    const bool is_wide = field.type == Type::kInt64 || field.type == Type::kUint64;
    if (is_wide || field.type == Type::kInt32) {
      for (; done + kVarintBatch + kLongestVarint <= count; done += kVarintBatch) {
        at = Batch(pass_.Checkpoint(at), values + done * field.width, is_wide);
      }
    }
    for (; done < count; ++done) {
      const uint64_t bits = LoadBits(values + done * field.width, field.width);
      at = pass_.Varint(pass_.Checkpoint(at), EncodeVarint(field.type, bits));
    }
    return pass_.Close(at, scope);
  }

  ONNX_LIGHT_ALWAYS_INLINE static Position Batch(Position at, const char* values, bool is_wide) {
    ONNX_LIGHT_UNROLL(4)
    for (size_t line = 0; line < 4; ++line) PrefetchNear(values + 4096 + 64 * line);
    const auto* const wide = reinterpret_cast<const int64_t*>(values);
    int32_t narrowed[kVarintBatch];
    if (is_wide && !NarrowBatch(wide, narrowed)) return Pass::Batch(at, wide);
    return Pass::Batch(at, is_wide ? narrowed : reinterpret_cast<const int32_t*>(values));
  }

  ONNX_LIGHT_NOINLINE ONNX_LIGHT_COLD Position MapEntries(Position at, const FieldEntry& field,
                                                          const void* map) {
    if (!pass_.Accepts(field.map().size(map))) return at;
    const FieldEntry* parts = field.map().entry->fields;
    const auto part = [&](const FieldEntry& entry, const void* value) {
      if (entry.storage == Storage::kScalar) return Scalar(at, entry, value);
      if (entry.storage == Storage::kString) return Text(at, entry, BytesOf(entry, value));
      return Child(at, entry, *static_cast<const Message*>(value));
    };
    field.map().for_each(map, [&](const void* key, void* value) {
      at = Tag(at, field.tag);
      const auto scope = pass_.Open(at, parts[1].storage == Storage::kMessage &&
                                            IsStretched(*static_cast<const Message*>(value)));
      at = part(parts[0], key);
      at = part(parts[1], value);
      at = pass_.Close(at, scope);
    });
    return at;
  }

  ONNX_LIGHT_NOINLINE Position Blob(Position at, const FieldEntry& field, std::string_view bytes) {
    if constexpr (Pass::kHonoursOptions) {
      if (options_ != nullptr && options_->Skips(bytes.size())) return at;
      if (options_ != nullptr && IsAlignedPayload(bytes.size(), *options_)) {
        at = Pad(at, field, bytes.size());
      }
    }
    return Text(at, field, bytes);
  }

  // Writes the field once more before the real one, which overrides it, with so many zeros that
  // the real payload starts on an aligned offset.
  ONNX_LIGHT_COLD Position Pad(Position at, const FieldEntry& field, size_t payload_size) {
    const auto alignment = static_cast<uint64_t>(options_->inline_alignment);
    const size_t tag_size = VarintSize(field.tag);
    uint64_t gap = (0 - (pass_.Offset(at) + tag_size + VarintSize(payload_size))) & (alignment - 1);
    if (gap == 0) return at;
    while (gap <= tag_size) gap += alignment;
    const size_t width = VarintSize(gap - tag_size);
    const uint64_t zeros = gap - tag_size - width;
    return pass_.Zeros(pass_.StretchedVarint(Tag(at, field.tag), zeros, width), zeros);
  }

  // The length of a message with an aligned payload gets a fixed width, so that the offsets in it
  // are known at once.
  bool IsStretched(const Message& child) const {
    return Pass::kHonoursOptions && options_ != nullptr &&
           HoldsAlignedPayload(child, *options_, substitutes_);
  }

  Pass pass_;
  TextReader texts_;
  int needs_care_;  // The MessageFlags for which the short ways are not enough.
  const SerializeOptions* options_;
  const Substitutes* substitutes_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
