// Reads and writes any message by its descriptors, with the API of protobuf's class of this name.
// This header brings the whole layer.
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

// A field of another message, of another type or cardinality, or an index out of range throws, and
// leaves the message as it was. A map is a repeated field of entry messages.
class ONNX_LIGHT_PROTO_API Reflection {
  using Field = const FieldDescriptor*;
  using CppType = FieldDescriptor::CppType;

 public:
  bool HasField(const Message& message, Field field) const;
  int FieldSize(const Message& message, Field field) const;
  void ClearField(Message* message, Field field) const;
  // Those that are present or not empty, by number.
  void ListFields(const Message& message, std::vector<const FieldDescriptor*>* fields) const;

  bool HasOneof(const Message& message, const OneofDescriptor* oneof) const {
    return GetOneofFieldDescriptor(message, oneof) != nullptr;
  }
  const FieldDescriptor* GetOneofFieldDescriptor(const Message& message,
                                                 const OneofDescriptor* oneof) const;
  void ClearOneof(Message* message, const OneofDescriptor* oneof) const;

  void Swap(Message* a, Message* b) const;
  // A member of a oneof stands for all of it.
  void SwapFields(Message* a, Message* b, const std::vector<const FieldDescriptor*>& fields) const;
  void SwapElements(Message* message, Field field, int a, int b) const;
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

  ONNX_LIGHT_NUMBER_ACCESSORS(Int32, int32_t, CPPTYPE_INT32)
  ONNX_LIGHT_NUMBER_ACCESSORS(Int64, int64_t, CPPTYPE_INT64)
  ONNX_LIGHT_NUMBER_ACCESSORS(UInt32, uint32_t, CPPTYPE_UINT32)
  ONNX_LIGHT_NUMBER_ACCESSORS(UInt64, uint64_t, CPPTYPE_UINT64)
  ONNX_LIGHT_NUMBER_ACCESSORS(Float, float, CPPTYPE_FLOAT)
  ONNX_LIGHT_NUMBER_ACCESSORS(Double, double, CPPTYPE_DOUBLE)
  ONNX_LIGHT_NUMBER_ACCESSORS(Bool, bool, CPPTYPE_BOOL)
#undef ONNX_LIGHT_NUMBER_ACCESSORS

  std::string GetString(const Message& message, Field field) const;
  // The scratch string is never used. A ByteSpan gives its str().
  const std::string& GetStringReference(const Message& message, Field field,
                                        std::string* scratch) const;
  std::string GetRepeatedString(const Message& message, Field field, int index) const {
    return GetRepeatedStringReference(message, field, index, nullptr);
  }
  const std::string& GetRepeatedStringReference(const Message& message, Field field, int index,
                                                std::string* scratch) const;
  void SetString(Message* message, Field field, std::string value) const;
  void SetRepeatedString(Message* message, Field field, int index, std::string value) const;
  void AddString(Message* message, Field field, std::string value) const;

  int GetEnumValue(const Message& message, Field field) const;
  int GetRepeatedEnumValue(const Message& message, Field field, int index) const;
  // A number that a closed enum lacks goes to the unknown fields, as it does in parsing.
  void SetEnumValue(Message* message, Field field, int value) const;
  void SetRepeatedEnumValue(Message* message, Field field, int index, int value) const;
  void AddEnumValue(Message* message, Field field, int value) const;
  const EnumValueDescriptor* GetEnum(const Message& message, Field field) const;
  const EnumValueDescriptor* GetRepeatedEnum(const Message& message, Field field, int index) const;
  void SetEnum(Message* message, Field field, const EnumValueDescriptor* value) const;
  void SetRepeatedEnum(Message* message, Field field, int index,
                       const EnumValueDescriptor* value) const;
  void AddEnum(Message* message, Field field, const EnumValueDescriptor* value) const;

  const Message& GetMessage(const Message& message, Field field,
                            MessageFactory* factory = nullptr) const;
  // What the macro of windows.h makes of that name.
  const Message& GetMessageA(const Message& message, Field field, MessageFactory* = nullptr) const {
    return GetMessage(message, field);
  }
  const Message& GetMessageW(const Message& message, Field field, MessageFactory* = nullptr) const {
    return GetMessage(message, field);
  }
  const Message& GetRepeatedMessage(const Message& message, Field field, int index) const;
  Message* MutableMessage(Message* message, Field field, MessageFactory* factory = nullptr) const;
  Message* MutableRepeatedMessage(Message* message, Field field, int index) const;
  Message* AddMessage(Message* message, Field field, MessageFactory* factory = nullptr) const;
  // These take what new made or a release returned, unless they throw. Null clears the field.
  void SetAllocatedMessage(Message* message, Message* child, Field field) const;
  void AddAllocatedMessage(Message* message, Field field, Message* child) const;
  // The caller deletes the result, which is null for an absent field.
  [[nodiscard]] Message* ReleaseMessage(Message* message, Field field,
                                        MessageFactory* factory = nullptr) const;
  [[nodiscard]] Message* ReleaseLast(Message* message, Field field) const;

  // T is a number's type, std::string, Message or the field's class. Enums go by their own type
  // or by int32_t.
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

  const UnknownFieldSet& GetUnknownFields(const Message& message) const {
    return wire::UnknownSetOf(message);
  }
  UnknownFieldSet* MutableUnknownFields(Message* message) const {
    return wire::MutableUnknownSetOf(*message);
  }

  size_t SpaceUsedLong(const Message& message) const { return message.SpaceUsedLong(); }
  MessageFactory* GetMessageFactory() const { return MessageFactory::generated_factory(); }
  // No extension is known: they stay among the unknown fields.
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
