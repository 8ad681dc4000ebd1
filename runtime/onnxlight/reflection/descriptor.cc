// Searches in descriptors, and in the pool of them.
#include "onnxlight/reflection/descriptor.h"

#include "onnxlight/reflection/descriptor_pool.h"
#include "onnxlight/reflection/notes.h"
#include "onnxlight/reflection/schema_facts.h"

namespace ONNX_LIGHT_NAMESPACE::utils {
namespace {

struct TypeFacts {
  const char* name;
  FieldDescriptor::CppType cpp_type;
};

const TypeFacts& FactsOf(FieldDescriptor::Type type) {
  using enum FieldDescriptor::CppType;
  static constexpr TypeFacts kFacts[] = {
      {"double", CPPTYPE_DOUBLE},  {"float", CPPTYPE_FLOAT},     {"int64", CPPTYPE_INT64},
      {"uint64", CPPTYPE_UINT64},  {"int32", CPPTYPE_INT32},     {"fixed64", CPPTYPE_UINT64},
      {"fixed32", CPPTYPE_UINT32}, {"bool", CPPTYPE_BOOL},       {"string", CPPTYPE_STRING},
      {"group", CPPTYPE_MESSAGE},  {"message", CPPTYPE_MESSAGE}, {"bytes", CPPTYPE_STRING},
      {"uint32", CPPTYPE_UINT32},  {"enum", CPPTYPE_ENUM},       {"sfixed32", CPPTYPE_INT32},
      {"sfixed64", CPPTYPE_INT64}, {"sint32", CPPTYPE_INT32},    {"sint64", CPPTYPE_INT64}};
  return kFacts[type - 1];
}

const EnumValueDescriptor* FindValueIn(const wire::DescriptorList<EnumDescriptor>& enums,
                                       std::string_view name) {
  for (const EnumDescriptor* enumeration : enums) {
    if (const EnumValueDescriptor* value = enumeration->FindValueByName(name)) return value;
  }
  return nullptr;
}

struct ScopedName {
  explicit ScopedName(std::string_view full_name) : name(full_name) {
    const size_t dot = full_name.rfind('.');
    if (dot == std::string_view::npos) return;
    scope = full_name.substr(0, dot);
    name = full_name.substr(dot + 1);
  }

