// Makes the descriptors of a file from its tables and their notes.
#include <map>
#include <mutex>
#include <unordered_map>

#include "onnxlight/reflection/descriptor_pool.h"
#include "onnxlight/reflection/notes.h"
#include "onnxlight/reflection/schema_facts.h"
#include "onnxlight/system/error.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// A file's descriptor, which owns those of all that the file declares.
class DescriptorBuilder : public utils::FileDescriptor {
 public:
  explicit DescriptorBuilder(const FileTable& table) {
    ReadFile(table);
    // A message's table comes after those inside it, so all are made before any is placed.
    for (const MessageTable* const* type = table.messages; *type != nullptr; ++type) {
      types_[(*type)->name] = &MakeMessage(**type);
    }
    for (const MessageTable* const* type = table.messages; *type != nullptr; ++type) {
      auto& message = static_cast<utils::Descriptor&>(*types_[(*type)->name]);
      utils::Descriptor* parent = Enclose(message);
      Append(parent != nullptr ? parent->messages_ : messages_, message);
    }
    for (const EnumTable* const* type = table.enums; *type != nullptr; ++type) {
      utils::EnumDescriptor& enumeration = MakeEnum(**type);
      types_[(*type)->name] = &enumeration;
      utils::Descriptor* parent = Enclose(enumeration);
      Append(parent != nullptr ? parent->enums_ : enums_, enumeration);
    }
  }

  template <class Result, class Table>
  static const Result* Describe(const Table& table) {
    if (table.file == nullptr) {
      Fail({table.name, " has no descriptor: regenerate it with a newer protoc-gen-onnxlight"});
    }
    const auto* file = static_cast<const DescriptorBuilder*>(DescriptorOf(*table.file));
    return static_cast<const Result*>(file->types_.at(table.name));
  }

  static const utils::EnumValueDescriptor* MadeUpValue(const utils::EnumDescriptor& type,
                                                       int number) {
    struct MadeUp {
      std::mutex mutex;
      std::map<std::pair<const void*, int>, utils::EnumValueDescriptor> values;
    };
    static auto* const kMadeUp = new MadeUp;
    const std::lock_guard lock(kMadeUp->mutex);
    utils::EnumValueDescriptor& value = kMadeUp->values[{&type, number}];
    if (value.type_ == nullptr) {
      value.name_ = Concat({"UNKNOWN_ENUM_VALUE_", type.name(), "_", number});
      value.full_name_ = Concat({type.full_name(), ".", value.name_});
      value.file_ = type.file();
      value.number_ = number;
      value.type_ = &type;
    }
    return &value;
  }

 private:
  // With the dot at its end; empty for a name that has none.
  static std::string_view PrefixOf(std::string_view full_name) {
    return full_name.substr(0, full_name.rfind('.') + 1);
  }

  static char Lowercase(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }

  static utils::FieldDescriptor::Type PublicType(Type type) {
    using enum utils::FieldDescriptor::Type;
    static constexpr utils::FieldDescriptor::Type kTypes[] = {
        TYPE_INT32,    TYPE_INT64,  TYPE_UINT32,  TYPE_UINT64,   TYPE_SINT32,  TYPE_SINT64,
        TYPE_BOOL,     TYPE_ENUM,   TYPE_FIXED32, TYPE_SFIXED32, TYPE_FLOAT,   TYPE_FIXED64,
        TYPE_SFIXED64, TYPE_DOUBLE, TYPE_STRING,  TYPE_BYTES,    TYPE_MESSAGE, TYPE_GROUP};
    return kTypes[static_cast<size_t>(type)];
  }

  template <class T>
  static void Append(DescriptorList<T>& siblings, T& item) {
    item.index_ = siblings.count();
    siblings.push_back(&item);
  }

  static void ReadReserved(const Note& note, utils::TypeDeclaration& type) {
    if (note.kind == Note::kReservedName) type.reserved_names_.emplace_back(note.text);
    if (note.kind == Note::kReservedRange) {
      type.reserved_ranges_.push_back({note.number, note.RangeEnd()});
    }
  }

  template <class T>
  T& Make(std::string_view full_name) {
    utils::Declaration& item = *owned_.emplace_back(std::unique_ptr<utils::Declaration>(new T));
    item.name_ = full_name.substr(PrefixOf(full_name).size());
    item.full_name_ = full_name;
    item.file_ = this;
    return static_cast<T&>(item);
  }

  // Returns the message that the type is declared in, if any.
  utils::Descriptor* Enclose(utils::TypeDeclaration& type) {
    const std::string_view prefix = PrefixOf(type.full_name());
    const auto found = types_.find(prefix.substr(0, prefix.size() - 1));
    if (found == types_.end()) return nullptr;
    auto* parent = static_cast<utils::Descriptor*>(found->second);
    type.containing_type_ = parent;
    return parent;
  }

  void ReadFile(const FileTable& table) {
    name_ = table.name;
    placeholder_ = false;
    for (const Note& note : Notes(table)) {
      if (note.kind == Note::kPackage) package_ = note.text;
      if (note.kind == Note::kSyntax) syntax_ = static_cast<Syntax>(note.number);
      if (note.kind == Note::kImport) {
        FileDescriptor& import = *placeholders_.emplace_back(std::make_unique<FileDescriptor>());
        import.name_ = note.text;
        imports_.push_back(&import);
      }
    }
  }

