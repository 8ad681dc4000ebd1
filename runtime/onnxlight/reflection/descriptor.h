// Descriptors tell what a schema declares. They have the API of protobuf's classes of these names.
// A descriptor is made on first use and is never freed, so the pointers and strings that it returns
// stay valid, and any thread may use it. A Find method returns null if there is no match. A method
// that takes an index throws a std::out_of_range for a bad one.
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

// The base of the descriptors of all that a file declares: messages, fields, oneofs, enums and
// their values.
class ONNX_LIGHT_PROTO_API Declaration {
 public:
  Declaration() = default;
  Declaration(const Declaration&) = delete;
  Declaration& operator=(const Declaration&) = delete;
  virtual ~Declaration();

  // These return the name alone, such as "op_type", and with its package and the types around it,
  // such as "onnx.NodeProto.op_type".
  const std::string& name() const { return name_; }
  const std::string& full_name() const { return full_name_; }
  // Returns its place among the declarations of its kind in the same scope, in the order of the
  // schema.
  int index() const { return index_; }
  // Returns the file that declares it.
  const FileDescriptor* file() const { return file_; }

 private:
  friend class wire::DescriptorBuilder;
  std::string name_;
  std::string full_name_;
  int index_ = 0;
  const FileDescriptor* file_ = nullptr;
};

// The base of the descriptors of messages and enums.
class ONNX_LIGHT_PROTO_API TypeDeclaration : public Declaration {
 public:
  // A range of numbers. The range of a message excludes its end, and that of an enum includes it.
  struct ReservedRange {
    // These return the two members.
    int start_number() const { return start; }
    int end_number() const { return end; }
    int start;
    int end;
  };

  // Returns the message in which it is nested, or null at the top level of a file.
  const Descriptor* containing_type() const { return containing_type_; }
  // These list and test the numbers and names that the schema declares as `reserved`.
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

// One named value of an enum. As in C++, its full name has the scope of the enum, and not the
// enum's own name: "onnx.TensorProto.FLOAT".
class ONNX_LIGHT_PROTO_API EnumValueDescriptor : public Declaration {
 public:
  // Returns the number that stands for it in messages.
  int number() const { return number_; }
  // Returns the enum that it belongs to.
  const EnumDescriptor* type() const { return type_; }

 private:
  friend class wire::DescriptorBuilder;
  int number_ = 0;
  const EnumDescriptor* type_ = nullptr;
};

// An enum of a schema.
class ONNX_LIGHT_PROTO_API EnumDescriptor : public TypeDeclaration {
 public:
  // These list the values in the order of the schema, and find one by its name.
  int value_count() const { return values_.count(); }
  const EnumValueDescriptor* value(int index) const { return values_.Get(index); }
  const EnumValueDescriptor* FindValueByName(std::string_view text) const {
    return values_.Named(text);
  }
  // Finds a value by its number. If several share the number, it returns the first.
  const EnumValueDescriptor* FindValueByNumber(int number) const;
  // Does the same, but never returns null. For a number that the enum lacks it makes up a value,
  // which is the same one each time and is never freed.
  const EnumValueDescriptor* FindValueByNumberCreatingIfUnknown(int number) const;
  // Returns whether a field of this enum can hold only the declared values, as in proto2. Any other
  // number that is parsed for such a field becomes an unknown field.
  bool is_closed() const { return closed_; }
  // Returns whether the number is in a reserved range.
  bool IsReservedNumber(int number) const;

 private:
  friend class wire::DescriptorBuilder;
  const wire::EnumTable* table_ = nullptr;
  wire::DescriptorList<EnumValueDescriptor> values_;
  std::vector<const EnumValueDescriptor*> by_number_;  // As in the table.
  bool closed_ = false;
};

// A oneof: a group of fields, of which a message holds at most one.
class ONNX_LIGHT_PROTO_API OneofDescriptor : public Declaration {
 public:
  // Returns the message that it belongs to.
  const Descriptor* containing_type() const { return containing_type_; }
  // These list its members, in the order of the schema.
  int field_count() const { return fields_.count(); }
  const FieldDescriptor* field(int index) const { return fields_.Get(index); }
  // Returns true if the schema does not declare it, and it exists only to give a proto3 `optional`
  // field its presence.
  bool is_synthetic() const { return synthetic_; }

