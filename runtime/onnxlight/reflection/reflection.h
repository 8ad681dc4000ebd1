// Reads and writes the fields of any message by their descriptors, with the API of protobuf's class
// of this name. Include this header to get all of reflection. docs/reflection.md has an example.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "onnxlight/reflection/descriptor.h"
#include "onnxlight/reflection/descriptor_pool.h"
#include "onnxlight/reflection/unknown_field_set.h"

// windows.h makes it a macro.
#pragma push_macro("GetMessage")
#undef GetMessage

namespace ONNX_LIGHT_NAMESPACE::utils {

template <class T>
class RepeatedFieldRef;
template <class T>
class MutableRepeatedFieldRef;

// Gives access to the fields of any message. Get it from Message::GetReflection(); it has no state,
// and is never freed. Several threads may read one message at once. A map appears as a repeated
// field of entry messages.
//
// A method throws a std::runtime_error if the field is null, belongs to another message, has
// another type, or is repeated where it should be singular or the reverse. It throws a
// std::out_of_range for a bad index. The message is then as it was. A reference or pointer that it
// returns belongs to the message, unless its comment says otherwise. Arguments of the type
// MessageFactory are ignored.
class ONNX_LIGHT_PROTO_API Reflection {
  using Field = const FieldDescriptor*;
  using CppType = FieldDescriptor::CppType;

 public:
  // Returns whether a singular field is set. A proto3 field without presence counts as set unless
  // it is zero or empty.
  bool HasField(const Message& message, Field field) const;
  // Returns the number of elements of a repeated field.
  int FieldSize(const Message& message, Field field) const;
  // Unsets a singular field, or empties a repeated one.
  void ClearField(Message* message, Field field) const;
  // Replaces the content of `fields` by the fields that are set or not empty, in the order of their
  // numbers.
  void ListFields(const Message& message, std::vector<const FieldDescriptor*>* fields) const;

  // Returns whether any member of the oneof is set.
  bool HasOneof(const Message& message, const OneofDescriptor* oneof) const {
    return GetOneofFieldDescriptor(message, oneof) != nullptr;
  }
  // Returns the member that is set, or null.
  const FieldDescriptor* GetOneofFieldDescriptor(const Message& message,
                                                 const OneofDescriptor* oneof) const;
  // Unsets that member, if there is one.
  void ClearOneof(Message* message, const OneofDescriptor* oneof) const;

  // Exchanges the whole content of two messages, with no copy. Throws if their types differ.
  void Swap(Message* a, Message* b) const;
  // Exchanges only these fields. A member of a oneof stands for the whole oneof.
  void SwapFields(Message* a, Message* b, const std::vector<const FieldDescriptor*>& fields) const;
  // Exchanges the elements at two indices of a repeated field.
  void SwapElements(Message* message, Field field, int a, int b) const;
  // Removes and frees the last element of a repeated field. Throws a std::out_of_range if there is
  // none.
  void RemoveLast(Message* message, Field field) const;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ONNX_LIGHT_NUMBER_ACCESSORS(Name, T, kind)                                              \
  T Get##Name(const Message& message, Field field) const {                                      \
    return wire::Access<T>::Get(Value(message, field, FieldDescriptor::kind));                  \
  }                                                                                             \
  T GetRepeated##Name(const Message& message, Field field, int index) const {                   \
    return wire::Access<T>::Get(Element(message, field, FieldDescriptor::kind, index));         \
  }                                                                                             \
  void Set##Name(Message* message, Field field, T value) const {                                \
    wire::Access<T>::Set(MutableValue(*message, field, FieldDescriptor::kind), value);          \
  }                                                                                             \
  void SetRepeated##Name(Message* message, Field field, int index, T value) const {             \
    wire::Access<T>::Set(MutableElement(*message, field, FieldDescriptor::kind, index), value); \
  }                                                                                             \
  void Add##Name(Message* message, Field field, T value) const {                                \
    wire::Access<T>::Set(AddElement(*message, field, FieldDescriptor::kind), value);            \
  }
  // NOLINTEND(bugprone-macro-parentheses)

  // For each of these types X, there are GetX, SetX, GetRepeatedX, SetRepeatedX and AddX. GetX
  // returns the default of a field that is not set. The type must be the field's cpp_type();
  // nothing is converted.
  ONNX_LIGHT_NUMBER_ACCESSORS(Int32, int32_t, CPPTYPE_INT32)
  ONNX_LIGHT_NUMBER_ACCESSORS(Int64, int64_t, CPPTYPE_INT64)
  ONNX_LIGHT_NUMBER_ACCESSORS(UInt32, uint32_t, CPPTYPE_UINT32)
  ONNX_LIGHT_NUMBER_ACCESSORS(UInt64, uint64_t, CPPTYPE_UINT64)
  ONNX_LIGHT_NUMBER_ACCESSORS(Float, float, CPPTYPE_FLOAT)
  ONNX_LIGHT_NUMBER_ACCESSORS(Double, double, CPPTYPE_DOUBLE)
  ONNX_LIGHT_NUMBER_ACCESSORS(Bool, bool, CPPTYPE_BOOL)
