#include "onnxlight/reflection/reflection.h"

#include <algorithm>

#include "onnxlight/reflection/map_entries.h"
#include "onnxlight/system/error.h"
#include "onnxlight/wire/reflection.h"
#include "onnxlight/wire/varint.h"

namespace ONNX_LIGHT_NAMESPACE::utils {
namespace {

constexpr auto kEnumType = FieldDescriptor::CPPTYPE_ENUM;
constexpr auto kStringType = FieldDescriptor::CPPTYPE_STRING;
constexpr auto kMessageType = FieldDescriptor::CPPTYPE_MESSAGE;

enum Cardinality : bool { kSingular, kRepeated };

template <class Member>
void CheckOwner(const Message& message, const Member* member) {
  if (member == nullptr) wire::Fail({"a null descriptor was used on ", message._type().name});
  if (!wire::IsSameType(message._type(), member->containing_type()->_table())) {
    wire::Fail({member->full_name(), " is not a part of ", message._type().name});
  }
}

const wire::FieldEntry& Checked(const Message& message, const FieldDescriptor* field,
                                Cardinality cardinality) {
  CheckOwner(message, field);
  if (field->is_repeated() != (cardinality == kRepeated)) {
    wire::Fail({field->full_name(), field->is_repeated() ? " is repeated" : " is not repeated"});
  }
  // A message from another module has a table of its own, in the same order.
  return message._type().fields[field->containing_type()->_table().IndexOf(field->_entry())];
}

const wire::FieldEntry& Checked(const Message& message, const FieldDescriptor* field,
                                Cardinality cardinality, FieldDescriptor::CppType type) {
  const wire::FieldEntry& entry = Checked(message, field, cardinality);
  if (field->cpp_type() != type) {
    wire::Fail({field->full_name(), " holds ", field->cpp_type_name(), ", not ",
                FieldDescriptor::CppTypeName(type)});
  }
  return entry;
}

// Null for numbers and strings.
const wire::MessageTable* ChildTable(const wire::FieldEntry& entry) {
  if (entry.storage == wire::Storage::kMap) return entry.map().entry;
  return entry.type >= wire::Type::kMessage ? &entry.message() : nullptr;
}

void CheckChild(const FieldDescriptor& field, const wire::MessageTable& given) {
  const wire::MessageTable& wanted = *ChildTable(field._entry());
  if (!wire::IsSameType(wanted, given)) {
    wire::Fail({field.full_name(), " holds ", wanted.name, ", not ", given.name});
  }
}

void CheckAlike(const Message& a, const Message& b) {
  if (!wire::IsSameType(a._type(), b._type())) {
    wire::Fail({"cannot swap ", a._type().name, " with ", b._type().name});
  }
}

const wire::Array& ArrayOf(const Message& message, const wire::FieldEntry& entry) {
  if (entry.storage == wire::Storage::kMap) return wire::MapEntries(message, entry);
  return wire::SlotAs<wire::Array>(message, entry);
}

wire::Array& MutableArrayOf(Message& message, const wire::FieldEntry& entry) {
  if (entry.storage == wire::Storage::kMap) return wire::MutableMapEntries(message, entry);
  return wire::SlotAs<wire::Array>(message, entry);
}

bool HoldsNumbers(const wire::FieldEntry& entry) { return entry.type < wire::Type::kString; }

size_t SlotWidth(const wire::FieldEntry& entry) {
  return HoldsNumbers(entry) ? entry.width : sizeof(void*);
}

char* SlotIn(const wire::Array& array, const wire::FieldEntry& entry, int index) {
  if (index < 0 || index >= array.size()) wire::ThrowBadIndex(index, array.size());
  return array.data<char>() + static_cast<size_t>(index) * SlotWidth(entry);
}

void* ElementIn(const wire::Array& array, const wire::FieldEntry& entry, int index) {
  void* slot = SlotIn(array, entry, index);
  if (HoldsNumbers(entry)) return slot;
  void* pointer = *static_cast<void**>(slot);
  return entry.storage == wire::Storage::kRepeatedString ? wire::StringAt(pointer) : pointer;
}

int CountOf(const Message& message, const wire::FieldEntry& entry) {
  if (entry.storage == wire::Storage::kMap) return wire::CountMapEntries(message, entry);
  return wire::CountValues(message, entry);
}

void SwapPresence(Message& a, Message& b, uint32_t index) {
  const uint32_t bit = 1U << (index % 32);
  uint32_t& first = wire::Internals::Bits(a)[index / 32];
  uint32_t& second = wire::Internals::Bits(b)[index / 32];
  if (((first ^ second) & bit) == 0) return;
  first ^= bit;
  second ^= bit;
}

int NumberOf(const Message& message, const FieldDescriptor* field,
             const EnumValueDescriptor* value) {
  CheckOwner(message, field);
  if (value == nullptr) wire::Fail({"a null value was given for ", field->full_name()});
  const EnumDescriptor* type = field->enum_type();
  if (type == nullptr || type->full_name() != value->type()->full_name()) {
    wire::Fail({field->full_name(), " cannot hold ", value->full_name()});
  }
  return value->number();
}

// Whether the number went to the unknown fields, because the field cannot hold it.
bool KeptAsUnknown(Message& message, const FieldDescriptor* field, Cardinality cardinality,
                   int number) {
  const wire::FieldEntry& entry = Checked(message, field, cardinality, kEnumType);
  // For a map, the table leaves the check to the field around the entry.
  const bool closed =
      entry.Is(wire::kClosedEnum) ||
      (field->containing_type()->options().map_entry() && field->enum_type()->is_closed());
  if (!closed || entry.enumeration().Find(number) != nullptr) return false;
  std::string& unknown = *message.mutable_unknown_fields();
  wire::AppendVarint(unknown, entry.number() << 3 | wire::kVarint);
  wire::AppendVarint(unknown, static_cast<uint64_t>(int64_t{number}));
  return true;
}

}  // namespace

const void* Reflection::Value(const Message& message, Field field, CppType type) {
  const wire::FieldEntry& entry = Checked(message, field, kSingular, type);
  if (wire::CountValues(message, entry) != 0) return wire::ValueAt(message, entry);
  return type == kMessageType || type == kStringType || type == kEnumType ? nullptr
                                                                          : &field->default_bits_;
}

const void* Reflection::Element(const Message& message, Field field, CppType type, int index) {
  const wire::FieldEntry& entry = Checked(message, field, kRepeated, type);
  return ElementIn(ArrayOf(message, entry), entry, index);
}

void* Reflection::MutableValue(Message& message, Field field, CppType type) {
  return wire::MutableValue(message, Checked(message, field, kSingular, type));
}

void* Reflection::MutableElement(Message& message, Field field, CppType type, int index) {
  const wire::FieldEntry& entry = Checked(message, field, kRepeated, type);
  return ElementIn(MutableArrayOf(message, entry), entry, index);
}

void* Reflection::AddElement(Message& message, Field field, CppType type) {
  const wire::FieldEntry& entry = Checked(message, field, kRepeated, type);
  if (!field->is_map()) return wire::MutableValue(message, entry);
  return MutableArrayOf(message, entry).AddNew(ChildTable(entry));
}

const void* Reflection::Container(const Message& message, Field field) {
  return &ArrayOf(message, Checked(message, field, kRepeated));
}

void* Reflection::MutableContainer(Message& message, Field field) {
  return &MutableArrayOf(message, Checked(message, field, kRepeated));
}

void Reflection::CheckElements(const Message& message, Field field, CppType type,
                               const wire::MessageTable* table) {
  CheckOwner(message, field);
  const bool enum_as_int = field->cpp_type() == kEnumType && type == FieldDescriptor::CPPTYPE_INT32;
  Checked(message, field, kRepeated, enum_as_int ? kEnumType : type);
  if (table != nullptr) CheckChild(*field, *table);
}

bool Reflection::HasField(const Message& message, Field field) const {
  return wire::CountValues(message, Checked(message, field, kSingular)) != 0;
}

int Reflection::FieldSize(const Message& message, Field field) const {
  return CountOf(message, Checked(message, field, kRepeated));
}

void Reflection::ClearField(Message* message, Field field) const {
  CheckOwner(*message, field);
  wire::Internals::ClearField(*message,
                              field->containing_type()->_table().IndexOf(field->_entry()));
}

void Reflection::ListFields(const Message& message,
                            std::vector<const FieldDescriptor*>* fields) const {
  fields->clear();
  const Descriptor& type = *message.GetDescriptor();
  const wire::MessageTable& table = message._type();
  wire::ForEachField(message, table, wire::kRepeatedFields, [&](const wire::FieldEntry& entry) {
    if (CountOf(message, entry) != 0) fields->push_back(type.by_number_[table.IndexOf(entry)]);
  });
}

const FieldDescriptor* Reflection::GetOneofFieldDescriptor(const Message& message,
                                                           const OneofDescriptor* oneof) const {
  CheckOwner(message, oneof);
  for (int i = 0; i < oneof->field_count(); ++i) {
    if (HasField(message, oneof->field(i))) return oneof->field(i);
  }
  return nullptr;
}

void Reflection::ClearOneof(Message* message, const OneofDescriptor* oneof) const {
  if (Field member = GetOneofFieldDescriptor(*message, oneof)) ClearField(message, member);
}

void Reflection::Swap(Message* a, Message* b) const {
  CheckAlike(*a, *b);
  wire::Internals::Swap(*a, *b);
}

void Reflection::SwapFields(Message* a, Message* b,
                            const std::vector<const FieldDescriptor*>& fields) const {
  CheckAlike(*a, *b);
  for (Field field : fields) CheckOwner(*a, field);
  if (a == b) return;
  const wire::MessageTable& table = a->_type();
  // Members of a oneof share their offset.
  for (uint32_t i = 0; i < table.count; ++i) {
    const wire::FieldEntry& entry = table.fields[i];
    const auto shares_slot = [&](Field field) { return field->_entry().offset == entry.offset; };
    const auto listed = std::find_if(fields.begin(), fields.end(), shares_slot);
    if (listed == fields.end()) continue;
    SwapPresence(*a, *b, i);
    if ((*listed)->_entry().number() != entry.number()) continue;
    size_t width = entry.storage == wire::Storage::kScalar ? entry.width : sizeof(void*);
    if (entry.Is(wire::kInOneof)) width = sizeof(wire::OneofSlot);
    auto* slot = static_cast<char*>(wire::SlotOf(*a, entry));
    std::swap_ranges(slot, slot + width, static_cast<char*>(wire::SlotOf(*b, entry)));
  }
}

void Reflection::SwapElements(Message* message, Field field, int a, int b) const {
  const wire::FieldEntry& entry = Checked(*message, field, kRepeated);
  const wire::Array& array = MutableArrayOf(*message, entry);
  char* first = SlotIn(array, entry, a);
  char* second = SlotIn(array, entry, b);
  if (first != second) std::swap_ranges(first, first + SlotWidth(entry), second);
}

void Reflection::RemoveLast(Message* message, Field field) const {
  const wire::FieldEntry& entry = Checked(*message, field, kRepeated);
  const wire::Array& array = MutableArrayOf(*message, entry);
  const int last = array.size() - 1;
  if (last < 0) wire::ThrowBadIndex(last, 0);
  if (HoldsNumbers(entry)) return array.set_size(last);
  array.DeleteElements(last, 1, ChildTable(entry));
}

std::string Reflection::GetString(const Message& message, Field field) const {
  const void* value = Value(message, field, kStringType);
  if (value == nullptr) return field->default_value_string();
  return std::string(wire::BytesOf(field->_entry(), value));
}

const std::string& Reflection::GetStringReference(const Message& message, Field field,
                                                  std::string* /*scratch*/) const {
  const void* value = Value(message, field, kStringType);
  if (value == nullptr) return field->default_value_string();
  if (field->_entry().storage == wire::Storage::kBlob) {
    return static_cast<const ByteSpan*>(value)->str();
  }
  return *static_cast<const std::string*>(value);
}

const std::string& Reflection::GetRepeatedStringReference(const Message& message, Field field,
                                                          int index,
                                                          std::string* /*scratch*/) const {
  return *static_cast<const std::string*>(Element(message, field, kStringType, index));
}

void Reflection::SetString(Message* message, Field field, std::string value) const {
  void* target = MutableValue(*message, field, kStringType);
  if (field->_entry().storage == wire::Storage::kBlob) {
    static_cast<ByteSpan*>(target)->assign(std::move(value));
  } else {
    *static_cast<std::string*>(target) = std::move(value);
  }
}

void Reflection::SetRepeatedString(Message* message, Field field, int index,
                                   std::string value) const {
  *static_cast<std::string*>(MutableElement(*message, field, kStringType, index)) =
      std::move(value);
}

void Reflection::AddString(Message* message, Field field, std::string value) const {
  *static_cast<std::string*>(AddElement(*message, field, kStringType)) = std::move(value);
}

int Reflection::GetEnumValue(const Message& message, Field field) const {
  const void* value = Value(message, field, kEnumType);
  return value != nullptr ? wire::Access<int>::Get(value) : field->default_value_enum()->number();
}

int Reflection::GetRepeatedEnumValue(const Message& message, Field field, int index) const {
  return wire::Access<int>::Get(Element(message, field, kEnumType, index));
}

void Reflection::SetEnumValue(Message* message, Field field, int value) const {
  if (KeptAsUnknown(*message, field, kSingular, value)) return;
  wire::Access<int>::Set(MutableValue(*message, field, kEnumType), value);
}

void Reflection::SetRepeatedEnumValue(Message* message, Field field, int index, int value) const {
  void* element = MutableElement(*message, field, kEnumType, index);
  if (!KeptAsUnknown(*message, field, kRepeated, value)) wire::Access<int>::Set(element, value);
}

void Reflection::AddEnumValue(Message* message, Field field, int value) const {
  if (KeptAsUnknown(*message, field, kRepeated, value)) return;
  wire::Access<int>::Set(AddElement(*message, field, kEnumType), value);
}

const EnumValueDescriptor* Reflection::GetEnum(const Message& message, Field field) const {
  const int number = GetEnumValue(message, field);
  return field->enum_type()->FindValueByNumberCreatingIfUnknown(number);
}

const EnumValueDescriptor* Reflection::GetRepeatedEnum(const Message& message, Field field,
                                                       int index) const {
  const int number = GetRepeatedEnumValue(message, field, index);
  return field->enum_type()->FindValueByNumberCreatingIfUnknown(number);
}

void Reflection::SetEnum(Message* message, Field field, const EnumValueDescriptor* value) const {
  SetEnumValue(message, field, NumberOf(*message, field, value));
}

void Reflection::SetRepeatedEnum(Message* message, Field field, int index,
                                 const EnumValueDescriptor* value) const {
  SetRepeatedEnumValue(message, field, index, NumberOf(*message, field, value));
}

void Reflection::AddEnum(Message* message, Field field, const EnumValueDescriptor* value) const {
  AddEnumValue(message, field, NumberOf(*message, field, value));
}

const Message& Reflection::GetMessage(const Message& message, Field field,
                                      MessageFactory* /*factory*/) const {
  const void* value = Value(message, field, kMessageType);
  if (value == nullptr) return field->message_type()->_prototype();
  return *static_cast<const Message*>(value);
}

const Message& Reflection::GetRepeatedMessage(const Message& message, Field field,
                                              int index) const {
  return *static_cast<const Message*>(Element(message, field, kMessageType, index));
}

Message* Reflection::MutableMessage(Message* message, Field field,
                                    MessageFactory* /*factory*/) const {
  return static_cast<Message*>(MutableValue(*message, field, kMessageType));
}

Message* Reflection::MutableRepeatedMessage(Message* message, Field field, int index) const {
  return static_cast<Message*>(MutableElement(*message, field, kMessageType, index));
}

Message* Reflection::AddMessage(Message* message, Field field, MessageFactory* /*factory*/) const {
  return static_cast<Message*>(AddElement(*message, field, kMessageType));
}

void Reflection::SetAllocatedMessage(Message* message, Message* child, Field field) const {
  const wire::FieldEntry& entry = Checked(*message, field, kSingular, kMessageType);
  if (child == nullptr) return ClearField(message, field);
  CheckChild(*field, child->_type());
  const uint32_t index = message->_type().IndexOf(entry);
  wire::Internals::FreeField(*message, index);
  wire::SlotAs<void*>(*message, entry) = child;
  wire::SetBit(*message, index);
}

void Reflection::AddAllocatedMessage(Message* message, Field field, Message* child) const {
  const wire::FieldEntry& entry = Checked(*message, field, kRepeated, kMessageType);
  if (child == nullptr) wire::Fail({"a null message was given for ", field->full_name()});
  CheckChild(*field, child->_type());
  wire::Array& array = MutableArrayOf(*message, entry);
  const int index = array.size();
  array.Reserve(int64_t{index} + 1, sizeof(void*));
  array.set_size(index + 1);
  array.data<void*>()[index] = child;
}

Message* Reflection::ReleaseMessage(Message* message, Field field,
                                    MessageFactory* /*factory*/) const {
  const wire::FieldEntry& entry = Checked(*message, field, kSingular, kMessageType);
  if (wire::CountValues(*message, entry) == 0) return nullptr;
  wire::ClearBit(*message, message->_type().IndexOf(entry));
  return static_cast<Message*>(std::exchange(wire::SlotAs<void*>(*message, entry), nullptr));
}

Message* Reflection::ReleaseLast(Message* message, Field field) const {
  const wire::FieldEntry& entry = Checked(*message, field, kRepeated, kMessageType);
  const wire::Array& array = MutableArrayOf(*message, entry);
  void* last = ElementIn(array, entry, array.size() - 1);
  array.set_size(array.size() - 1);
  return static_cast<Message*>(last);
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils

namespace ONNX_LIGHT_NAMESPACE {

const utils::Reflection* Message::GetReflection() {
  static constexpr utils::Reflection kReflection;
  return &kReflection;
}

}  // namespace ONNX_LIGHT_NAMESPACE
