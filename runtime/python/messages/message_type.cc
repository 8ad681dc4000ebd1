#include "messages/message_type.h"

#include <optional>
#include <span>
#include <string>

#include "messages/repeated_type.h"
#include "messages/scalars.h"
#include "onnxlight/text/text_format.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

// Protobuf's limit for what it parses.
constexpr int kParsedDepth = 100;
// Parsing this much takes longer than handing the lock over.
constexpr size_t kLongInput = size_t{256} << 10;
// A message this large is mostly payloads, so the copy that frees the lock costs little.
constexpr size_t kLongOutput = size_t{64} << 20;

MessageObject& Self(PyObject* object) { return *static_cast<MessageObject*>(object); }

bool IsSet(const MessageObject& object, const Field& field) {
  return wire::CountValues(*object.message, *field.entry) != 0;
}

// A field, or the first member of a oneof.
struct Named {
  const Field& field;
  bool is_oneof;
};

Named Find(const Class& of, PyObject* name) {
  if (PyBytes_Check(name)) {
    return Find(of, Ref(PyUnicode_FromEncodedObject(name, "utf-8", nullptr)).get());
  }
  if (!PyUnicode_Check(name)) {
    Raise(PyExc_ValueError, "Expected a field name, but got non-string argument %R.", name);
  }
  PyObject* found = PyDict_GetItem(of.names, name);
  if (found == nullptr) {
    Raise(PyExc_ValueError, "Protocol message %s has no %R field.", of.name(), name);
  }
  const long index = PyLong_AsLong(found);
  return {of.fields[static_cast<size_t>(index < 0 ? ~index : index)], index < 0};
}

// Null if none is set.
const Field* SetMember(const MessageObject& object, const Field& any_member) {
  for (const Field& field : object.of->fields) {
    if (field.oneof == any_member.oneof && IsSet(object, field)) return &field;
  }
  return nullptr;
}

const Field& FieldOf(PyObject* self, void* closure) {
  const Field& field = *static_cast<const Field*>(closure);
  if (field.owner != Self(self).of) Raise(PyExc_TypeError, "the message's __class__ was changed");
  return field;
}

PyObject* GetScalar(PyObject* self, void* closure) {
  const Field& field = FieldOf(self, closure);
  const bool is_set = IsSet(Self(self), field);
  return Load(field, is_set ? wire::ValueAt(*Self(self).message, *field.entry) : nullptr);
}

PyObject* GetChild(PyObject* self, void* closure) {
  return ChildOf(Self(self), FieldOf(self, closure));
}

void Assign(MessageObject& object, const Field& field, PyObject* value) {
  // A thread may set payloads in a loop while the main one, which would release the old, waits.
  if (field.entry->storage == wire::Storage::kBlob) ReleaseDropped();
  const Scalar scalar = ToScalar(field, value);
  Store(field, scalar, wire::MutableValue(WritableFor(object, field), *field.entry));
}

int SetProperty(PyObject* self, PyObject* value, void* closure) {
  const Field& field = FieldOf(self, closure);
  if (value == nullptr) Raise(PyExc_AttributeError, "Cannot delete field attribute");
  // As in protobuf, even if the value is refused.
  if (!field.entry->is_repeated()) Writable(Self(self));
  if (field.entry->is_repeated() || field.message_class != nullptr) {
    Raise(PyExc_AttributeError,
          "Assignment not allowed to %s field \"%s\" in protocol message object.",
          field.entry->is_repeated() ? "repeated" : "message", field.name());
  }
  Assign(Self(self), field, value);
  return 0;
}

PyObject* New(PyTypeObject* type, PyObject* /*arguments*/, PyObject* /*keywords*/) {
  const Class* of = FindClass(type);
  if (of == nullptr) Raise(PyExc_TypeError, "cannot create '%s' instances", type->tp_name);
  return NewRoot(*of, std::unique_ptr<Message>(of->descriptor->_prototype().New()));
}

int Initialize(PyObject* self, PyObject* arguments, PyObject* keywords) {
  if (PyTuple_GET_SIZE(arguments) != 0) Raise(PyExc_TypeError, "No positional arguments allowed");
  if (keywords != nullptr) Fill(Self(self), keywords);
  return 0;
}

int Contains(PyObject* self, PyObject* name) {
  const Named named = Find(*Self(self).of, name);
  if (named.is_oneof) return SetMember(Self(self), named.field) != nullptr ? 1 : 0;
  if (named.field.entry->is_repeated()) {
    Raise(PyExc_ValueError, "Field %s does not have presence.",
          named.field.descriptor->full_name().c_str());
  }
  return IsSet(Self(self), named.field) ? 1 : 0;
}

PyObject* HasField(PyObject* self, PyObject* name) { return PyBool_FromLong(Contains(self, name)); }

PyObject* WhichOneof(PyObject* self, PyObject* name) {
  const Named named = Find(*Self(self).of, name);
  if (!named.is_oneof)
    Raise(PyExc_ValueError, "Expected a oneof name, but got field name %S.", name);
  const Field* member = SetMember(Self(self), named.field);
  return member != nullptr ? PyUnicode_FromString(member->name()) : Py_NewRef(Py_None);
}