  std::string_view scope;
  std::string_view name;
};

// The first enum of any file for which `matches` holds.
const EnumDescriptor* FindListedEnum(FunctionRef<bool(const wire::EnumTable&)> matches) {
  const wire::EnumTable* found = nullptr;
  wire::FileListing::Find([&](const wire::FileTable& file) {
    for (const wire::EnumTable* const* table = file.enums; *table != nullptr; ++table) {
      if (matches(**table)) found = *table;
    }
    return found != nullptr;
  });
  return found != nullptr ? wire::DescriptorOf(*found) : nullptr;
}

}  // namespace

Declaration::~Declaration() = default;

const TypeDeclaration::ReservedRange* TypeDeclaration::reserved_range(int index) const {
  return &reserved_ranges_.at(static_cast<size_t>(index));
}

const std::string& TypeDeclaration::reserved_name(int index) const {
  return reserved_names_.at(static_cast<size_t>(index));
}

bool TypeDeclaration::IsReservedName(std::string_view text) const {
  for (const std::string& reserved : reserved_names_) {
    if (reserved == text) return true;
  }
  return false;
}

const EnumValueDescriptor* EnumDescriptor::FindValueByNumber(int number) const {
  const wire::EnumValue* found = table_->Find(number);
  return found != nullptr ? by_number_[static_cast<size_t>(found - table_->values)] : nullptr;
}

bool EnumDescriptor::IsReservedNumber(int number) const {
  for (int i = 0; i < reserved_range_count(); ++i) {
    if (reserved_range(i)->start <= number && number <= reserved_range(i)->end) return true;
  }
  return false;
}

FieldDescriptor::CppType FieldDescriptor::TypeToCppType(Type type) {
  return FactsOf(type).cpp_type;
}

const char* FieldDescriptor::TypeName(Type type) { return FactsOf(type).name; }

const char* FieldDescriptor::CppTypeName(CppType type) {
  static constexpr const char* kNames[] = {"int32", "int64", "uint32", "uint64", "double",
                                           "float", "bool",  "enum",   "string", "message"};
  return kNames[type - 1];
}

const Descriptor* FieldDescriptor::message_type() const {
  if (cpp_type() != CPPTYPE_MESSAGE) return nullptr;
  return wire::DescriptorOf(is_map() ? *entry_->map().entry : entry_->message());
}

const EnumDescriptor* FieldDescriptor::enum_type() const {
  return type_ == TYPE_ENUM ? wire::DescriptorOf(entry_->enumeration()) : nullptr;
}

FieldDescriptor::Label FieldDescriptor::label() const {
  if (is_repeated()) return LABEL_REPEATED;
  return is_required() ? LABEL_REQUIRED : LABEL_OPTIONAL;
}

bool FieldDescriptor::has_optional_keyword() const {
  if (oneof_ != nullptr) return oneof_->is_synthetic();
  return is_optional() && file()->syntax() == FileDescriptor::SYNTAX_PROTO2;
}

const EnumValueDescriptor* FieldDescriptor::default_value_enum() const {
  const EnumDescriptor* values = enum_type();
  if (values == nullptr) return nullptr;
  return has_default_ ? values->FindValueByName(default_text_) : values->value(0);
}

const FieldDescriptor* Descriptor::FindFieldByNumber(int number) const {
  const wire::FieldEntry* found = _table().Find(static_cast<uint32_t>(number));
  return found != nullptr ? by_number_[_table().IndexOf(*found)] : nullptr;
}

const FieldDescriptor* Descriptor::FindFieldByLowercaseName(std::string_view text) const {
  for (const FieldDescriptor* item : fields_) {
    if (item->lowercase_name() == text) return item;
  }
  return nullptr;
}

const FieldDescriptor* Descriptor::FindFieldByCamelcaseName(std::string_view text) const {
  for (const FieldDescriptor* item : fields_) {
    if (item->camelcase_name() == text) return item;
  }
  return nullptr;
}

int Descriptor::real_oneof_decl_count() const {
  int count = 0;
  while (count < oneof_decl_count() && !oneof_decl(count)->is_synthetic()) ++count;
  return count;
}

const EnumValueDescriptor* Descriptor::FindEnumValueByName(std::string_view text) const {
  return FindValueIn(enums_, text);
}

bool Descriptor::IsReservedNumber(int number) const {
  return wire::IsReservedNumber(_table(), number);
}

const Descriptor::ExtensionRange* Descriptor::extension_range(int index) const {
  return &extension_ranges_.at(static_cast<size_t>(index));
}

bool Descriptor::IsExtensionNumber(int number) const {
  return wire::IsExtensionNumber(_table(), number);
}

const DescriptorPool* FileDescriptor::pool() { return DescriptorPool::generated_pool(); }

const FileDescriptor* FileDescriptor::dependency(int index) const {
  const FileDescriptor* placeholder = imports_.Get(index);
  const FileDescriptor* linked = pool()->FindFileByName(placeholder->name());
  return linked != nullptr ? linked : placeholder;
}

const EnumValueDescriptor* FileDescriptor::FindEnumValueByName(std::string_view text) const {
  return FindValueIn(enums_, text);
}

const DescriptorPool* DescriptorPool::generated_pool() {
  static constexpr DescriptorPool kPool;
  return &kPool;
}

const FileDescriptor* DescriptorPool::FindFileByName(std::string_view name) const {
  const wire::FileTable* found =
      wire::FileListing::Find([&](const wire::FileTable& file) { return file.name == name; });
  return found != nullptr ? wire::DescriptorOf(*found) : nullptr;
}

const Descriptor* DescriptorPool::FindMessageTypeByName(std::string_view name) const {
  const wire::MessageTable* found = wire::FindMessageTable(name);
  return found != nullptr ? wire::DescriptorOf(*found) : nullptr;
}

const FieldDescriptor* DescriptorPool::FindFieldByName(std::string_view name) const {
  const ScopedName parts(name);
  const Descriptor* message = FindMessageTypeByName(parts.scope);
  return message != nullptr ? message->FindFieldByName(parts.name) : nullptr;
}

const OneofDescriptor* DescriptorPool::FindOneofByName(std::string_view name) const {
  const ScopedName parts(name);
  const Descriptor* message = FindMessageTypeByName(parts.scope);
  return message != nullptr ? message->FindOneofByName(parts.name) : nullptr;
}

const EnumDescriptor* DescriptorPool::FindEnumTypeByName(std::string_view name) const {
  return FindListedEnum([&](const wire::EnumTable& table) { return table.name == name; });
}

const EnumValueDescriptor* DescriptorPool::FindEnumValueByName(std::string_view name) const {
  const ScopedName parts(name);
  const EnumDescriptor* enumeration = FindListedEnum([&](const wire::EnumTable& table) {
    return ScopedName(table.name).scope == parts.scope && table.Find(parts.name) != nullptr;
  });
  return enumeration != nullptr ? enumeration->FindValueByName(parts.name) : nullptr;
}

MessageFactory::~MessageFactory() = default;

MessageFactory* MessageFactory::generated_factory() {
  static auto* const kFactory = new DynamicMessageFactory;
  return kFactory;
}

const Message* DynamicMessageFactory::GetPrototype(const Descriptor* type) {
  return type != nullptr ? &type->_prototype() : nullptr;
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils
