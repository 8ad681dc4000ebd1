// Stands in for the headers under google/protobuf/. Every name is an alias into onnxlight, so a
// program gains no symbol of protobuf's, and may link the real one too.
#pragma once

// A file that is not found stops the compiler, where an #error would be followed by hundreds.
#ifdef GOOGLE_PROTOBUF_COMMON_H__
#include "libprotobuf and onnxlight's stand-ins for it must be in different source files"
#endif

// Code that was written for protobuf counts on these coming with it.
#include <algorithm>
#include <atomic>
#include <cassert>
#include <climits>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <iterator>
#include <limits>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

// Unless our ONNX classes stand in too, these two macros are the program's to define.
#ifndef ONNX_LIGHT_COMPAT
#pragma push_macro("ONNX_API")
#pragma push_macro("ONNX_NAMESPACE")
#include "onnxlight/system/config.h"
#pragma pop_macro("ONNX_API")
#pragma pop_macro("ONNX_NAMESPACE")
#endif

#include "onnxlight/compat/logging.h"
#include "onnxlight/io/coded_stream.h"
#include "onnxlight/io/derived_streams.h"
#include "onnxlight/io/error_collector.h"
#include "onnxlight/io/file_streams.h"
#include "onnxlight/reflection/reflection.h"
#include "onnxlight/text/text_format.h"
#include "onnxlight/wire/field_access.h"
#include "onnxlight/wire/map.h"

// The version of protobuf that these headers claim to be. It is the first without ReleaseCleared
// and the related methods, which code tests for by this number.
#define GOOGLE_PROTOBUF_VERSION 5026000
#define PROTOBUF_VERSION GOOGLE_PROTOBUF_VERSION
// Does nothing, since a generated header checks the runtime's version as it is compiled.
#define GOOGLE_PROTOBUF_VERIFY_VERSION static_cast<void>(0)
// The namespace of protobuf's names.
#define PROTOBUF_NAMESPACE_ID google::protobuf

namespace ONNX_LIGHT_NAMESPACE {

// Where the well-known types go.
namespace pb {}

namespace compat {

// The limits of the integer types, under protobuf's old names.
inline constexpr int32_t kint32max = INT32_MAX;
inline constexpr int32_t kint32min = INT32_MIN;
inline constexpr int64_t kint64max = INT64_MAX;
inline constexpr int64_t kint64min = INT64_MIN;
inline constexpr uint32_t kuint32max = UINT32_MAX;
inline constexpr uint64_t kuint64max = UINT64_MAX;

// Does nothing. A program need not call it.
inline void ShutdownProtobufLibrary() {}

// These return an output iterator that appends copies to a repeated field, as std::back_inserter
// does. The field must outlive it.
template <class T>
auto RepeatedFieldBackInserter(utils::RepeatedField<T>* field) {
  return std::back_inserter(*field);
}
template <class T>
auto RepeatedFieldBackInserter(utils::RepeatedPtrField<T>* field) {
  return std::back_inserter(*field);
}
template <class T>
auto RepeatedPtrFieldBackInserter(utils::RepeatedPtrField<T>* field) {
  return std::back_inserter(*field);
}

// Compares messages. Of protobuf's class of this name, it has only Equals.
struct MessageDifferencer {
  // Returns whether both have the same type and would serialize to the same bytes. So a NaN equals
  // itself.
  static bool Equals(const Message& a, const Message& b) { return a == b; }
};

}  // namespace compat
}  // namespace ONNX_LIGHT_NAMESPACE

// NOLINTBEGIN(misc-unused-using-decls)
namespace google::protobuf {

// protobuf's old names for the integer types.
using int8 = std::int8_t;
using int16 = std::int16_t;
using int32 = std::int32_t;
using int64 = std::int64_t;
using uint8 = std::uint8_t;
using uint16 = std::uint16_t;
using uint32 = std::uint32_t;
using uint64 = std::uint64_t;
using uint = unsigned int;
using std::string;

using ::ONNX_LIGHT_NAMESPACE::Message;
using ::ONNX_LIGHT_NAMESPACE::MessageLite;
using ::ONNX_LIGHT_NAMESPACE::compat::kint32max;
using ::ONNX_LIGHT_NAMESPACE::compat::kint32min;
using ::ONNX_LIGHT_NAMESPACE::compat::kint64max;
using ::ONNX_LIGHT_NAMESPACE::compat::kint64min;
using ::ONNX_LIGHT_NAMESPACE::compat::kuint32max;
using ::ONNX_LIGHT_NAMESPACE::compat::kuint64max;
using ::ONNX_LIGHT_NAMESPACE::compat::RepeatedFieldBackInserter;
using ::ONNX_LIGHT_NAMESPACE::compat::RepeatedPtrFieldBackInserter;
using ::ONNX_LIGHT_NAMESPACE::compat::ShutdownProtobufLibrary;
using ::ONNX_LIGHT_NAMESPACE::text::TextFormat;
using ::ONNX_LIGHT_NAMESPACE::utils::Map;
using ::ONNX_LIGHT_NAMESPACE::utils::RepeatedField;
using ::ONNX_LIGHT_NAMESPACE::utils::RepeatedPtrField;

// An element of a Map.
template <class Key, class Value>
using MapPair = std::pair<const Key, Value>;
using namespace ::ONNX_LIGHT_NAMESPACE::pb;

// The types of the containers' iterators, which some code spells out.
namespace internal {
template <class T>
using RepeatedIterator = T*;
template <class T>
using RepeatedPtrIterator = ::ONNX_LIGHT_NAMESPACE::wire::PointerIterator<T>;
template <class T>
using RepeatedFieldBackInsertIterator = std::back_insert_iterator<RepeatedField<T>>;
template <class T>
using RepeatedPtrFieldBackInsertIterator = std::back_insert_iterator<RepeatedPtrField<T>>;
}  // namespace internal

using ::ONNX_LIGHT_NAMESPACE::utils::Descriptor;
using ::ONNX_LIGHT_NAMESPACE::utils::DescriptorPool;
using ::ONNX_LIGHT_NAMESPACE::utils::DynamicMessageFactory;
using ::ONNX_LIGHT_NAMESPACE::utils::EnumDescriptor;
using ::ONNX_LIGHT_NAMESPACE::utils::EnumValueDescriptor;
using ::ONNX_LIGHT_NAMESPACE::utils::FieldDescriptor;
using ::ONNX_LIGHT_NAMESPACE::utils::FileDescriptor;
using ::ONNX_LIGHT_NAMESPACE::utils::GetEnumDescriptor;
using ::ONNX_LIGHT_NAMESPACE::utils::is_proto_enum;
using ::ONNX_LIGHT_NAMESPACE::utils::MessageFactory;
using ::ONNX_LIGHT_NAMESPACE::utils::MutableRepeatedFieldRef;
using ::ONNX_LIGHT_NAMESPACE::utils::OneofDescriptor;
using ::ONNX_LIGHT_NAMESPACE::utils::Reflection;
using ::ONNX_LIGHT_NAMESPACE::utils::RepeatedFieldRef;
using ::ONNX_LIGHT_NAMESPACE::utils::UnknownField;
using ::ONNX_LIGHT_NAMESPACE::utils::UnknownFieldSet;

namespace io {
using namespace ::ONNX_LIGHT_NAMESPACE::io;
}

namespace util {
using ::ONNX_LIGHT_NAMESPACE::compat::MessageDifferencer;
}

}  // namespace google::protobuf
// NOLINTEND(misc-unused-using-decls)