 private:
  friend class wire::DescriptorBuilder;
  const Descriptor* containing_type_ = nullptr;
  wire::DescriptorList<FieldDescriptor> fields_;
  bool synthetic_ = false;
};

// A field of a message. Pass it to Reflection to read or write that field.
class ONNX_LIGHT_PROTO_API FieldDescriptor : public Declaration {
 public:
  // The type that the schema gives the field. The numbers are protobuf's.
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
  // The type of the field in C++, which tells which methods of Reflection apply to it.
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
  // How many values a field may have.
  enum Label : int {
    LABEL_OPTIONAL = 1,
    LABEL_REQUIRED,
    LABEL_REPEATED,
    MAX_LABEL = LABEL_REPEATED,
  };
  // The highest number that a field can have, and the range that protobuf keeps for itself.
  static constexpr int kMaxNumber = (1 << 29) - 1;
  static constexpr int kFirstReservedNumber = 19000;
  static constexpr int kLastReservedNumber = 19999;

  // Returns the number that identifies the field in the binary format.
  int number() const { return static_cast<int>(entry_->number()); }
  // These return the name that JSON uses, the name in lower case, and the name in camel case. The
  // first is the schema's json_name if it gives one.
  const std::string& json_name() const { return json_name_; }
  const std::string& lowercase_name() const { return lowercase_name_; }
  const std::string& camelcase_name() const { return camelcase_name_; }

  // These return the type, as the schema has it and as C++ has it.
  Type type() const { return type_; }
  CppType cpp_type() const { return TypeToCppType(type_); }
  // These return the names of those two, such as "sint32" and "int32".
  const char* type_name() const { return TypeName(type_); }
  const char* cpp_type_name() const { return CppTypeName(cpp_type()); }
  // These convert a type to its C++ type or its name. The argument must be one of the enumerators.
  static CppType TypeToCppType(Type type);
  static const char* TypeName(Type type);
  static const char* CppTypeName(CppType type);
  // Returns whether a repeated field of this type can be packed, which holds for numbers, bools and
  // enums.
  static bool IsTypePackable(Type type) { return TypeToCppType(type) < CPPTYPE_STRING; }
  // Returns the type of a message field, and null for other fields. For a map it returns the type
  // of the entries.
  const Descriptor* message_type() const;
  // Returns the type of an enum field, and null for other fields.
  const EnumDescriptor* enum_type() const;

  // These tell the label. A map is repeated, and a field that is neither required nor repeated is
  // optional.
  Label label() const;
  bool is_required() const { return entry_->Is(wire::kRequired); }
  bool is_optional() const { return label() == LABEL_OPTIONAL; }
  bool is_repeated() const { return entry_->is_repeated(); }
  // These return whether the field could be written in packed form, and whether it is.
  bool is_packable() const { return is_repeated() && IsTypePackable(type_); }
  bool is_packed() const { return entry_->Is(wire::kPacked); }
  // Returns whether it is a map, which reflection shows as a repeated field of entry messages.
  bool is_map() const { return entry_->storage == wire::Storage::kMap; }
  // Always returns false, since extensions have no descriptors.
  bool is_extension() const { return false; }
  // Returns whether a message records that this singular field is set, apart from its value.
  bool has_presence() const { return has_presence_; }
  // Returns whether the schema declares it with the word `optional`.
  bool has_optional_keyword() const;
  // Returns whether it is a string that must be UTF-8 to be parsed.
  bool requires_utf8_validation() const { return entry_->Is(wire::kUtf8); }
  // Returns the field's options, of which only deprecated() is kept.
  const wire::DeclaredOptions& options() const { return options_; }

  // Returns whether the schema states a default. If not, the default is zero, empty, or the first
  // value of the enum.
  bool has_default_value() const { return has_default_; }
  // These return the default. Call the one that matches cpp_type(): the others do not fail, but
  // their results mean nothing.
  int32_t default_value_int32() const { return Default<int32_t>(); }
  int64_t default_value_int64() const { return Default<int64_t>(); }
  uint32_t default_value_uint32() const { return Default<uint32_t>(); }
  uint64_t default_value_uint64() const { return Default<uint64_t>(); }
  float default_value_float() const { return Default<float>(); }
  double default_value_double() const { return Default<double>(); }
  bool default_value_bool() const { return default_bits_ != 0; }
  const EnumValueDescriptor* default_value_enum() const;
  const std::string& default_value_string() const { return default_text_; }

  // Returns the message that it belongs to.
  const Descriptor* containing_type() const { return containing_type_; }
  // These return the oneof that it is a member of, or null. The second gives null for a synthetic
  // oneof too.
  const OneofDescriptor* containing_oneof() const { return oneof_; }
  const OneofDescriptor* real_containing_oneof() const {
    return entry_->Is(wire::kInOneof) ? oneof_ : nullptr;
  }
  // Returns its place among the members of its oneof.
  int index_in_oneof() const { return index_in_oneof_; }

  // Internal to onnxlight.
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

// A message type. Get one from Message::GetDescriptor, or from the DescriptorPool.
class ONNX_LIGHT_PROTO_API Descriptor : public TypeDeclaration {
 public:
  using ExtensionRange = ReservedRange;

