#include "onnxlight/system/error.h"
#include "onnxlight/wire/deferred_string.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace wire {
namespace {

// The slots of a string field that is present, be it singular or repeated.
void* const* StringSlotsOf(const Message& message, const FieldEntry& field) {
  if (field.is_repeated()) return SlotAs<Array>(message, field).data<void*>();
  return &SlotAs<void*>(message, field);
}

class Comparer {
 public:
  bool Messages(const Message& a, const Message& b) {
    const MessageTable& table = a._type();
    for (uint32_t i = 0; i < table.count; ++i) {
      if (!Fields(a, b, table.fields[i], b._type().fields[i])) return false;
    }
    return a.unknown_fields() == b.unknown_fields();
  }

  bool Values(const FieldEntry& field, const void* a, const void* b) {
    if (field.type >= Type::kMessage) {
      return Messages(*static_cast<const Message*>(a), *static_cast<const Message*>(b));
    }
    if (field.type >= Type::kString) return BytesOf(field, a) == BytesOf(field, b);
    return std::memcmp(a, b, field.width) == 0;
  }

 private:
  bool Fields(const Message& a, const Message& b, const FieldEntry& field,
              const FieldEntry& field_of_b) {
    const int count = CountValues(a, field);
    if (count != CountValues(b, field_of_b)) return false;
    if (count == 0) return true;
    if (field.storage == Storage::kRepeatedScalar) {
      return std::memcmp(ValueAt(a, field), ValueAt(b, field), size_t{field.width} * count) == 0;
    }
    bool equal = true;
    if (field.storage == Storage::kMap) {
      field.map().for_each(SlotOf(a, field), [&](const void* key, void* value) {
        const void* other = field.map().find(SlotOf(b, field), key);
        equal = equal && other != nullptr && Values(field.map().entry->fields[1], value, other);
      });
      return equal;
    }
    const bool is_string =
        field.storage == Storage::kString || field.storage == Storage::kRepeatedString;
    for (int i = 0; equal && i < count; ++i) {
      if (is_string) {
        equal = texts_of_a_.At(StringSlotsOf(a, field)[i]) ==
                texts_of_b_.At(StringSlotsOf(b, field)[i]);
      } else {
        equal = Values(field, ValueAt(a, field, i), ValueAt(b, field, i));
      }
    }
    return equal;
  }

  TextReader texts_of_a_;
  TextReader texts_of_b_;
};

}  // namespace

bool EqualValues(const FieldEntry& field, const void* a, const void* b) {
  return Comparer().Values(field, a, b);
}

}  // namespace wire

bool MessageLite::operator==(const MessageLite& other) const {
  if (!wire::IsSameType(_type(), other._type())) return false;
  if (_is_bare()) wire::Fail({"two bare Messages have no fields to compare"});
  return wire::Comparer().Messages(*this, other);
}

}  // namespace ONNX_LIGHT_NAMESPACE
