#include "onnxlight/json/forms.h"

#include <algorithm>
#include <span>

#include "onnxlight/reflection/schema_facts.h"
#include "onnxlight/well_known/type_url.h"
#include "onnxlight/well_known/types.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {
namespace {

struct KnownType {
  const wire::MessageTable* table;
  Form form;
};

const KnownType* FindKnownType(std::string_view name) {
  if (!name.starts_with("google.protobuf.")) return nullptr;
  static const KnownType kTypes[] = {{&pb::Any::_table, Form::kAny},
                                     {&pb::BoolValue::_table, Form::kWrapper},
                                     {&pb::BytesValue::_table, Form::kWrapper},
                                     {&pb::DoubleValue::_table, Form::kWrapper},
                                     {&pb::Duration::_table, Form::kDuration},
                                     {&pb::Empty::_table, Form::kObject},
                                     {&pb::FieldMask::_table, Form::kFieldMask},
                                     {&pb::FloatValue::_table, Form::kWrapper},
                                     {&pb::Int32Value::_table, Form::kWrapper},
                                     {&pb::Int64Value::_table, Form::kWrapper},
                                     {&pb::ListValue::_table, Form::kListValue},
                                     {&pb::StringValue::_table, Form::kWrapper},
                                     {&pb::Struct::_table, Form::kStruct},
                                     {&pb::Timestamp::_table, Form::kTimestamp},
                                     {&pb::UInt32Value::_table, Form::kWrapper},
                                     {&pb::UInt64Value::_table, Form::kWrapper},
                                     {&pb::Value::_table, Form::kValue}};
  for (const KnownType& type : kTypes) {
    if (type.table->name == name) return &type;
  }
  return nullptr;
}

// A schema may give a well-known name to other fields. That type is then an ordinary one.
Form FormOf(const wire::MessageTable& type) {
  const KnownType* known = FindKnownType(type.name);
  if (known == nullptr) return Form::kObject;
  const auto alike = [](const wire::FieldEntry& a, const wire::FieldEntry& b) {
    return a.tag == b.tag && a.type == b.type && a.is_repeated() == b.is_repeated() &&
           (a.storage == wire::Storage::kMap) == (b.storage == wire::Storage::kMap);
  };
  const bool has_its_fields =
      std::ranges::equal(std::span(type.fields, type.count),
                         std::span(known->table->fields, known->table->count), alike);
  return has_its_fields ? known->form : Form::kObject;
}

}  // namespace

const TypeFacts::Facts& TypeFacts::Of(const wire::MessageTable& type) {
  const auto [place, is_new] = known_.try_emplace(&type);
  Facts& facts = place->second;
  if (!is_new) return facts;
  facts.form = FormOf(type);
  for (const wire::FieldEntry& field : std::span(type.fields, type.count)) {
    facts.json_names.push_back(wire::JsonNameOf(type, field));
  }
  return facts;
}

const wire::MessageTable* FindTypeByUrl(std::string_view url) {
  const std::string_view name = well_known::TypeNameIn(url);
  if (url.size() == name.size() + 1) return nullptr;  // Nothing comes before the slash.
  const KnownType* known = FindKnownType(name);
  return known != nullptr ? known->table : wire::FindMessageTable(name);
}

bool IsNullValue(const wire::FieldEntry& field) {
  return field.type == wire::Type::kEnum &&
         field.enumeration().name == std::string_view("google.protobuf.NullValue");
}

bool TakesNull(const wire::FieldEntry& field) {
  if (IsNullValue(field)) return true;
  return field.type == wire::Type::kMessage && field.storage != wire::Storage::kMap &&
         FormOf(field.message()) == Form::kValue;
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
