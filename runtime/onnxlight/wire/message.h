#pragma once

#include <cstddef>
#include <iosfwd>
#include <new>
#include <string>
#include <type_traits>
#include <vector>

#include "onnxlight/wire/message_lite.h"

namespace ONNX_LIGHT_NAMESPACE {

namespace utils {
class Descriptor;
class EnumDescriptor;
class Reflection;
class UnknownFieldSet;
}  // namespace utils

// The base of every generated class. Threads may call const members at once.
class ONNX_LIGHT_PROTO_API Message : public MessageLite {
 public:
  // A bare Message has no fields of its own, only unknown ones. A copy of another class gets those.
  constexpr Message() noexcept : Message(&_bare_table) {}
  Message(const Message& other);
  // For a message of a generated class, this is CopyFrom.
  Message& operator=(const Message& other) { return MessageLite::operator=(other); }
  ~Message() override;

  // A message may sit in a block that it shares with those parsed or copied with it.
  // Not inline, or g++ takes the pair with operator delete for a mismatch.
  static void* operator new(size_t size);
  static void* operator new(size_t size, const std::nothrow_t& tag) noexcept {
    return ::operator new(size, tag);
  }
  static void* operator new(size_t /*size*/, void* place) noexcept { return place; }
  static void operator delete(void* memory) noexcept;
  static void operator delete(void* memory, const std::nothrow_t& /*tag*/) noexcept {
    ::operator delete(memory);
  }
  static void operator delete(void* /*memory*/, void* /*place*/) noexcept {}

  // These are in the reflection layer, which only a program that calls them links.
  const utils::Descriptor* GetDescriptor() const;
  static const utils::Reflection* GetReflection();
  // An estimate of the memory that the message takes, with all that it holds.
  size_t SpaceUsedLong() const;
  int SpaceUsed() const { return static_cast<int>(SpaceUsedLong()); }
  // Appends the paths of the required fields that are missing.
  void FindInitializationErrors(std::vector<std::string>* errors) const;
  // Throws if there is one.
  void CheckInitialized() const;

 protected:
  constexpr explicit Message(const wire::MessageTable* table) noexcept : MessageLite(table) {}
};

inline MessageLite::operator Message&() noexcept { return static_cast<Message&>(*this); }
inline MessageLite::operator const Message&() const noexcept {
  return static_cast<const Message&>(*this);
}

static_assert(sizeof(Message) == 2 * sizeof(void*) + 8, "_bits() needs Message to have no padding");

// For a call with the namespace. Without it, a call finds the class's own.
template <class T, class = std::enable_if_t<std::is_base_of_v<Message, T>>>
auto swap(T& a, T& b) noexcept -> decltype(a.Swap(&b)) {
  a.Swap(&b);
}

// Makes `destination` a copy of `source`.
template <class T>
void CopyProtoFrom(T& destination, const T& source) {
  destination.CopyFrom(source);
}

namespace wire {

// What generated classes call. All are in the reflection layer.
ONNX_LIGHT_PROTO_API const utils::Descriptor* DescriptorOf(const MessageTable& table);
ONNX_LIGHT_PROTO_API const utils::EnumDescriptor* DescriptorOf(const EnumTable& table);
ONNX_LIGHT_PROTO_API const utils::UnknownFieldSet& UnknownSetOf(const Message& message);
ONNX_LIGHT_PROTO_API utils::UnknownFieldSet* MutableUnknownSetOf(Message& message);

}  // namespace wire
}  // namespace ONNX_LIGHT_NAMESPACE