  // These list the fields in the order of the schema, which need not be that of their numbers.
  int field_count() const { return fields_.count(); }
  const FieldDescriptor* field(int index) const { return fields_.Get(index); }
  // These find a field by its number, or by one of the forms of its name that FieldDescriptor
  // gives.
  const FieldDescriptor* FindFieldByNumber(int number) const;
  const FieldDescriptor* FindFieldByName(std::string_view text) const {
    return fields_.Named(text);
  }
  const FieldDescriptor* FindFieldByLowercaseName(std::string_view text) const;
  const FieldDescriptor* FindFieldByCamelcaseName(std::string_view text) const;
  // These return the two fields of a map's entry type, and null for any other type.
  const FieldDescriptor* map_key() const { return options_.map_entry() ? field(0) : nullptr; }
  const FieldDescriptor* map_value() const { return options_.map_entry() ? field(1) : nullptr; }

  // These list the oneofs, and find one by its name. The "real" ones, which are not synthetic, come
  // first.
  int oneof_decl_count() const { return oneofs_.count(); }
  int real_oneof_decl_count() const;
  const OneofDescriptor* oneof_decl(int index) const { return oneofs_.Get(index); }
  const OneofDescriptor* real_oneof_decl(int index) const { return oneofs_.Get(index); }
  const OneofDescriptor* FindOneofByName(std::string_view text) const {
    return oneofs_.Named(text);
  }

  // These list and find the messages that are declared inside this one, the entry types of its maps
  // included.
  int nested_type_count() const { return messages_.count(); }
  const Descriptor* nested_type(int index) const { return messages_.Get(index); }
  const Descriptor* FindNestedTypeByName(std::string_view text) const {
    return messages_.Named(text);
  }
  // These list and find the enums that are declared inside this message.
  int enum_type_count() const { return enums_.count(); }
  const EnumDescriptor* enum_type(int index) const { return enums_.Get(index); }
  const EnumDescriptor* FindEnumTypeByName(std::string_view text) const {
    return enums_.Named(text);
  }
  // Finds a value among all those enums.
  const EnumValueDescriptor* FindEnumValueByName(std::string_view text) const;

  // Returns whether the number is in a reserved range.
  bool IsReservedNumber(int number) const;
  // These list and test the ranges of numbers that the schema leaves to extensions.
  int extension_range_count() const { return static_cast<int>(extension_ranges_.size()); }
  const ExtensionRange* extension_range(int index) const;
  bool IsExtensionNumber(int number) const;
  // Returns the message's options, of which only deprecated() and map_entry() are kept.
  const wire::DeclaredOptions& options() const { return options_; }

  // Internal to onnxlight.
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

// A .proto file.
class ONNX_LIGHT_PROTO_API FileDescriptor {
 public:
  // The version of the schema language. A file that has an edition gets SYNTAX_UNKNOWN.
  enum Syntax : int { SYNTAX_UNKNOWN = 0, SYNTAX_PROTO2 = 2, SYNTAX_PROTO3 = 3 };

  FileDescriptor() = default;
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;

  // Returns the file's name as protoc was given it, such as "onnx/onnx.proto".
  const std::string& name() const { return name_; }
  // These return what the file declares in its `package` and `syntax` lines.
  const std::string& package() const { return package_; }
  Syntax syntax() const { return syntax_; }
  // Returns the only pool, that of the generated classes.
  static const DescriptorPool* pool();

  // These list the files that it imports. If the program has not linked the classes of one, its
  // descriptor is a placeholder, which has only a name.
  int dependency_count() const { return imports_.count(); }
  const FileDescriptor* dependency(int index) const;
  // Returns whether this is such a placeholder.
  bool is_placeholder() const { return placeholder_; }

  // These list and find the messages at the top level of the file. Names are without the package.
  int message_type_count() const { return messages_.count(); }
  const Descriptor* message_type(int index) const { return messages_.Get(index); }
  const Descriptor* FindMessageTypeByName(std::string_view text) const {
    return messages_.Named(text);
  }
  // These list and find the enums at the top level of the file.
  int enum_type_count() const { return enums_.count(); }
  const EnumDescriptor* enum_type(int index) const { return enums_.Get(index); }
  const EnumDescriptor* FindEnumTypeByName(std::string_view text) const {
    return enums_.Named(text);
  }
  // Finds a value among all those enums.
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

// A trait that is true for the enums that were generated from a schema.
template <class T, class = void>
struct is_proto_enum : std::false_type {};
template <class T>
struct is_proto_enum<T, std::void_t<decltype(_table_of(std::declval<T>()))>> : std::is_enum<T> {};

// Returns the descriptor of a generated enum.
template <class Enum>
const EnumDescriptor* GetEnumDescriptor() {
  return wire::DescriptorOf(_table_of(Enum()));
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils
