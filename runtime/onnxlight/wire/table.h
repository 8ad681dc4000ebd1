// The constant tables that describe generated classes. All parsing, writing, copying and freeing
// is driven by them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/system/config.h"
#include "onnxlight/system/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE {
class Message;
}

namespace ONNX_LIGHT_NAMESPACE::wire {

enum WireType : uint8_t { kVarint, kFixed64, kDelimited, kGroupStart, kGroupEnd, kFixed32 };

// The type that the schema gives a field.
enum class Type : uint8_t {
  kInt32,
  kInt64,
  kUint32,
  kUint64,
  kSint32,
  kSint64,
  kBool,
  kEnum,
  kFixed32,
  kSfixed32,
  kFloat,
  kFixed64,
  kSfixed64,
  kDouble,
  kString,
  kBytes,
  kMessage,
  kGroup,
};

// What the message holds at the field's offset.
enum class Storage : uint8_t {
  kScalar,
  kString,
  kBlob,
  kMessage,
  kRepeatedScalar,
  kRepeatedString,
  kRepeatedMessage,
  kMap,
};

enum FieldFlag : uint8_t {
  kPacked = 1,
  kImplicit = 2,  // No presence: the zero value is not written.
  kInOneof = 4,   // Shares its offset with the other members.
  kRequired = 8,
  kUtf8 = 16,
  kClosedEnum = 32,
};

enum MessageFlag : uint8_t {
  kIsTensor = 1,   // An ONNX TensorProto.
  kHoldsBlob = 2,  // Directly or at any depth, as for the next two.
  kHoldsRequired = 4,
  kHoldsItself = 8,
  kHasManyFields = 16,  // Over 32. The table sets this itself.
};

constexpr WireType WireTypeOf(Type type) {
  if (type <= Type::kEnum) return kVarint;
  if (type <= Type::kFloat) return kFixed32;
  if (type <= Type::kDouble) return kFixed64;
  return type == Type::kGroup ? kGroupStart : kDelimited;
}

// The bytes that a scalar takes in memory.
constexpr uint8_t WidthOf(Type type) {
  if (type == Type::kBool) return 1;
  const bool wide = type == Type::kInt64 || type == Type::kUint64 || type == Type::kSint64;
  return wide || WireTypeOf(type) == kFixed64 ? 8 : 4;
}

// The kinds of field that make up nearly all of a model, which the hot loops have a short way for.
// From kString on they have a tag of one byte. That of a kEnum, which is closed, may have two.
enum class Route : uint8_t {
  kOther,
  kEnum,
  kString,
  kChild,
  kInt32,
  kInt64,
  kStrings,
  kChildren,
  kInt64s,
};

constexpr Route RouteOf(uint32_t number, Type type, Storage storage, int flags) {
  if ((flags & (kImplicit | kUtf8 | kPacked)) != 0 || type == Type::kGroup) return Route::kOther;
  if (number < 32 && storage == Storage::kScalar && (flags & kClosedEnum) != 0) return Route::kEnum;
  if (number >= 16) return Route::kOther;
  if (storage == Storage::kString) return Route::kString;
  if (storage == Storage::kMessage) return Route::kChild;
  if (storage == Storage::kScalar && type == Type::kInt32) return Route::kInt32;
  if (storage == Storage::kScalar && type == Type::kInt64) return Route::kInt64;
  if (storage == Storage::kRepeatedString) return Route::kStrings;
  if (storage == Storage::kRepeatedMessage) return Route::kChildren;
  if (storage == Storage::kRepeatedScalar && type == Type::kInt64) return Route::kInt64s;
  return Route::kOther;
}

struct MessageTable;
struct FileHooks;
struct FileTable;
class MirrorSlot;

struct EnumValue {
  int number;
  const char* name;
};

struct ONNX_LIGHT_PROTO_API EnumTable {
  const char* name;
  const EnumValue* values;  // By number; of aliases, the first declared comes first.
  size_t count;
  const FileTable* file = nullptr;  // As in MessageTable.

  const EnumValue* Find(int number) const;
  const EnumValue* Find(std::string_view value_name) const;
};

// The names of an enum as strings, which is how protobuf's API returns them.
class ONNX_LIGHT_PROTO_API EnumNames {
 public:
  explicit EnumNames(const EnumTable& table);
  ~EnumNames();
  // Empty for an unknown value.
  const std::string& operator[](int number) const;