PyObject* ClearNamed(PyObject* self, PyObject* name) {
  Writable(Self(self));
  const Named named = Find(*Self(self).of, name);
  const Field* field = named.is_oneof ? SetMember(Self(self), named.field) : &named.field;
  if (field != nullptr) ClearField(Self(self), *field);
  Py_RETURN_NONE;
}

PyObject* SetFields(PyObject* self, PyObject* /*unused*/) {
  Ref numbers(PyList_New(0));
  for (const Field& field : Self(self).of->fields) {
    if (!IsSet(Self(self), field)) continue;
    Check(PyList_Append(numbers.get(), Ref(PyLong_FromLong(field.descriptor->number())).get()));
  }
  return numbers.release();
}

PyObject* Clear(PyObject* self, PyObject* /*unused*/) {
  ClearAll(Self(self));
  Py_RETURN_NONE;
}

PyObject* SetInParent(PyObject* self, PyObject* /*unused*/) {
  Writable(Self(self));
  Py_RETURN_NONE;
}

PyObject* DiscardUnknownFields(PyObject* self, PyObject* /*unused*/) {
  Writable(Self(self)).DiscardUnknownFields();
  Py_RETURN_NONE;
}

PyObject* CopyFrom(PyObject* self, PyObject* other) {
  const MessageObject& source = AsMessage(other, *Self(self).of);
  if (self == other) Py_RETURN_NONE;
  Writable(Self(self));
  Replace(Self(self), *CopyFor(Self(self).depth, *source.message));
  Py_RETURN_NONE;
}

PyObject* MergeFrom(PyObject* self, PyObject* other) {
  const MessageObject& source = AsMessage(other, *Self(self).of);
  Merge(Self(self), *CopyFor(Self(self).depth, *source.message));
  Py_RETURN_NONE;
}

struct Parsed {
  std::unique_ptr<Message> message;
  size_t size;
};

Parsed Parse(const Class& of, PyObject* serialized) {
  const Buffer buffer(serialized);
  std::unique_ptr<Message> message(of.descriptor->_prototype().New());
  ParseOptions options;
  options.max_recursion_depth = kParsedDepth;
  // Another thread could change any other buffer meanwhile.
  if (PyBytes_Check(serialized) && buffer.bytes().size() >= kLongInput) {
    const Unlocked unlocked;
    message->ParseFromString(buffer.bytes(), options);
  } else {
    message->ParseFromString(buffer.bytes(), options);
  }
  return {std::move(message), buffer.bytes().size()};
}

PyObject* ParseFromString(PyObject* self, PyObject* serialized) {
  const Parsed parsed = Parse(*Self(self).of, serialized);
  ClearAll(Self(self));
  Replace(Self(self), *parsed.message);
  return PyLong_FromSize_t(parsed.size);
}

PyObject* MergeFromString(PyObject* self, PyObject* serialized) {
  const Parsed parsed = Parse(*Self(self).of, serialized);
  Merge(Self(self), *parsed.message);
  return PyLong_FromSize_t(parsed.size);
}

PyObject* ByteSize(PyObject* self, PyObject* /*unused*/) {
  return PyLong_FromSize_t(Self(self).message->ByteSizeLong());
}

PyObject* Serialize(PyObject* self, PyObject* arguments, PyObject* keywords) {
  static const char* names[] = {"deterministic", nullptr};  // The bytes always are.
  PyObject* deterministic = nullptr;
  if (PyArg_ParseTupleAndKeywords(arguments, keywords, "|$O", const_cast<char**>(names),
                                  &deterministic) == 0) {
    throw PythonError();
  }
  const Message& message = *Self(self).message;
  const size_t size = message.ByteSizeLong();
  Ref bytes(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
  auto* out = reinterpret_cast<uint8_t*>(PyBytes_AS_STRING(bytes.get()));
  if (size < kLongOutput) {
    message.SerializeWithCachedSizesToArray(out);
  } else {
    const std::unique_ptr<Message> copy = CopyFor(0, message);
    const Unlocked unlocked;
    copy->SerializeWithCachedSizesToArray(out);
  }
  return bytes.release();
}

PyObject* Text(PyObject* self) {
  return NewText(
      text::ToString(*Self(self).message, {.keep_utf8 = true, .hide_unknown_fields = true}));
}

PyObject* Compare(PyObject* self, PyObject* other, int operation) {
  const bool is_equality = operation == Py_EQ || operation == Py_NE;
  if (!is_equality || Py_TYPE(self) != Py_TYPE(other)) Py_RETURN_NOTIMPLEMENTED;
  const bool equal = self == other || *Self(self).message == *Self(other).message;
  return PyBool_FromLong(equal == (operation == Py_EQ) ? 1 : 0);
}

void FillChild(MessageObject& child, PyObject* value) {
  if (PyDict_Check(value)) {
    Writable(child);
    Fill(child, value);
  } else {
    Merge(child, *CopyFor(child.depth, *AsMessage(value, *child.of).message));
  }
}

void FillField(MessageObject& object, const Field& field, PyObject* value) {
  if (!field.entry->is_repeated() && field.message_class == nullptr) {
    return Assign(object, field, value);
  }
  const Ref child(ChildOf(object, field));
  if (field.entry->is_repeated()) {
    Extend(*static_cast<RepeatedObject*>(child.get()), value, /*takes_dicts=*/true);
  } else {
    FillChild(Self(child.get()), value);
  }
}

}  // namespace