#undef ONNX_LIGHT_NUMBER_ACCESSORS

  // Returns a copy of a singular string or bytes field, or its default if it is not set.
  std::string GetString(const Message& message, Field field) const;
  // Returns the same as a reference, which is valid until the field changes. `scratch` is never
  // used. For a ByteSpan this is its str(), which may make one copy.
  const std::string& GetStringReference(const Message& message, Field field,
                                        std::string* scratch) const;
  // These do the same for an element of a repeated field.
  std::string GetRepeatedString(const Message& message, Field field, int index) const {
    return GetRepeatedStringReference(message, field, index, nullptr);
  }
  const std::string& GetRepeatedStringReference(const Message& message, Field field, int index,
                                                std::string* scratch) const;
  // These set a singular field, replace an element, and append one.
  void SetString(Message* message, Field field, std::string value) const;
  void SetRepeatedString(Message* message, Field field, int index, std::string value) const;
  void AddString(Message* message, Field field, std::string value) const;

  // These return the number of an enum field, or of one of its elements.
  int GetEnumValue(const Message& message, Field field) const;
  int GetRepeatedEnumValue(const Message& message, Field field, int index) const;
  // These set, replace and append by number. If the enum is closed and lacks the number, the field
  // is left alone and the number goes to the unknown fields, as it does in parsing.
  void SetEnumValue(Message* message, Field field, int value) const;
  void SetRepeatedEnumValue(Message* message, Field field, int index, int value) const;
  void AddEnumValue(Message* message, Field field, int value) const;
  // These return the descriptor of the value, and never null: one is made up for a number that the
  // enum lacks.
  const EnumValueDescriptor* GetEnum(const Message& message, Field field) const;
  const EnumValueDescriptor* GetRepeatedEnum(const Message& message, Field field, int index) const;
  // These set, replace and append by descriptor. They throw for null, and for a value of another
  // enum.
  void SetEnum(Message* message, Field field, const EnumValueDescriptor* value) const;
  void SetRepeatedEnum(Message* message, Field field, int index,
                       const EnumValueDescriptor* value) const;
  void AddEnum(Message* message, Field field, const EnumValueDescriptor* value) const;

  // Returns a singular message field. If it is not set, the result is an empty message that is
  // never freed.
  const Message& GetMessage(const Message& message, Field field,
                            MessageFactory* factory = nullptr) const;
  // These are the same, under the names that the macro of windows.h turns GetMessage into.
  const Message& GetMessageA(const Message& message, Field field, MessageFactory* = nullptr) const {
    return GetMessage(message, field);
  }
  const Message& GetMessageW(const Message& message, Field field, MessageFactory* = nullptr) const {
    return GetMessage(message, field);
  }
  // Returns an element of a repeated message field.
  const Message& GetRepeatedMessage(const Message& message, Field field, int index) const;
  // Returns a singular message field for editing, and sets it first if it was not set.
  Message* MutableMessage(Message* message, Field field, MessageFactory* factory = nullptr) const;
  // Returns an element for editing.
  Message* MutableRepeatedMessage(Message* message, Field field, int index) const;
  // Appends an empty element, and returns it.
  Message* AddMessage(Message* message, Field field, MessageFactory* factory = nullptr) const;
  // These make `child` the value of the field, or its last element. It must come from `new`, New()
  // or a release, and the message owns it from then on. If they throw, as they do for a child of
  // the wrong type, it is still the caller's. Null clears the field in the first, and throws in the
  // second.
  void SetAllocatedMessage(Message* message, Message* child, Field field) const;
  void AddAllocatedMessage(Message* message, Field field, Message* child) const;
  // Takes a singular message out of its field. The caller deletes the result, which is null if the
  // field was not set.
  [[nodiscard]] Message* ReleaseMessage(Message* message, Field field,
                                        MessageFactory* factory = nullptr) const;
  // Takes the last element out of a repeated field. The caller deletes it. Throws a
  // std::out_of_range if there is none.
  [[nodiscard]] Message* ReleaseLast(Message* message, Field field) const;

  // These return a view of a repeated field, which is valid as long as the message. T is the type
  // of the elements: a number's type, std::string, Message or the field's own class. For an enum,
  // it is the enum or int32_t. They throw if T does not match the field.
  template <class T>
  RepeatedFieldRef<T> GetRepeatedFieldRef(const Message& message, Field field) const {
    CheckElements<T>(message, field);
    return {message, field};
  }
  template <class T>
  MutableRepeatedFieldRef<T> GetMutableRepeatedFieldRef(Message* message, Field field) const {
    CheckElements<T>(*message, field);
    return {*message, field};
  }
  // These return the container itself of a repeated number, bool or enum. T is as above.
  template <class T>
  const RepeatedField<T>& GetRepeatedField(const Message& message, Field field) const {
    CheckElements<T>(message, field);
    return *static_cast<const RepeatedField<T>*>(Container(message, field));
  }
  template <class T>
  RepeatedField<T>* MutableRepeatedField(Message* message, Field field) const {
    CheckElements<T>(*message, field);
    return static_cast<RepeatedField<T>*>(MutableContainer(*message, field));
  }
  // These return the container itself of a repeated string or message. T is as above.
  template <class T>
  const RepeatedPtrField<T>& GetRepeatedPtrField(const Message& message, Field field) const {
    CheckElements<T>(message, field);
    return *static_cast<const RepeatedPtrField<T>*>(Container(message, field));
  }
  template <class T>
  RepeatedPtrField<T>* MutableRepeatedPtrField(Message* message, Field field) const {
    CheckElements<T>(*message, field);
    return static_cast<RepeatedPtrField<T>*>(MutableContainer(*message, field));
  }

  // These return the fields that the schema does not have. An edit of the set shows in the
  // message's unknown_fields(), and the other way round. But for a message that has none, the first
  // may return a shared empty set, which does not follow later edits.
  const UnknownFieldSet& GetUnknownFields(const Message& message) const {
    return wire::UnknownSetOf(message);
  }
  UnknownFieldSet* MutableUnknownFields(Message* message) const {
    return wire::MutableUnknownSetOf(*message);
  }

  // Returns an estimate of the memory that the message takes, in bytes.
  size_t SpaceUsedLong(const Message& message) const { return message.SpaceUsedLong(); }
  // Returns the factory of the generated classes.
  MessageFactory* GetMessageFactory() const { return MessageFactory::generated_factory(); }
  // These always return null. Extensions have no descriptors, and stay among the unknown fields.
  const FieldDescriptor* FindKnownExtensionByName(std::string_view /*name*/) const {
    return nullptr;
  }
  const FieldDescriptor* FindKnownExtensionByNumber(int /*number*/) const { return nullptr; }

 private:
  template <class T>
  friend class RepeatedFieldRef;
  template <class T>
  friend class MutableRepeatedFieldRef;

  // These check their arguments, and return a pointer to a number, a string or a message. For an
  // absent field, the first gives the default of a number, and else null.
  static const void* Value(const Message& message, Field field, CppType type);
  static const void* Element(const Message& message, Field field, CppType type, int index);
  static void* MutableValue(Message& message, Field field, CppType type);
  static void* MutableElement(Message& message, Field field, CppType type, int index);
  static void* AddElement(Message& message, Field field, CppType type);

  static const void* Container(const Message& message, Field field);
  static void* MutableContainer(Message& message, Field field);

  template <class T>
  static constexpr CppType CppTypeOf() {
    constexpr bool kWide = sizeof(T) == 8;
    if constexpr (std::is_base_of_v<Message, T>) return FieldDescriptor::CPPTYPE_MESSAGE;
    if constexpr (std::is_same_v<T, std::string>) return FieldDescriptor::CPPTYPE_STRING;
    if constexpr (std::is_same_v<T, bool>) return FieldDescriptor::CPPTYPE_BOOL;
    if constexpr (std::is_enum_v<T>) return FieldDescriptor::CPPTYPE_ENUM;
    if constexpr (std::is_floating_point_v<T>) {
      return kWide ? FieldDescriptor::CPPTYPE_DOUBLE : FieldDescriptor::CPPTYPE_FLOAT;
    }
    if constexpr (std::is_signed_v<T>) {
      return kWide ? FieldDescriptor::CPPTYPE_INT64 : FieldDescriptor::CPPTYPE_INT32;
    }
    return kWide ? FieldDescriptor::CPPTYPE_UINT64 : FieldDescriptor::CPPTYPE_UINT32;
  }
  template <class T>
  static void CheckElements(const Message& message, Field field) {
    static_assert(std::is_base_of_v<Message, T> || std::is_same_v<T, std::string> ||
                      std::is_same_v<T, bool> ||
                      (wire::kIsScalar<T> && (sizeof(T) == 4 || sizeof(T) == 8)),
                  "no field has elements of this type");
    if constexpr (std::is_base_of_v<Message, T> && !std::is_same_v<T, Message>) {
      CheckElements(message, field, CppTypeOf<T>(), &T::_table);
    } else {
      CheckElements(message, field, CppTypeOf<T>(), nullptr);
    }
  }
  static void CheckElements(const Message& message, Field field, CppType type,
                            const wire::MessageTable* table);
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils

#pragma pop_macro("GetMessage")

#include "onnxlight/reflection/repeated_field_ref.h"