  utils::EnumDescriptor& MakeEnum(const EnumTable& table) {
    auto& type = Make<utils::EnumDescriptor>(table.name);
    type.table_ = &table;
    type.by_number_.resize(table.count);
    const auto declare = [&](size_t place) {
      const EnumValue& listed = table.values[place];
      auto& value = Make<utils::EnumValueDescriptor>(Concat({PrefixOf(table.name), listed.name}));
      value.number_ = listed.number;
      value.type_ = &type;
      type.by_number_[place] = &value;
      Append(type.values_, value);
    };
    for (const Note& note : Notes(table)) {
      ReadReserved(note, type);
      if (note.kind == Note::kClosed) type.closed_ = true;
      if (note.kind == Note::kNextValue) {
        auto place = static_cast<size_t>(table.Find(note.number) - table.values);
        while (type.by_number_[place] != nullptr) ++place;  // An alias.
        declare(place);
      }
    }
    while (type.values_.size() < table.count) declare(type.values_.size());
    return type;
  }

  utils::FieldDescriptor& MakeField(const utils::Descriptor& message, const FieldEntry& entry) {
    auto& field = Make<utils::FieldDescriptor>(Concat({message.full_name(), ".", entry.name}));
    field.entry_ = &entry;
    field.containing_type_ = &message;
    field.type_ = PublicType(entry.type);
    field.has_presence_ = !entry.is_repeated() && !entry.Is(kImplicit);
    field.json_name_ = UsualJsonName(entry.name);
    field.camelcase_name_ = field.json_name_;
    if (!field.camelcase_name_.empty()) field.camelcase_name_[0] = Lowercase(field.json_name_[0]);
    for (const char c : field.name()) field.lowercase_name_ += Lowercase(c);
    return field;
  }

  static void ReadDefault(const Note& note, utils::FieldDescriptor& field) {
    field.has_default_ = true;
    if (field.entry_->storage == Storage::kScalar && field.entry_->type != Type::kEnum) {
      field.default_bits_ = note.Bits();
    } else {
      field.default_text_ = note.text;
    }
  }

  utils::Descriptor& MakeMessage(const MessageTable& table) {
    auto& message = Make<utils::Descriptor>(table.name);
    message.prototype_.reset(NewMessage(table));
    std::vector<utils::FieldDescriptor*> fields(table.count);
    for (uint32_t i = 0; i < table.count; ++i) fields[i] = &MakeField(message, table.fields[i]);
    message.by_number_.assign(fields.begin(), fields.end());

    utils::OneofDescriptor* oneof = nullptr;
    for (const Note& note : Notes(table)) {
      const auto field = [&]() -> utils::FieldDescriptor& {
        return *fields[table.IndexOf(*table.Find(static_cast<uint32_t>(note.number)))];
      };
      switch (note.kind) {
        case Note::kMapEntry:
          message.options_.map_entry_ = true;
          // The table gives both parts presence, since they are always written.
          for (utils::FieldDescriptor* part : fields) {
            part->has_presence_ = syntax_ != SYNTAX_PROTO3 || part->entry_->type == Type::kMessage;
          }
          break;
        case Note::kNoPresence:
          field().has_presence_ = false;
          break;
        case Note::kNextField:
          Append(message.fields_, field());
          break;
        case Note::kJsonName:
          field().json_name_ = note.text;
          break;
        case Note::kDefault:
          ReadDefault(note, field());
          break;
        case Note::kDeprecated:
          (note.number == 0 ? message.options_ : field().options_).deprecated_ = true;
          break;
        case Note::kOneof:
          oneof = &Make<utils::OneofDescriptor>(Concat({table.name, ".", note.text}));
          oneof->containing_type_ = &message;
          oneof->synthetic_ = note.number == 0;
          Append(message.oneofs_, *oneof);
          break;
        case Note::kMember:
          if (oneof != nullptr) Join(field(), *oneof);
          break;
        case Note::kExtensionRange:
          message.extension_ranges_.push_back({note.number, note.RangeEnd()});
          break;
        default:
          ReadReserved(note, message);
      }
    }
    if (message.fields_.empty()) {
      for (utils::FieldDescriptor* field : fields) Append(message.fields_, *field);
    }
    return message;
  }

  static void Join(utils::FieldDescriptor& field, utils::OneofDescriptor& oneof) {
    field.oneof_ = &oneof;
    field.index_in_oneof_ = oneof.field_count();
    oneof.fields_.push_back(&field);
  }

  std::unordered_map<std::string_view, utils::TypeDeclaration*> types_;  // By full name.
  std::vector<std::unique_ptr<utils::Declaration>> owned_;
  std::vector<std::unique_ptr<FileDescriptor>> placeholders_;
};

const utils::FileDescriptor* DescriptorOf(const FileTable& table) {
  const utils::FileDescriptor* known = table.descriptor.load(std::memory_order_acquire);
  if (known != nullptr) return known;
  // Of threads that get here at once, the first to finish wins.
  auto built = std::make_unique<DescriptorBuilder>(table);
  return table.descriptor.compare_exchange_strong(known, built.get()) ? built.release() : known;
}

const utils::Descriptor* DescriptorOf(const MessageTable& table) {
  return DescriptorBuilder::Describe<utils::Descriptor>(table);
}

const utils::EnumDescriptor* DescriptorOf(const EnumTable& table) {
  return DescriptorBuilder::Describe<utils::EnumDescriptor>(table);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire

namespace ONNX_LIGHT_NAMESPACE {

const utils::Descriptor* Message::GetDescriptor() const {
  if (_is_bare()) wire::Fail({"a bare Message has no descriptor"});
  return wire::DescriptorOf(_type());
}

const utils::EnumValueDescriptor* utils::EnumDescriptor::FindValueByNumberCreatingIfUnknown(
    int number) const {
  const EnumValueDescriptor* listed = FindValueByNumber(number);
  return listed != nullptr ? listed : wire::DescriptorBuilder::MadeUpValue(*this, number);
}

}  // namespace ONNX_LIGHT_NAMESPACE
