// What a Message says of itself and few programs ask: its memory, and its missing fields.
#include "onnxlight/system/error.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

// Beyond the place of the value, or of its pointer.
size_t SpaceBehind(const wire::FieldEntry& field, const void* value) {
  if (field.type < wire::Type::kString) return 0;
  if (field.type >= wire::Type::kMessage)
    return static_cast<const Message*>(value)->SpaceUsedLong();
  return sizeof(std::string) + wire::BytesOf(field, value).size();
}

size_t SpaceOfField(const Message& message, const wire::FieldEntry& field) {
  size_t space = 0;
  if (field.storage == wire::Storage::kMap) {
    constexpr size_t kTreeNode = 4 * sizeof(void*) + 2 * sizeof(uint64_t);
    const wire::FieldEntry* parts = field.map().entry->fields;
    field.map().for_each(wire::SlotOf(message, field), [&](const void* key, void* value) {
      space += kTreeNode + SpaceBehind(parts[0], key) + SpaceBehind(parts[1], value);
    });
    return space;
  }
  if (field.is_repeated()) {
    const auto capacity = static_cast<size_t>(wire::SlotAs<wire::Array>(message, field).capacity());
    if (field.storage == wire::Storage::kRepeatedScalar) return capacity * field.width;
    space = capacity * sizeof(void*);
  }
  const int count = wire::CountValues(message, field);
  for (int i = 0; i < count; ++i) space += SpaceBehind(field, wire::ValueAt(message, field, i));
  return space;
}

}  // namespace

size_t Message::SpaceUsedLong() const {
  size_t space = _type().size + unknown_fields().size();
  wire::ForEachField(*this, _type(), wire::kRepeatedFields,
                     [&](const wire::FieldEntry& field) { space += SpaceOfField(*this, field); });
  return space;
}

void Message::FindInitializationErrors(std::vector<std::string>* errors) const {
  const std::string missing = InitializationErrorString();
  for (size_t start = 0; start < missing.size();) {
    const size_t end = std::min(missing.find(", ", start), missing.size());
    errors->push_back(missing.substr(start, end - start));
    start = end + 2;
  }
}

void Message::CheckInitialized() const {
  if (IsInitialized()) return;
  wire::Fail({_type().name, " lacks the required fields ", InitializationErrorString()});
}

}  // namespace ONNX_LIGHT_NAMESPACE
