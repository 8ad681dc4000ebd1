// Copying and merging.
#include <memory>

#include "onnxlight/wire/arena.h"
#include "onnxlight/wire/byte_block.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace wire {
namespace {

class Merger {
 public:
  explicit Merger(bool shares_exposed = false) : shares_exposed_(shares_exposed) {}

  void Merge(Message& target, const Message& source, const MessageTable& table) {
    PrefetchNeighbours(&source);
    ForEachField(source, table, kCopiedFields, [&](const FieldEntry& field) {
      if (!field.is_repeated()) return MergeSingular(target, source, table, field);
      if (SlotAs<void*>(source, field) == nullptr) return;
      if (field.storage == Storage::kMap) return MergeMap(target, source, field);
      auto& array = SlotAs<Array>(target, field);
      if (field.storage == Storage::kRepeatedScalar) {
        AppendScalars(array, SlotAs<Array>(source, field), field.width);
      } else {
        AppendElements(array, SlotAs<Array>(source, field), ElementTypeOf(field));
      }
    });
    if (Internals::HasUnknown(source) && !source.unknown_fields().empty()) [[unlikely]] {
      target.mutable_unknown_fields()->append(source.unknown_fields());
    }
  }

  void AppendElements(Array& target, const Array& source, const MessageTable* type) {
    const int count = source.size();
    if (count == 0) return;
    arena_.Reserve(target, count, sizeof(void*));
    void* const* from = source.data<void*>();
    for (int i = 0; i < count; ++i) {
      void* element =
          type != nullptr ? arena_.NewMessage(*type) : arena_.NewString(texts_.At(from[i]));
      target.data<void*>()[target.header->size++] = element;
      if (type != nullptr) {
        Merge(*static_cast<Message*>(element), *static_cast<const Message*>(from[i]), *type);
      }
    }
  }

 private:
  ONNX_LIGHT_ALWAYS_INLINE void MergeSingular(Message& target, const Message& source,
                                              const MessageTable& table, const FieldEntry& field) {
    if (field.storage == Storage::kBlob) return MergeBlob(target, source, table, field);
    if (field.Is(kImplicit) && CountValues(source, field) == 0) return;
    Select(target, table, field);
    if (field.storage == Storage::kScalar) {
      StoreBits(SlotOf(target, field), field.width, LoadBits(SlotOf(source, field), field.width));
      return SetBit(target, table.IndexOf(field));
    }
    void*& to = SlotAs<void*>(target, field);
    void* from = SlotAs<void*>(source, field);
    if (field.storage == Storage::kString) {
      if (to == nullptr) {
        to = arena_.NewString(texts_.At(from));
      } else {
        StringArg(texts_.At(from)).AssignTo(*StringAt(to));
      }
      return SetBit(target, table.IndexOf(field));
    }
    if (to == nullptr) to = arena_.NewMessage(field.message());
    SetBit(target, table.IndexOf(field));
    Merge(*static_cast<Message*>(to), *static_cast<const Message*>(from), field.message());
  }

  void MergeBlob(Message& target, const Message& source, const MessageTable& table,
                 const FieldEntry& field) const {
    const uint32_t index = table.IndexOf(field);
    const auto& bytes = SlotAs<utils::ByteSpan>(source, field);
    const bool present = CountValues(source, field) != 0;
    // An absent payload may carry a note on where its bytes are.
    if (!present && (HasBit(target, index) || ByteBlock::FindExtras(bytes) == nullptr)) return;
    Select(target, table, field);
    SlotAs<utils::ByteSpan>(target, field) = shares_exposed_ ? bytes.Share() : bytes;
    if (HasBit(source, index)) SetBit(target, index);
  }

  void AppendScalars(Array& target, const Array& source, size_t width) {
    const int count = source.size();
    if (count == 0) return;
    arena_.Reserve(target, count, width);
    std::memcpy(target.data<char>() + target.size() * width, source.data<char>(), count * width);
    target.set_size(target.size() + count);
  }

  ONNX_LIGHT_COLD void MergeMap(Message& target, const Message& source, const FieldEntry& field) {
    const FieldEntry& part = field.map().entry->fields[1];
    field.map().for_each(SlotOf(source, field), [&](const void* key, void* from) {
      void* to = field.map().reset(SlotOf(target, field), key);
      if (part.storage == Storage::kMessage) {
        Merge(*static_cast<Message*>(to), *static_cast<Message*>(from), part.message());
      } else if (part.storage == Storage::kString) {
        StringArg(*static_cast<std::string*>(from)).AssignTo(*static_cast<std::string*>(to));
      } else {
        std::memcpy(to, from, part.width);
      }
    });
  }

  bool shares_exposed_;
  TextReader texts_;
  Arena arena_{256};
};

}  // namespace

void MergeUnchecked(Message& target, const Message& source) {
  Merger().Merge(target, source, target._type());
}

std::unique_ptr<Message> CopySharingPayloads(const Message& message) {
  std::unique_ptr<Message> copy(message.New());
  Merger(true).Merge(*copy, message, message._type());
  return copy;
}

void Array::AppendCopies(const Array& other, const MessageTable* type) {
  Merger().AppendElements(*this, other, type);
}

}  // namespace wire

void MessageLite::_construct_from(const Message& other) {
  wire::Merger().Merge(*this, other, other._type());
}

}  // namespace ONNX_LIGHT_NAMESPACE
