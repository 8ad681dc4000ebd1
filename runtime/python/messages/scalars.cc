#include "messages/scalars.h"

#include <bit>
#include <cstring>
#include <string>

#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

using Types = utils::FieldDescriptor;

// From this size a payload shares the bytes object, which cannot change.
constexpr size_t kSharedBytes = 4096;

[[noreturn]] void RaiseOutOfRange(PyObject* value) {
  PyErr_Clear();
  Raise(PyExc_ValueError, "Value out of range: %S", value);
}

Ref ToInteger(const Field& field, PyObject* value) {
  if (PyBool_Check(value)) {
    Raise(PyExc_TypeError, "Field %s: Expected an int, got a boolean.",
          field.descriptor->full_name().c_str());
  }
  return Ref(PyNumber_Index(value));
}

int64_t ToSigned(const Field& field, PyObject* value, int64_t least, int64_t most) {
  const Ref integer = ToInteger(field, value);
  int overflow = 0;
  const int64_t number = PyLong_AsLongLongAndOverflow(integer.get(), &overflow);
  if (overflow != 0 || number < least || number > most) RaiseOutOfRange(integer.get());
  return number;
}

uint64_t ToUnsigned(const Field& field, PyObject* value) {
  const Ref integer = ToInteger(field, value);
  const uint64_t number = PyLong_AsUnsignedLongLong(integer.get());
  if (number == UINT64_MAX && PyErr_Occurred() != nullptr) RaiseOutOfRange(integer.get());
  return number;
}

double ToReal(PyObject* value) {
  if (std::strcmp(Py_TYPE(value)->tp_name, "numpy.ndarray") == 0) {
    Raise(PyExc_TypeError, "%S has type ndarray, but expected one of: float", value);
  }
  const double number = PyFloat_AsDouble(value);
  if (number == -1 && PyErr_Occurred() != nullptr) throw PythonError();
  return number;
}

std::string_view Utf8Of(PyObject* text) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text, &size);
  if (data == nullptr) throw PythonError();
  return {data, static_cast<size_t>(size)};
}

int ToEnum(const Field& field, PyObject* value) {
  const wire::EnumTable& table = field.entry->enumeration();
  if (PyUnicode_Check(value)) {
    const wire::EnumValue* named = table.Find(Utf8Of(value));
    if (named == nullptr) Raise(PyExc_ValueError, "unknown enum label %R", value);
    return named->number;
  }
  const auto number = static_cast<int>(ToSigned(field, value, INT32_MIN, INT32_MAX));
  if (table.Find(number) == nullptr) Raise(PyExc_ValueError, "invalid enumerator %d", number);
  return number;
}

std::string_view ToText(const Field& field, PyObject* value) {
  const bool is_text = field.entry->type == wire::Type::kString;
  if (is_text && PyUnicode_Check(value)) return Utf8Of(value);
  if (!PyBytes_Check(value)) {
    Raise(PyExc_TypeError, "Field %s: expected %s, %s found", field.descriptor->full_name().c_str(),
          is_text ? "str" : "bytes", Py_TYPE(value)->tp_name);
  }
  const std::string_view bytes(PyBytes_AS_STRING(value),
                               static_cast<size_t>(PyBytes_GET_SIZE(value)));
  if (is_text) const Ref valid(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), nullptr));
  return bytes;
}

uint64_t ToBits(const Field& field, PyObject* value) {
  switch (field.type) {
    case Types::CPPTYPE_INT32:
      return static_cast<uint64_t>(ToSigned(field, value, INT32_MIN, INT32_MAX));
    case Types::CPPTYPE_INT64:
      return static_cast<uint64_t>(ToSigned(field, value, INT64_MIN, INT64_MAX));
    case Types::CPPTYPE_UINT64:
      return ToUnsigned(field, value);
    case Types::CPPTYPE_FLOAT:
      return std::bit_cast<uint32_t>(static_cast<float>(ToReal(value)));
    case Types::CPPTYPE_DOUBLE:
      return std::bit_cast<uint64_t>(ToReal(value));
    case Types::CPPTYPE_ENUM:
      return static_cast<uint64_t>(ToEnum(field, value));
    default:
      Raise(PyExc_SystemError, "ONNX has no field of type %s", field.descriptor->type_name());
  }
}

PyObject* LoadPayload(const utils::ByteSpan& payload) {
  PyObject* held = HeldBy(payload.owner());
  const bool is_whole_object =
      held != nullptr && PyBytes_CheckExact(held) && PyBytes_GET_SIZE(held) == std::ssize(payload);
  return is_whole_object ? Py_NewRef(held) : NewBytes(payload.view());
}

// As in protobuf, a string that is not UTF-8 comes as bytes.
PyObject* LoadText(const std::string& text) {
  const auto size = std::ssize(text);
  uint8_t high_bits = 0;
  for (const char letter : text) high_bits |= static_cast<uint8_t>(letter);
  if (high_bits < 0x80) return Checked(PyUnicode_DecodeASCII(text.data(), size, nullptr));
  // The exception is an allocation, during which the collector's finalizers could edit the field.
  Ref bytes(NewBytes(text));
  PyObject* decoded = PyUnicode_DecodeUTF8(PyBytes_AS_STRING(bytes.get()), size, nullptr);
  if (decoded != nullptr) return decoded;
  PyErr_Clear();
  return bytes.release();
}

}  // namespace

Scalar ToScalar(const Field& field, PyObject* value) {
  if (field.type == Types::CPPTYPE_STRING) return {0, ToText(field, value), value};
  return {ToBits(field, value), {}, value};
}

void Store(const Field& field, const Scalar& value, void* place) {
  if (field.type != Types::CPPTYPE_STRING) {
    wire::StoreBits(place, field.entry->width, value.bits);
  } else if (field.entry->storage != wire::Storage::kBlob) {
    static_cast<std::string*>(place)->assign(value.text);
  } else if (value.text.size() >= kSharedBytes) {
    *static_cast<utils::ByteSpan*>(place) =
        utils::ByteSpan::Borrow(value.text.data(), value.text.size(), Hold(value.source));
  } else {
    *static_cast<utils::ByteSpan*>(place) = utils::ByteSpan(std::string(value.text));
  }
}

PyObject* Load(const Field& field, const void* place) {
  if (field.type == Types::CPPTYPE_STRING) {
    if (place != nullptr && field.entry->storage == wire::Storage::kBlob) {
      return LoadPayload(*static_cast<const utils::ByteSpan*>(place));
    }
    const auto& text =
        place != nullptr ? *static_cast<const std::string*>(place) : wire::EmptyString();
    return field.entry->type == wire::Type::kString ? LoadText(text) : NewBytes(text);
  }
  // ONNX declares no defaults, and its enums start at 0.
  const uint64_t bits = place != nullptr ? wire::LoadBits(place, field.entry->width) : 0;
  switch (field.type) {
    case Types::CPPTYPE_INT64:
      return Checked(PyLong_FromLongLong(static_cast<int64_t>(bits)));
    case Types::CPPTYPE_UINT64:
      return Checked(PyLong_FromUnsignedLongLong(bits));
    case Types::CPPTYPE_FLOAT:
      return Checked(PyFloat_FromDouble(std::bit_cast<float>(static_cast<uint32_t>(bits))));
    case Types::CPPTYPE_DOUBLE:
      return Checked(PyFloat_FromDouble(std::bit_cast<double>(bits)));
    default:
      return Checked(PyLong_FromLong(static_cast<int32_t>(bits)));
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
