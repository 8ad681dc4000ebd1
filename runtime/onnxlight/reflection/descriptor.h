// What a schema declares, with the API of protobuf's classes of these names. Descriptors are made
// on first use, are never freed, and may be used by any thread. A search that fails returns null.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "onnxlight/wire/field_access.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

class DescriptorBuilder;

// The few options of a message or field that are kept.
class DeclaredOptions {
 public:
  bool deprecated() const { return deprecated_; }
  bool map_entry() const { return map_entry_; }

 private:
  friend class DescriptorBuilder;
  bool deprecated_ = false;
  bool map_entry_ = false;
};

// A list that owns nothing, and checks its indices.
template <class T>
struct DescriptorList : std::vector<const T*> {
  int count() const { return static_cast<int>(this->size()); }
  const T* Get(int index) const {
    if (index < 0 || index >= count()) ThrowBadIndex(index, count());
    return (*this)[static_cast<size_t>(index)];
  }
  const T* Named(std::string_view name) const {
    for (const T* item : *this) {
      if (item->name() == name) return item;
    }
    return nullptr;
  }
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire

namespace ONNX_LIGHT_NAMESPACE::utils {

class DescriptorPool;
class FieldDescriptor;
class FileDescriptor;

// Whatever has a name within a file.
class ONNX_LIGHT_PROTO_API Declaration {
 public:
  Declaration() = default;
  Declaration(const Declaration&) = delete;
  Declaration& operator=(const Declaration&) = delete;
  virtual ~Declaration();

  const std::string& name() const { return name_; }
  const std::string& full_name() const { return full_name_; }
  // Its place among its siblings, in the order of the schema.
  int index() const { return index_; }
  const FileDescriptor* file() const { return file_; }

 private:
  friend class wire::DescriptorBuilder;
  std::string name_;
  std::string full_name_;
  int index_ = 0;
  const FileDescriptor* file_ = nullptr;
};

// A message or an enum.
class ONNX_LIGHT_PROTO_API TypeDeclaration : public Declaration {
 public:
  // A message's range excludes its end, and an enum's includes it.
  struct ReservedRange {
    int start_number() const { return start; }
    int end_number() const { return end; }
    int start;
    int end;
  };

  const Descriptor* containing_type() const { return containing_type_; }
  int reserved_range_count() const { return static_cast<int>(reserved_ranges_.size()); }
  const ReservedRange* reserved_range(int index) const;
  int reserved_name_count() const { return static_cast<int>(reserved_names_.size()); }
  const std::string& reserved_name(int index) const;
  bool IsReservedName(std::string_view text) const;

 private:
  friend class wire::DescriptorBuilder;
  const Descriptor* containing_type_ = nullptr;
  std::vector<ReservedRange> reserved_ranges_;
  std::vector<std::string> reserved_names_;
};

class ONNX_LIGHT_PROTO_API EnumValueDescriptor : public Declaration {
 public:
  int number() const { return number_; }
  const EnumDescriptor* type() const { return type_; }

 private:
  friend class wire::DescriptorBuilder;
  int number_ = 0;
  const EnumDescriptor* type_ = nullptr;
};

class ONNX_LIGHT_PROTO_API EnumDescriptor : public TypeDeclaration {
 public:
  int value_count() const { return values_.count(); }
  const EnumValueDescriptor* value(int index) const { return values_.Get(index); }
  const EnumValueDescriptor* FindValueByName(std::string_view text) const {
    return values_.Named(text);
  }
  // Of aliases, the first.
  const EnumValueDescriptor* FindValueByNumber(int number) const;
  // Makes up a value for a number that the enum lacks; the same one each time.
  const EnumValueDescriptor* FindValueByNumberCreatingIfUnknown(int number) const;
  bool is_closed() const { return closed_; }
  bool IsReservedNumber(int number) const;

 private:
  friend class wire::DescriptorBuilder;
  const wire::EnumTable* table_ = nullptr;
  wire::DescriptorList<EnumValueDescriptor> values_;
  std::vector<const EnumValueDescriptor*> by_number_;  // As in the table.
  bool closed_ = false;
};

class ONNX_LIGHT_PROTO_API OneofDescriptor : public Declaration {
 public:
  const Descriptor* containing_type() const { return containing_type_; }
  int field_count() const { return fields_.count(); }
  const FieldDescriptor* field(int index) const { return fields_.Get(index); }
  // Whether it only stands for a field's `optional` in proto3.
  bool is_synthetic() const { return synthetic_; }