 private:
  const EnumTable& table_;
  std::vector<std::string> names_;
};

// Keys and values are passed as pointers to a scalar, a std::string or a Message.
struct MapTable {
  const MessageTable* entry;  // Field 0 is the key and field 1 the value.
  void (*clear)(void* map);
  size_t (*size)(const void* map);
  void (*for_each)(const void* map, utils::FunctionRef<void(const void* key, void* value)> visit);
  // Gives the key a default value, and returns that.
  void* (*reset)(void* map, const void* key);
  const void* (*find)(const void* map, const void* key);
  // For reflection. The first allocates an empty map's storage. The second exchanges the entries of
  // the map that has `mirror` with those of another, and tells no mirror of it.
  MirrorSlot* (*mirror)(void* map);
  void (*exchange)(MirrorSlot& mirror, void* other_map);
};

struct FieldEntry {
  constexpr FieldEntry(const char* field_name, uint32_t number, size_t field_offset,
                       Type field_type, Storage field_storage, int field_flags = 0,
                       const void* field_detail = nullptr)
      : tag(number << 3 | ((field_flags & kPacked) != 0 ? kDelimited : WireTypeOf(field_type))),
        offset(static_cast<uint32_t>(field_offset)),
        type(field_type),
        storage(field_storage),
        flags(static_cast<uint8_t>(field_flags)),
        width(WidthOf(field_type)),
        route(RouteOf(number, field_type, field_storage, field_flags)),
        name(field_name),
        detail(field_detail) {}

  constexpr uint32_t number() const { return tag >> 3; }
  constexpr bool Is(FieldFlag flag) const { return (flags & flag) != 0; }
  constexpr bool is_repeated() const { return storage >= Storage::kRepeatedScalar; }
  const MessageTable& message() const { return *static_cast<const MessageTable*>(detail); }
  const EnumTable& enumeration() const { return *static_cast<const EnumTable*>(detail); }
  const MapTable& map() const { return *static_cast<const MapTable*>(detail); }

  uint32_t tag;  // As it is written.
  uint32_t offset;
  Type type;
  Storage storage;
  uint8_t flags;
  uint8_t width;
  Route route;
  const char* name;
  const void* detail;
};

// Fields that can matter while their presence bit is clear.
enum FieldSet : uint8_t {
  kRepeatedFields,
  kCopiedFields,  // Also ByteSpans, which may carry a note on where their bytes are.
  kOwningFields,  // Also strings and messages, which are kept when they are cleared.
};

struct MessageTable {
  static constexpr uint32_t kDirectNumbers = 32;

  constexpr MessageTable(const char* type_name, size_t object_size, Message* (*constructor)(void*),
                         const FieldEntry* entries, uint32_t entry_count, int message_flags,
                         const FileHooks* hooks = nullptr, const FileTable* schema_file = nullptr)
      : fields(entries),
        construct(constructor),
        count(entry_count),
        size(static_cast<uint32_t>((object_size + 7) / 8 * 8)),
        flags(static_cast<uint8_t>(message_flags | (entry_count > 32 ? kHasManyFields : 0))),
        name(type_name),
        file_hooks(hooks),
        file(schema_file) {
    for (uint32_t i = 0; i < count && i < 32; ++i) {
      const FieldEntry& field = fields[i];
      if (field.route == Route::kString) string_mask |= 1U << i;
      if (field.storage == Storage::kScalar) scalar_mask |= 1U << i;
      if (field.number() < kDirectNumbers) by_number[field.number()] = static_cast<uint8_t>(i + 1);
    }
    for (const FieldSet set : {kRepeatedFields, kCopiedFields, kOwningFields}) {
      masks[set] = MaskOf(set, 0);
    }
  }

  // One bit for each of the 32 fields from index `first`.
  constexpr uint32_t MaskOf(FieldSet set, uint32_t first) const {
    uint32_t mask = 0;
    for (uint32_t i = first; i < count && i < first + 32; ++i) {
      const FieldEntry& field = fields[i];
      const bool owning = field.storage != Storage::kScalar && !field.Is(kInOneof);
      const bool blob = owning && field.storage == Storage::kBlob;
      if (field.is_repeated() || (set == kCopiedFields && blob) ||
          (set == kOwningFields && owning)) {
        mask |= 1U << (i - first);
      }
    }
    return mask;
  }

  bool Is(MessageFlag flag) const { return (flags & flag) != 0; }
  uint32_t IndexOf(const FieldEntry& field) const { return static_cast<uint32_t>(&field - fields); }

  // Null if the message has no such field.
  const FieldEntry* Find(uint32_t number) const {
    if (number >= kDirectNumbers) return Search(number);
    return by_number[number] != 0 ? &fields[by_number[number] - 1] : nullptr;
  }
  ONNX_LIGHT_PROTO_API const FieldEntry* Search(uint32_t number) const;

  const FieldEntry* fields;  // By number. A field's index is also its presence bit.
  Message* (*construct)(void* memory);
  uint32_t count;
  uint32_t size;
  uint32_t masks[3] = {};    // MaskOf each FieldSet, for the first 32 fields.
  uint32_t string_mask = 0;  // Those on Route::kString.
  uint32_t scalar_mask = 0;  // Those with Storage::kScalar.
  uint8_t flags;
  uint8_t by_number[kDirectNumbers] = {};  // The index plus one.
  const char* name;
  const FileHooks* file_hooks;
  // Null in the first release's code. With a file, notes follow the zero that ends `name`.
  const FileTable* file;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
