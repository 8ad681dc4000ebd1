// How a plain C++ function becomes an entry of the table.
//
// Where the entry has a pointer, the function may take a reference, a string_view or a PathRef,
// and null is then refused. Where the entry returns a status, the function throws, and what it
// returns goes to the entry's last parameter. The compiler holds the result to the slot's type.
#pragma once

#include <span>
#include <string_view>
#include <type_traits>

#include "onnxlight/c_api/status.h"
#include "onnxlight/system/path_ref.h"

// tools/scripts/make_c_api_page.py reads the uses of these macros.
#define SERVE(name) ::ONNX_LIGHT_NAMESPACE::c_api::Serve<name>(api.name, #name, name)
#define SERVE_RELEASE(name, Type) api.name = ::ONNX_LIGHT_NAMESPACE::c_api::Delete<Type>
// For what only tunes onnxruntime.
#define ACCEPT(name) api.name = ::ONNX_LIGHT_NAMESPACE::c_api::DoNothing
// The same, where a function checks the arguments or keeps them to be read back.
#define ACCEPT_CHECKED(name) SERVE(name)

namespace ONNX_LIGHT_NAMESPACE::c_api {

// Each file of the layer has one.
void ServeAllocators(OrtApi& api);
void ServeAttributes(OrtApi& api);
void ServeBuiltInOperators(OrtApi& api);
void ServeCollections(OrtApi& api);
void ServeEnvironments(OrtApi& api);
void ServeIoBindings(OrtApi& api);
void ServeKernelContexts(OrtApi& api);
void ServeKernelInfos(OrtApi& api);
void ServeKeyValuePairs(OrtApi& api);
void ServeLoggers(OrtApi& api);
void ServeMemoryInfos(OrtApi& api);
void ServeMetadata(OrtApi& api);
void ServeProviders(OrtApi& api);
void ServeRegistration(OrtApi& api);
void ServeRunOptions(OrtApi& api);
void ServeRuns(OrtApi& api);
void ServeSessionOptions(OrtApi& api);
void ServeSessions(OrtApi& api);
void ServeShapeInference(OrtApi& api);
void ServeStatuses(OrtApi& api);
void ServeStrings(OrtApi& api);
void ServeTensors(OrtApi& api);
void ServeTypeInfos(OrtApi& api);

// onnxruntime 1.23 changed two entries in place: a string attribute no longer ends with a zero.
inline constexpr uint32_t kLastVersionOfCStrings = 22;
void ServeAttributesAsCStrings(OrtApi& api);
// The table for a client that was built for this version.
const OrtApi& ApiOfVersion(uint32_t version);

[[noreturn]] void RefuseNull(const char* entry);
// Within a handler, for an entry that can return no status.
void LogException(const char* entry) noexcept;

// A caller's array.
template <class T>
std::span<T> ArrayAt(T* items, size_t count) {
  if (items == nullptr && count != 0) RefuseArgument({"an array of ", count, " items is null"});
  return {items, count};
}

// An item of a caller's array of names or of objects.
inline std::string_view TextAt(const char* text) {
  if (text == nullptr) RefuseArgument({"a string in an array is null"});
  return text;
}

template <class T>
T& ObjectAt(T* object) {
  if (object == nullptr) RefuseArgument({"an item of an array is null"});
  return *object;
}

template <class Own>
struct Parameter {
  using InC = Own;
  static Own From(InC argument, const char* /*entry*/) { return argument; }
};

template <class Own>
struct Parameter<Own&> {
  using InC = Own*;
  static Own& From(InC argument, const char* entry) {
    if (argument == nullptr) RefuseNull(entry);
    return *argument;
  }
};

template <class Own, class Character>
struct TextParameter {
  using InC = const Character*;
  static Own From(InC argument, const char* entry) {
    if (argument == nullptr) RefuseNull(entry);
    return Own(argument);
  }
};

template <>
struct Parameter<std::string_view> : TextParameter<std::string_view, char> {};
template <>
struct Parameter<const utils::PathRef&> : TextParameter<utils::PathRef, ORTCHAR_T> {};

template <auto kFunction, class Result, class... Own>
struct Entry {
  static inline const char* name = nullptr;

  static OrtStatus* ORT_API_CALL WithStatus(typename Parameter<Own>::InC... arguments) {
    try {
      kFunction(Parameter<Own>::From(arguments, name)...);
      return nullptr;
    } catch (...) {
      return StatusOfException();
    }
  }

  static OrtStatus* ORT_API_CALL WithResult(typename Parameter<Own>::InC... arguments,
                                            Result* result) {
    try {
      if (result == nullptr) RefuseNull(name);
      if constexpr (std::is_pointer_v<Result>) *result = nullptr;
      *result = kFunction(Parameter<Own>::From(arguments, name)...);
      return nullptr;
    } catch (...) {
      return StatusOfException();
    }
  }

  static Result ORT_API_CALL WithoutStatus(typename Parameter<Own>::InC... arguments) {
    try {
      return kFunction(Parameter<Own>::From(arguments, name)...);
    } catch (...) {
      LogException(name);
      return Result();
    }
  }
};

template <auto kFunction, class SlotResult, class... InC, class Result, class... Own>
void Serve(SlotResult(ORT_API_CALL*& slot)(InC...), const char* name,
           Result (* /*function*/)(Own...)) {
  using Served = Entry<kFunction, Result, Own...>;
  Served::name = name;
  if constexpr (std::is_same_v<SlotResult, Result>) {
    slot = Served::WithoutStatus;
  } else if constexpr (std::is_void_v<Result>) {
    slot = Served::WithStatus;
  } else {
    slot = Served::WithResult;
  }
}

template <class T>
void ORT_API_CALL Delete(T* object) {
  delete object;
}

template <class Result, class... InC>
Result ORT_API_CALL DoNothing(InC... /*arguments*/) {
  return Result();
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