 private:
  friend class wire::DescriptorBuilder;
  const Descriptor* containing_type_ = nullptr;
  wire::DescriptorList<FieldDescriptor> fields_;
  bool synthetic_ = false;
};

class ONNX_LIGHT_PROTO_API FieldDescriptor : public Declaration {
 public:
  // The numbers are protobuf's.
  enum Type : int {
    TYPE_DOUBLE = 1,
    TYPE_FLOAT,
    TYPE_INT64,
    TYPE_UINT64,
    TYPE_INT32,
    TYPE_FIXED64,
    TYPE_FIXED32,
    TYPE_BOOL,
    TYPE_STRING,
    TYPE_GROUP,
    TYPE_MESSAGE,
    TYPE_BYTES,
    TYPE_UINT32,
    TYPE_ENUM,
    TYPE_SFIXED32,
    TYPE_SFIXED64,
    TYPE_SINT32,
    TYPE_SINT64,
    MAX_TYPE = TYPE_SINT64,
  };
  enum CppType : int {
    CPPTYPE_INT32 = 1,
    CPPTYPE_INT64,
    CPPTYPE_UINT32,
    CPPTYPE_UINT64,
    CPPTYPE_DOUBLE,
    CPPTYPE_FLOAT,
    CPPTYPE_BOOL,
    CPPTYPE_ENUM,
    CPPTYPE_STRING,
    CPPTYPE_MESSAGE,
    MAX_CPPTYPE = CPPTYPE_MESSAGE,
  };
  enum Label : int {
    LABEL_OPTIONAL = 1,
    LABEL_REQUIRED,
    LABEL_REPEATED,
    MAX_LABEL = LABEL_REPEATED,
  };
  static constexpr int kMaxNumber = (1 << 29) - 1;
  static constexpr int kFirstReservedNumber = 19000;
  static constexpr int kLastReservedNumber = 19999;

  int number() const { return static_cast<int>(entry_->number()); }
  const std::string& json_name() const { return json_name_; }
  const std::string& lowercase_name() const { return lowercase_name_; }
  const std::string& camelcase_name() const { return camelcase_name_; }

  Type type() const { return type_; }
  CppType cpp_type() const { return TypeToCppType(type_); }
  const char* type_name() const { return TypeName(type_); }
  const char* cpp_type_name() const { return CppTypeName(cpp_type()); }
  static CppType TypeToCppType(Type type);
  static const char* TypeName(Type type);
  static const char* CppTypeName(CppType type);
  static bool IsTypePackable(Type type) { return TypeToCppType(type) < CPPTYPE_STRING; }
  // For a map, the type of its entries.
  const Descriptor* message_type() const;
  const EnumDescriptor* enum_type() const;

  Label label() const;
  bool is_required() const { return entry_->Is(wire::kRequired); }
  bool is_optional() const { return label() == LABEL_OPTIONAL; }
  bool is_repeated() const { return entry_->is_repeated(); }
  bool is_packable() const { return is_repeated() && IsTypePackable(type_); }
  bool is_packed() const { return entry_->Is(wire::kPacked); }
  bool is_map() const { return entry_->storage == wire::Storage::kMap; }
  bool is_extension() const { return false; }
  bool has_presence() const { return has_presence_; }
  bool has_optional_keyword() const;
  bool requires_utf8_validation() const { return entry_->Is(wire::kUtf8); }
  const wire::DeclaredOptions& options() const { return options_; }

  // Whether the schema states one. Without it, the default is zero, empty or the first value.
  bool has_default_value() const { return has_default_; }
  int32_t default_value_int32() const { return Default<int32_t>(); }
  int64_t default_value_int64() const { return Default<int64_t>(); }
  uint32_t default_value_uint32() const { return Default<uint32_t>(); }
  uint64_t default_value_uint64() const { return Default<uint64_t>(); }
  float default_value_float() const { return Default<float>(); }
  double default_value_double() const { return Default<double>(); }
  bool default_value_bool() const { return default_bits_ != 0; }
  const EnumValueDescriptor* default_value_enum() const;
  const std::string& default_value_string() const { return default_text_; }

  const Descriptor* containing_type() const { return containing_type_; }
  const OneofDescriptor* containing_oneof() const { return oneof_; }
  const OneofDescriptor* real_containing_oneof() const {
    return entry_->Is(wire::kInOneof) ? oneof_ : nullptr;
  }
  int index_in_oneof() const { return index_in_oneof_; }

  // For onnxlight's own layers.
  const wire::FieldEntry& _entry() const { return *entry_; }

 private:
  friend class Reflection;
  friend class wire::DescriptorBuilder;

  template <class T>
  T Default() const {
    return wire::Access<T>::Get(&default_bits_);
  }

  const wire::FieldEntry* entry_ = nullptr;
  const Descriptor* containing_type_ = nullptr;
  const OneofDescriptor* oneof_ = nullptr;
  std::string json_name_;
  std::string lowercase_name_;
  std::string camelcase_name_;
  std::string default_text_;  // For an enum, the value's name.
  uint64_t default_bits_ = 0;
  Type type_ = TYPE_INT32;
  int index_in_oneof_ = 0;
  bool has_default_ = false;
  bool has_presence_ = false;
  wire::DeclaredOptions options_;
};

class ONNX_LIGHT_PROTO_API Descriptor : public TypeDeclaration {
 public:
  using ExtensionRange = ReservedRange;

