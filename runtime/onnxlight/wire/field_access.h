// What the field macros expand to, chosen by the type of the field.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "onnxlight/wire/byte_span.h"
#include "onnxlight/wire/message.h"
#include "onnxlight/wire/repeated_field.h"
#include "onnxlight/wire/repeated_ptr_field.h"

namespace ONNX_LIGHT_NAMESPACE {

// Whether a string or a run of bytes is not empty. It is true for a value of any other type.
template <class T>
bool _has_field_(const T& /*value*/) {
  return true;
}
inline bool _has_field_(const utils::String& value) { return !value.empty(); }
inline bool _has_field_(const std::vector<uint8_t>& value) { return !value.empty(); }
inline bool _has_field_(const utils::ByteSpan& value) { return !value.empty(); }

}  // namespace ONNX_LIGHT_NAMESPACE

namespace ONNX_LIGHT_NAMESPACE::wire {

template <class T>
inline constexpr bool kIsScalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// A message field. `Owned` is what mutable_x() and release_x() point to.
template <class T, class = void>
struct Access {
  using Result = const T&;
  using Argument = const T&;
  using Owned = T;
  using Container = utils::RepeatedPtrField<T>;

  static const T& Default() { return T::default_instance(); }
  static const T& Get(const void* slot) {
    return *static_cast<T*>(*static_cast<void* const*>(slot));
  }
  static T* Mutable(void* slot) {
    void*& pointer = *static_cast<void**>(slot);
    if (pointer == nullptr) pointer = new T;
    return static_cast<T*>(pointer);
  }
  static void Set(void* slot, const T& value) { *Mutable(slot) = T(value); }
  static T* Release(void* slot) {
    return static_cast<T*>(std::exchange(*static_cast<void**>(slot), nullptr));
  }
  static void Adopt(void* slot, T* value) { *static_cast<void**>(slot) = value; }
};

template <class T>
struct Access<T, std::enable_if_t<kIsScalar<T>>> {
  using Result = T;
  using Argument = T;
  using Container = utils::RepeatedField<std::conditional_t<std::is_enum_v<T>, int, T>>;

  static T Default() { return T(); }
  static T Get(const void* slot) {
    T value;
    std::memcpy(&value, slot, sizeof value);
    return value;
  }
  static void Set(void* slot, T value) { std::memcpy(slot, &value, sizeof value); }
};

template <>
struct ONNX_LIGHT_PROTO_API Access<std::string> {
  using Result = const std::string&;
  using Argument = StringArg;
  using Owned = std::string;
  using Container = utils::RepeatedPtrField<std::string>;

  static const std::string& Default() { return EmptyString(); }
  static const std::string& Get(const void* slot) {
    return *StringAt(*static_cast<void* const*>(slot));
  }
  static std::string* Mutable(void* slot);
  static void Set(void* slot, StringArg value);
  static std::string* Release(void* slot);
  static void Adopt(void* slot, std::string* value) { *static_cast<void**>(slot) = value; }
};

// What set_raw_data takes: a ByteSpan is shared, and a moved string is not copied.
struct BlobArg {
  BlobArg(const char* data, size_t size) : text(data, size) {}
  BlobArg(std::string&& bytes) : text(std::move(bytes)) {}
  BlobArg(const utils::ByteSpan& bytes) : span(&bytes) {}
  BlobArg(utils::ByteSpan&& bytes) : span(&bytes), movable(true) {}
  template <class T, std::enable_if_t<std::is_convertible_v<const T&, std::string_view>, int> = 0>
  BlobArg(const T& bytes) : text(bytes) {}

  StringArg text{"", 0};
  const utils::ByteSpan* span = nullptr;
  bool movable = false;
};

template <>
struct ONNX_LIGHT_PROTO_API Access<utils::ByteSpan> {
  using Result = const utils::ByteSpan&;
  using Argument = BlobArg;
  using Owned = std::string;

  static const utils::ByteSpan& Default();
  static const utils::ByteSpan& Get(const void* slot) {
    return *static_cast<const utils::ByteSpan*>(slot);
  }
  static std::string* Mutable(void* slot);
  static void Set(void* slot, BlobArg value);
  static std::string* Release(void* slot);
  static void Adopt(void* slot, std::string* value);
};

template <class T>
using Owned = typename Access<T>::Owned;

// Names a type only for string and bytes fields.
template <class T, class Result = void>
using IfBytes = std::enable_if_t<std::is_same_v<Owned<T>, std::string>, Result>;

// The string of mutable_x() starts from the schema's default.
template <class T>
Owned<T>* MutableField(void* slot, bool present, typename Access<T>::Result default_value) {
  Owned<T>* value = Access<T>::Mutable(slot);
  if constexpr (std::is_same_v<Owned<T>, std::string>) {
    if (!present && !default_value.empty())
      value->assign(default_value.data(), default_value.size());
  }
  return value;
}

template <class Enum>
bool ParseEnum(const EnumTable& table, std::string_view name, Enum* value) {
  const EnumValue* found = table.Find(name);
  if (found != nullptr) *value = static_cast<Enum>(found->number);
  return found != nullptr;
}

template <class T>
Message* Construct(void* memory) {
  return new (memory) T;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
