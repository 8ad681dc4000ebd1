// Seeded edits by descriptor. A template, so that the same lines run on libprotobuf and on ours.
#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <string>

#include "tests/reflection/transcript.h"

namespace ONNX_LIGHT_NAMESPACE::test {

template <class Base>
class RandomEdits {
  using Field = std::remove_cvref_t<decltype(*std::declval<Base>().GetDescriptor()->field(0))>;

 public:
  explicit RandomEdits(uint64_t seed) : engine_(seed) {}

  void Edit(Base& message, int depth = 0) {
    const auto& access = *message.GetReflection();
    const size_t kind = Below(20);
    if (kind == 0 || message.GetDescriptor()->field_count() == 0) {
      return EditUnknown(*access.MutableUnknownFields(&message));
    }
    const Field* field = AnyField(message);
    if (kind == 1) return access.ClearField(&message, field);
    if (kind == 2 && field->containing_oneof() != nullptr) {
      return access.ClearOneof(&message, field->containing_oneof());
    }
    if (field->is_map()) return EditMap(message, field, depth);
    if (field->is_repeated()) return EditRepeated(message, field, depth);
    if (kind < 8 && field->message_type() != nullptr) return ReplaceChild(message, field, depth);
    Write(message, field, kSingular, depth);
  }

  void SwapSomeFields(Base& a, Base& b) {
    const Field* first = AnyField(a);
    const Field* second = AnyField(a);
    if (first == second) return a.GetReflection()->Swap(&a, &b);
    a.GetReflection()->SwapFields(&a, &b, {first, second});
  }

 private:
  static constexpr int kSingular = -1;
  static constexpr int kAppend = -2;

  size_t Below(size_t limit) { return static_cast<size_t>(engine_() % limit); }
  int Index(int count) { return static_cast<int>(Below(static_cast<size_t>(count))); }
  const Field* AnyField(const Base& message) {
    return message.GetDescriptor()->field(Index(message.GetDescriptor()->field_count()));
  }

  // At an index, kSingular or kAppend.
  void Write(Base& message, const Field* field, int place, int depth) {
    const auto& access = *message.GetReflection();
    const uint64_t bits = Below(3) == 0 ? Below(2) : engine_();
#define WRITE(Kind, value)                                                 \
  if (place == kSingular) return access.Set##Kind(&message, field, value); \
  if (place == kAppend) return access.Add##Kind(&message, field, value);   \
  return access.SetRepeated##Kind(&message, field, place, value)
    switch (field->cpp_type()) {
      case Field::CPPTYPE_INT32:
        WRITE(Int32, static_cast<int32_t>(bits));
      case Field::CPPTYPE_INT64:
        WRITE(Int64, static_cast<int64_t>(bits));
      case Field::CPPTYPE_UINT32:
        WRITE(UInt32, static_cast<uint32_t>(bits));
      case Field::CPPTYPE_UINT64:
        WRITE(UInt64, bits);
      case Field::CPPTYPE_FLOAT:
        WRITE(Float, -static_cast<float>(bits % 1000) / 8);
      case Field::CPPTYPE_DOUBLE:
        WRITE(Double, static_cast<double>(bits % 1000) / 8);
      case Field::CPPTYPE_BOOL:
        WRITE(Bool, bits % 2 != 0);
      case Field::CPPTYPE_STRING:
        WRITE(String, std::string(bits % 40, 's'));
      case Field::CPPTYPE_ENUM:
        if (Below(2) == 0 && !field->containing_type()->options().map_entry()) {
          WRITE(EnumValue, static_cast<int>(bits % 9) - 2);
        }
        WRITE(Enum, field->enum_type()->value(Index(field->enum_type()->value_count())));
      default:
        break;
    }
#undef WRITE
    Base* child = nullptr;
    if (place == kSingular) child = access.MutableMessage(&message, field);
    if (place == kAppend) child = access.AddMessage(&message, field);
    if (place >= 0) child = access.MutableRepeatedMessage(&message, field, place);
    for (size_t count = depth < 3 ? Below(4) : 0; count > 0; --count) Edit(*child, depth + 1);
  }

  void ReplaceChild(Base& message, const Field* field, int depth) {
    const auto& access = *message.GetReflection();
    std::unique_ptr<Base> child(
        access.HasField(message, field)
            ? access.ReleaseMessage(&message, field)
            : access.GetMessageFactory()->GetPrototype(field->message_type())->New());
    if (depth < 3) Edit(*child, depth + 1);
    if (Below(4) != 0) access.SetAllocatedMessage(&message, child.release(), field);
  }

  void EditRepeated(Base& message, const Field* field, int depth) {
    const auto& access = *message.GetReflection();
    const int size = access.FieldSize(message, field);
    const size_t kind = Below(8);
    if (size == 0 || kind > 3) return Write(message, field, kAppend, depth);
    const int index = Index(size);
    if (kind == 0) return access.RemoveLast(&message, field);
    if (kind == 1) return access.SwapElements(&message, field, index, size - 1);
    if (kind == 2 || field->message_type() == nullptr) return Write(message, field, index, depth);
    Base* last = access.ReleaseLast(&message, field);
    if (depth < 3) Edit(*last, depth + 1);
    access.AddAllocatedMessage(&message, field, last);
  }

  // libprotobuf's entries have no fixed order, so one is chosen by its key, and none is repeated.
  void EditMap(Base& message, const Field* field, int depth) {
    const auto& access = *message.GetReflection();
    const Field* key = field->message_type()->map_key();
    const Field* value = field->message_type()->map_value();
    const int size = access.FieldSize(message, field);
    std::vector<std::string> keys;
    keys.reserve(static_cast<size_t>(size));
    for (int i = 0; i < size; ++i) {
      keys.push_back(ValueOf(access.GetRepeatedMessage(message, field, i), key));
    }
    const size_t kind = Below(4);
    if (size == 0 || kind > 1) {
      Base& entry = *access.AddMessage(&message, field);
      if (Below(4) != 0) Write(entry, key, kSingular, depth);
      if (Below(4) != 0) Write(entry, value, kSingular, depth);
      if (std::count(keys.begin(), keys.end(), ValueOf(entry, key)) != 0) {
        access.RemoveLast(&message, field);
      }
      return;
    }
    const auto least = static_cast<int>(std::min_element(keys.begin(), keys.end()) - keys.begin());
    if (kind == 0) {
      return Write(*access.MutableRepeatedMessage(&message, field, least), value, kSingular, depth);
    }
    access.SwapElements(&message, field, least, size - 1);
    access.RemoveLast(&message, field);
  }

  template <class Set>
  void EditUnknown(Set& set) {
    const int number = 5000 + Index(4);
    switch (Below(8)) {
      case 0:
        return set.AddVarint(number, engine_());
      case 1:
        return set.AddFixed32(number, static_cast<uint32_t>(engine_()));
      case 2:
        return set.AddFixed64(number, engine_());
      case 3:
        return set.AddLengthDelimited(number, std::string(Below(200), 'u'));
      case 4:
        return EditUnknown(*set.AddGroup(number));
      case 5:
        return set.DeleteByNumber(number);
      default:
        if (!set.empty()) set.DeleteSubrange(Index(set.field_count()), 1);
    }
  }

  std::mt19937_64 engine_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::test
