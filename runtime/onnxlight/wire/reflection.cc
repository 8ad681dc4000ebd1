#include "onnxlight/wire/reflection.h"

#include "onnxlight/wire/deferred_string.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

int CountValues(const Message& message, const FieldEntry& field) {
  if (field.storage == Storage::kMap) {
    return static_cast<int>(field.map().size(SlotOf(message, field)));
  }
  if (field.is_repeated()) return SlotAs<Array>(message, field).size();
  if (!HasBit(message, message._type().IndexOf(field))) return 0;
  if (!field.Is(kImplicit)) return 1;
  if (field.storage == Storage::kScalar) {
    return LoadBits(SlotOf(message, field), field.width) != 0 ? 1 : 0;
  }
  if (field.storage == Storage::kBlob)
    return SlotAs<utils::ByteSpan>(message, field).empty() ? 0 : 1;
  return SizeOfString(SlotAs<void*>(message, field)) != 0 ? 1 : 0;
}

const void* ValueAt(const Message& message, const FieldEntry& field, int index) {
  switch (field.storage) {
    case Storage::kString:
      return StringAt(SlotAs<void*>(message, field));
    case Storage::kMessage:
      return SlotAs<void*>(message, field);
    case Storage::kRepeatedScalar:
      return SlotAs<Array>(message, field).data<char>() + static_cast<size_t>(index) * field.width;
    case Storage::kRepeatedString:
      return StringAt(SlotAs<Array>(message, field).data<void*>()[index]);
    case Storage::kRepeatedMessage:
      return SlotAs<Array>(message, field).data<void*>()[index];
    default:
      return SlotOf(message, field);
  }
}

void* MutableValue(Message& message, const FieldEntry& field) {
  int index = 0;
  if (field.is_repeated()) {
    auto& array = SlotAs<Array>(message, field);
    index = array.size();
    if (field.storage == Storage::kRepeatedScalar) {
      array.Reserve(int64_t{index} + 1, field.width);
      array.set_size(index + 1);
    } else {
      array.AddNew(ElementTypeOf(field));
    }
  } else {
    const MessageTable& table = message._type();
    Select(message, table, field);
    if (field.storage == Storage::kString) Access<std::string>::Mutable(SlotOf(message, field));
    if (field.storage == Storage::kMessage && SlotAs<void*>(message, field) == nullptr) {
      SlotAs<void*>(message, field) = NewMessage(field.message());
    }
    SetBit(message, table.IndexOf(field));
  }
  return const_cast<void*>(ValueAt(message, field, index));
}

ONNX_LIGHT_COLD void InsertMapEntry(Message& message, const FieldEntry& field, Message& entry) {
  const FieldEntry* parts = field.map().entry->fields;
  void* target = field.map().reset(SlotOf(message, field), MutableValue(entry, parts[0]));
  void* value = MutableValue(entry, parts[1]);
  if (parts[1].storage == Storage::kMessage) {
    Internals::Swap(*static_cast<Message*>(target), *static_cast<Message*>(value));
  } else if (parts[1].storage == Storage::kString) {
    static_cast<std::string*>(target)->swap(*static_cast<std::string*>(value));
  } else {
    std::memcpy(target, value, parts[1].width);
  }
}

void ForEachChild(const Message& message, int flag,
                  utils::FunctionRef<void(Message&, const FieldEntry&, int)> visit) {
  const auto wanted = [&](const FieldEntry& field) {
    return field.type >= Type::kMessage && (field.message().flags & flag) == flag;
  };
  ForEachField(message, message._type(), kRepeatedFields, [&](const FieldEntry& field) {
    if (field.storage == Storage::kMap) {
      if (!wanted(field.map().entry->fields[1])) return;
      int index = 0;
      field.map().for_each(SlotOf(message, field), [&](const void* /*key*/, void* value) {
        visit(*static_cast<Message*>(value), field, index++);
      });
    } else if (field.storage == Storage::kMessage) {
      if (wanted(field)) visit(*static_cast<Message*>(SlotAs<void*>(message, field)), field, -1);
    } else if (wanted(field)) {
      const auto& array = SlotAs<Array>(message, field);
      for (int i = 0; i < array.size(); ++i) visit(*array.data<Message*>()[i], field, i);
    }
  });
}

void ForEachTensor(const Message& message, utils::FunctionRef<void(Message&)> visit) {
  if (message._type().Is(kIsTensor)) visit(const_cast<Message&>(message));
  ForEachChild(message, kHoldsBlob,
               [&](Message& child, const FieldEntry&, int) { ForEachTensor(child, visit); });
}

void ForEachBlob(const Message& message, utils::FunctionRef<void(utils::ByteSpan&)> visit) {
  ForEachField(message, message._type(), kRepeatedFields, [&](const FieldEntry& field) {
    if (field.storage == Storage::kBlob) {
      visit(SlotAs<utils::ByteSpan>(const_cast<Message&>(message), field));
    }
  });
  ForEachChild(message, kHoldsBlob,
               [&](Message& child, const FieldEntry&, int) { ForEachBlob(child, visit); });
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