PyObject* DefineMessageBase() {
  constexpr int kKeywords = METH_VARARGS | METH_KEYWORDS;
  static PyMethodDef methods[] = {
      AsMethod<HasField>("HasField", METH_O, "Whether a singular field or a oneof is set."),
      AsMethod<WhichOneof>("WhichOneof", METH_O, "The name of the member that is set, or None."),
      AsMethod<ClearNamed>("ClearField", METH_O, "Clears a field or a oneof."),
      AsMethod<Clear>("Clear", METH_NOARGS, "Clears all fields."),
      AsMethod<SetInParent>("SetInParent", METH_NOARGS, "Makes this message present."),
      AsMethod<DiscardUnknownFields>("DiscardUnknownFields", METH_NOARGS, "At any depth."),
      AsMethod<CopyFrom>("CopyFrom", METH_O, "Takes a copy's content. Payloads are shared."),
      AsMethod<MergeFrom>("MergeFrom", METH_O, "Merges a copy in. Payloads are shared."),
      AsMethod<ParseFromString>("ParseFromString", METH_O, "Raises DecodeError, changing nothing."),
      AsMethod<MergeFromString>("MergeFromString", METH_O, "Raises DecodeError, changing nothing."),
      AsMethod<ByteSize>("ByteSize", METH_NOARGS, "The length of SerializeToString()."),
      AsMethod<Serialize>("SerializeToString", kKeywords, "The message in wire format."),
      AsMethod<Serialize>("SerializePartialToString", kKeywords, "The message in wire format."),
      AsMethod<SetFields>("_set_fields", METH_NOARGS, "The numbers of the fields that are set."),
      {}};
  PyType_Slot slots[] = {{Py_tp_new, AsSlot<New>()},
                         {Py_tp_init, AsSlot<Initialize>()},
                         {Py_tp_dealloc, reinterpret_cast<void*>(&FreeMessageObject)},
                         {Py_tp_repr, AsSlot<Text>()},
                         {Py_tp_str, AsSlot<Text>()},
                         {Py_tp_richcompare, AsSlot<Compare>()},
                         {Py_sq_contains, AsSlot<Contains>()},
                         {Py_tp_methods, methods},
                         {}};
  PyType_Spec spec = {"onnxlight._native.MessageBase", sizeof(MessageObject), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE, slots};
  return PyType_FromSpec(&spec);
}

PyTypeObject* NewMessageType(Class& of, PyObject* bases) {
  for (Field& field : of.fields) {
    const bool is_scalar = !field.entry->is_repeated() && field.message_class == nullptr;
    of.properties.push_back({field.name(),
                             is_scalar ? &Guarded<GetScalar>::Call : &Guarded<GetChild>::Call,
                             &Guarded<SetProperty>::Call, nullptr, &field});
  }
  of.properties.emplace_back();
  PyType_Slot slots[] = {{Py_tp_getset, of.properties.data()},
                         {Py_tp_dealloc, reinterpret_cast<void*>(&FreeMessageObject)},
                         {}};
  const std::string name = "onnxlight." + of.descriptor->name();
  PyType_Spec spec = {name.c_str(), sizeof(MessageObject), 0, Py_TPFLAGS_DEFAULT, slots};
  return reinterpret_cast<PyTypeObject*>(Checked(PyType_FromSpecWithBases(&spec, bases)));
}

MessageObject& AsMessage(PyObject* object, const Class& of) {
  if (Py_TYPE(object) != of.type || Self(object).of != &of) {
    Raise(PyExc_TypeError, "expected %R, got %R", of.type, Py_TYPE(object));
  }
  return Self(object);
}

MessageObject& AsMessage(PyObject* object) {
  if (FindClass(Py_TYPE(object)) == nullptr) {
    Raise(PyExc_TypeError, "expected a message of onnxlight, got %R", Py_TYPE(object));
  }
  return Self(object);
}

void Fill(MessageObject& object, PyObject* values) {
  PyObject* key = nullptr;
  PyObject* item = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(values, &position, &key, &item) != 0;) {
    // A conversion may take them out of the dict.
    const Ref name(Py_NewRef(key));
    const Ref value(Py_NewRef(item));
    const Named named = Find(*object.of, key);
    if (named.is_oneof)
      Raise(PyExc_ValueError, "Expected a field name, but got oneof name %S.", key);
    if (item != Py_None) FillField(object, named.field, item);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