  int field_count() const { return fields_.count(); }
  const FieldDescriptor* field(int index) const { return fields_.Get(index); }
  const FieldDescriptor* FindFieldByNumber(int number) const;
  const FieldDescriptor* FindFieldByName(std::string_view text) const {
    return fields_.Named(text);
  }
  const FieldDescriptor* FindFieldByLowercaseName(std::string_view text) const;
  const FieldDescriptor* FindFieldByCamelcaseName(std::string_view text) const;
  // Null unless this is the type of a map's entries.
  const FieldDescriptor* map_key() const { return options_.map_entry() ? field(0) : nullptr; }
  const FieldDescriptor* map_value() const { return options_.map_entry() ? field(1) : nullptr; }

  // The real ones come first.
  int oneof_decl_count() const { return oneofs_.count(); }
  int real_oneof_decl_count() const;
  const OneofDescriptor* oneof_decl(int index) const { return oneofs_.Get(index); }
  const OneofDescriptor* real_oneof_decl(int index) const { return oneofs_.Get(index); }
  const OneofDescriptor* FindOneofByName(std::string_view text) const {
    return oneofs_.Named(text);
  }

  int nested_type_count() const { return messages_.count(); }
  const Descriptor* nested_type(int index) const { return messages_.Get(index); }
  const Descriptor* FindNestedTypeByName(std::string_view text) const {
    return messages_.Named(text);
  }
  int enum_type_count() const { return enums_.count(); }
  const EnumDescriptor* enum_type(int index) const { return enums_.Get(index); }
  const EnumDescriptor* FindEnumTypeByName(std::string_view text) const {
    return enums_.Named(text);
  }
  const EnumValueDescriptor* FindEnumValueByName(std::string_view text) const;

  bool IsReservedNumber(int number) const;
  int extension_range_count() const { return static_cast<int>(extension_ranges_.size()); }
  const ExtensionRange* extension_range(int index) const;
  bool IsExtensionNumber(int number) const;
  const wire::DeclaredOptions& options() const { return options_; }

  // For onnxlight's own layers.
  const wire::MessageTable& _table() const { return prototype_->_type(); }
  const Message& _prototype() const { return *prototype_; }

 private:
  friend class Reflection;
  friend class wire::DescriptorBuilder;
  std::unique_ptr<const Message> prototype_;
  wire::DescriptorList<FieldDescriptor> fields_;
  std::vector<const FieldDescriptor*> by_number_;  // As in the table.
  wire::DescriptorList<OneofDescriptor> oneofs_;
  wire::DescriptorList<Descriptor> messages_;
  wire::DescriptorList<EnumDescriptor> enums_;
  std::vector<ExtensionRange> extension_ranges_;
  wire::DeclaredOptions options_;
};

class ONNX_LIGHT_PROTO_API FileDescriptor {
 public:
  // A file with an edition has the first.
  enum Syntax : int { SYNTAX_UNKNOWN = 0, SYNTAX_PROTO2 = 2, SYNTAX_PROTO3 = 3 };

  FileDescriptor() = default;
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;

  // As protoc was given it, such as "onnx/onnx.proto".
  const std::string& name() const { return name_; }
  const std::string& package() const { return package_; }
  Syntax syntax() const { return syntax_; }
  static const DescriptorPool* pool();

  int dependency_count() const { return imports_.count(); }
  // An import whose classes the program has not linked is a placeholder, with a name alone.
  const FileDescriptor* dependency(int index) const;
  bool is_placeholder() const { return placeholder_; }

  int message_type_count() const { return messages_.count(); }
  const Descriptor* message_type(int index) const { return messages_.Get(index); }
  const Descriptor* FindMessageTypeByName(std::string_view text) const {
    return messages_.Named(text);
  }
  int enum_type_count() const { return enums_.count(); }
  const EnumDescriptor* enum_type(int index) const { return enums_.Get(index); }
  const EnumDescriptor* FindEnumTypeByName(std::string_view text) const {
    return enums_.Named(text);
  }
  const EnumValueDescriptor* FindEnumValueByName(std::string_view text) const;

 private:
  friend class wire::DescriptorBuilder;
  std::string name_;
  std::string package_;
  Syntax syntax_ = SYNTAX_PROTO2;
  bool placeholder_ = true;
  wire::DescriptorList<FileDescriptor> imports_;  // Placeholders.
  wire::DescriptorList<Descriptor> messages_;
  wire::DescriptorList<EnumDescriptor> enums_;
};

template <class T, class = void>
struct is_proto_enum : std::false_type {};
template <class T>
struct is_proto_enum<T, std::void_t<decltype(_table_of(std::declval<T>()))>> : std::is_enum<T> {};

template <class Enum>
const EnumDescriptor* GetEnumDescriptor() {
  return wire::DescriptorOf(_table_of(Enum()));
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils
