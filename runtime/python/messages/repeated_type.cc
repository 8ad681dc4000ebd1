#include "messages/repeated_type.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

#include "messages/message_type.h"
#include "messages/scalars.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

PyTypeObject* scalars_type = nullptr;
PyTypeObject* messages_type = nullptr;
PyTypeObject* iterator_type = nullptr;

RepeatedObject& List(PyObject* object) { return *static_cast<RepeatedObject*>(object); }
bool HoldsMessages(const RepeatedObject& list) { return list.field->message_class != nullptr; }

std::span<PyObject* const> ItemsOf(const Ref& tuple) {
  return {PySequence_Fast_ITEMS(tuple.get()), static_cast<size_t>(PyTuple_GET_SIZE(tuple.get()))};
}

void* PlaceOf(RepeatedObject& list, Py_ssize_t index) {
  return const_cast<void*>(
      wire::ValueAt(*list.owner().message, *list.field->entry, static_cast<int>(index)));
}

Py_ssize_t Length(PyObject* self) { return List(self).size(); }

PyObject* Item(PyObject* self, Py_ssize_t index) {
  RepeatedObject& list = List(self);
  if (index < 0 || index >= list.size()) Raise(PyExc_IndexError, "list index out of range");
  if (HoldsMessages(list)) return ElementOf(list, static_cast<int>(index));
  return Load(*list.field, PlaceOf(list, index));
}

// An index or a slice. Reading it may run Python code, so it meets the size only afterwards.
struct Range {
  explicit Range(PyObject* key) : is_slice(PySlice_Check(key)) {
    if (is_slice) {
      Check(PySlice_Unpack(key, &start, &stop, &step));
      return;
    }
    if (PyIndex_Check(key) == 0) Raise(PyExc_TypeError, "list indices must be integers or slices");
    start = PyNumber_AsSsize_t(key, PyExc_IndexError);
    if (start == -1 && PyErr_Occurred() != nullptr) throw PythonError();
  }

  void FitTo(int size) {
    if (is_slice) {
      count = PySlice_AdjustIndices(size, &start, &stop, step);
      return;
    }
    if (start < 0) start += size;
    if (start < 0 || start >= size) Raise(PyExc_IndexError, "list index out of range");
  }
  int At(Py_ssize_t position) const { return static_cast<int>(start + position * step); }

  bool is_slice;
  Py_ssize_t start = 0;
  Py_ssize_t stop = 0;
  Py_ssize_t step = 1;
  Py_ssize_t count = 1;
};

PyObject* Subscript(PyObject* self, PyObject* key) {
  Range range(key);
  range.FitTo(List(self).size());
  if (!range.is_slice) return Item(self, range.start);
  Ref items(PyList_New(0));
  for (Py_ssize_t i = 0; i < range.count; ++i) {
    Check(PyList_Append(items.get(), Ref(Item(self, range.At(i))).get()));
  }
  return items.release();
}

using Scalars = absl::InlinedVector<Scalar, 8>;

Scalars ToScalars(const Field& field, std::span<PyObject* const> items) {
  Scalars scalars;
  scalars.reserve(items.size());
  for (PyObject* item : items) scalars.push_back(ToScalar(field, item));
  return scalars;
}

void AppendScalars(RepeatedObject& list, std::span<const Scalar> scalars) {
  Message& message = Writable(list);
  for (const Scalar& scalar : scalars) {
    Store(*list.field, scalar, wire::MutableValue(message, *list.field->entry));
  }
}

void Delete(RepeatedObject& list, const Range& range) {
  if (range.step == 1) return Erase(list, range.At(0), static_cast<int>(range.count));
  for (Py_ssize_t done = 0; done < range.count; ++done) {
    Erase(list, range.At(range.step > 0 ? range.count - 1 - done : done), 1);
  }
}

int AssignSubscript(PyObject* self, PyObject* key, PyObject* value) {
  RepeatedObject& list = List(self);
  Writable(list);
  Range range(key);
  Range before_conversion = range;
  before_conversion.FitTo(list.size());
  if (value == nullptr) {
    Delete(list, before_conversion);
    return 0;
  }
  if (HoldsMessages(list)) {
    Raise(PyExc_TypeError, "a repeated message field does not support assignment; use CopyFrom");
  }
  const Ref items(range.is_slice ? PySequence_Tuple(value) : PyTuple_Pack(1, value));
  const Scalars scalars = ToScalars(*list.field, ItemsOf(items));
  range.FitTo(list.size());
  if (std::ssize(scalars) == range.count) {
    for (Py_ssize_t i = 0; i < range.count; ++i) {
      Store(*list.field, scalars[static_cast<size_t>(i)], PlaceOf(list, range.At(i)));
    }
  } else if (range.step == 1) {
    AppendScalars(list, scalars);
    Delete(list, range);
    MoveLast(list, static_cast<int>(scalars.size()), range.At(0));
  } else {
    Raise(PyExc_ValueError, "attempt to assign sequence of size %zu to extended slice of size %zd",
          scalars.size(), range.count);
  }
  return 0;
}

// A new element, from a message or from the arguments of a constructor.
std::unique_ptr<Message> ToElement(const RepeatedObject& list, PyObject* value, bool takes_dict) {
  const Class& of = *list.field->message_class;
  if (!takes_dict || PyDict_Check(value) == 0) {
    return CopyFor(list.owner().depth + 1, *AsMessage(value, of).message);
  }
  const Ref held(NewRoot(of, std::unique_ptr<Message>(of.descriptor->_prototype().New())));
  auto& made = *static_cast<MessageObject*>(held.get());
  made.depth = list.owner().depth + 1;  // Which also ends a dict that holds itself.
  Fill(made, value);
  return CopyFor(made.depth, *made.message);
}

PyObject* AppendOne(PyObject* self, PyObject* value) {
  RepeatedObject& list = List(self);
  Writable(list);
  if (HoldsMessages(list)) {
    Append(list, ToElement(list, value, /*takes_dict=*/false));
    return ElementOf(list, list.size() - 1);
  }
  const Scalar scalar = ToScalar(*list.field, value);
  AppendScalars(list, {&scalar, 1});
  Py_RETURN_NONE;
}

PyObject* Add(PyObject* self, PyObject* arguments, PyObject* keywords) {
  RepeatedObject& list = List(self);
  if (!HoldsMessages(list)) Raise(PyExc_TypeError, "the field's __class__ was changed");
  Writable(list);
  if (PyTuple_GET_SIZE(arguments) != 0) Raise(PyExc_TypeError, "No positional arguments allowed");
  const Message& prototype = list.field->message_class->descriptor->_prototype();
  Append(list, keywords != nullptr ? ToElement(list, keywords, /*takes_dict=*/true)
                                   : std::unique_ptr<Message>(prototype.New()));
  return ElementOf(list, list.size() - 1);
}

PyObject* Insert(PyObject* self, PyObject* arguments) {
  Py_ssize_t index = 0;
  PyObject* value = nullptr;
  if (PyArg_ParseTuple(arguments, "nO:insert", &index, &value) == 0) throw PythonError();
  const Ref appended(AppendOne(self, value));
  const Py_ssize_t last = List(self).size() - 1;
  MoveLast(List(self), 1,
           static_cast<int>(std::clamp<Py_ssize_t>(index < 0 ? index + last : index, 0, last)));
  Py_RETURN_NONE;
}

// As the struct module spells them.
std::string_view FormatsOf(const Field& field) {
  switch (field.type) {
    case utils::FieldDescriptor::CPPTYPE_FLOAT:
    case utils::FieldDescriptor::CPPTYPE_DOUBLE:
      return "fd";
    case utils::FieldDescriptor::CPPTYPE_INT32:
    case utils::FieldDescriptor::CPPTYPE_INT64:
      return "ilq";
    case utils::FieldDescriptor::CPPTYPE_UINT64:
      return "LQ";
    default:
      return "";
  }
}

// Copies an array of the field's own type at once. False for anything else.
bool ExtendByArray(RepeatedObject& list, PyObject* values) {
  const std::string_view formats = FormatsOf(*list.field);
  if (formats.empty() || PyObject_CheckBuffer(values) == 0) return false;
  Py_buffer view;
  if (PyObject_GetBuffer(values, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0) {
    PyErr_Clear();
    return false;
  }
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
  const bool fits = view.ndim == 1 && view.len > 0 && view.itemsize == list.field->entry->width &&
                    std::strlen(view.format) == 1 && formats.find(view.format) != formats.npos;
  if (!fits) return false;
  const auto bytes = static_cast<size_t>(view.len);
  std::memcpy(Grow(list, bytes / list.field->entry->width), view.buf, bytes);
  return true;
}

PyObject* ExtendBy(PyObject* self, PyObject* values) {
  Extend(List(self), values);
  Py_RETURN_NONE;
}

// Takes the objects of all elements, in their new order.
PyObject* ReorderAs(PyObject* self, PyObject* order) {
  const Ref items(PySequence_Tuple(order));
  std::vector<PyObject*> sorted(ItemsOf(items).begin(), ItemsOf(items).end());
  std::ranges::sort(sorted);
  const auto is_element = [&](PyObject* item) { return AsMessage(item).parent == self; };
  if (std::ssize(sorted) != List(self).size() || !std::ranges::all_of(sorted, is_element) ||
      std::ranges::adjacent_find(sorted) != sorted.end()) {
    Raise(PyExc_ValueError, "the field was modified during the sort");
  }
  Reorder(List(self), ItemsOf(items).data());
  Py_RETURN_NONE;
}

// A copy of the numbers as they lie, and numpy's name of their type. None for strings.
PyObject* Packed(PyObject* self, PyObject* /*unused*/) {
  RepeatedObject& list = List(self);
  if (FormatsOf(*list.field).empty()) Py_RETURN_NONE;
  const char* first = list.size() != 0 ? static_cast<const char*>(PlaceOf(list, 0)) : "";
  const Ref bytes(PyByteArray_FromStringAndSize(first, Length(self) * list.field->entry->width));
  const bool is_float = list.field->type == utils::FieldDescriptor::CPPTYPE_FLOAT;
  return Py_BuildValue("Os", bytes.get(),
                       is_float ? "float32" : list.field->descriptor->cpp_type_name());
}

// The same field of a new message.
PyObject* EmptyLike(PyObject* self, PyObject* /*unused*/) {
  const Ref owner(NewRoot(*List(self).owner().of, nullptr));
  return ChildOf(*static_cast<MessageObject*>(owner.get()), *List(self).field);
}

PyObject* CompareLists(PyObject* self, PyObject* other, int operation) {
  if (operation != Py_EQ && operation != Py_NE) Py_RETURN_NOTIMPLEMENTED;
  const Ref mine(PySequence_List(self));
  const Ref theirs(Py_TYPE(other) == Py_TYPE(self) ? PySequence_List(other) : Py_NewRef(other));
  return PyObject_RichCompare(mine.get(), theirs.get(), operation);
}

PyObject* Repr(PyObject* self) { return PyObject_Repr(Ref(PySequence_List(self)).get()); }

struct Iterator : PyObject {
  PyObject* list;
  Py_ssize_t next;
};

PyObject* Iterate(PyObject* self) {
  auto* iterator = static_cast<Iterator*>(Checked(PyType_GenericAlloc(iterator_type, 0)));
  iterator->list = Py_NewRef(self);
  return iterator;
}

PyObject* Next(PyObject* self) {
  auto& iterator = *static_cast<Iterator*>(self);
  return iterator.next < Length(iterator.list) ? Item(iterator.list, iterator.next++) : nullptr;
}

void FreeIterator(PyObject* self) {
  Py_DECREF(static_cast<Iterator*>(self)->list);
  PyObject_Free(self);
  Py_DECREF(iterator_type);
}

PyTypeObject* NewType(const char* name, size_t size, PyType_Slot* slots, PyObject* bases,
                      unsigned flags) {
  PyType_Spec spec = {
      name, static_cast<int>(size), 0,
      static_cast<unsigned>(Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | flags), slots};
  return reinterpret_cast<PyTypeObject*>(Checked(PyType_FromSpecWithBases(&spec, bases)));
}

PyTypeObject* NewContainerBase() {
  static PyMethodDef methods[] = {
      AsMethod<AppendOne>("append", METH_O, "Appends a value, or a copy of a message."),
      AsMethod<ExtendBy>("extend", METH_O, "Appends values, or copies of messages."),
      AsMethod<ExtendBy>("MergeFrom", METH_O, "The same as extend."),
      AsMethod<Insert>("insert", METH_VARARGS, "Inserts a value, or a copy of a message."),
      AsMethod<EmptyLike>("_empty_like", METH_NOARGS, nullptr),
      {}};
  PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(&FreeRepeatedObject)},
                         {Py_tp_repr, AsSlot<Repr>()},
                         {Py_tp_richcompare, AsSlot<CompareLists>()},
                         {Py_tp_iter, AsSlot<Iterate>()},
                         {Py_sq_length, reinterpret_cast<void*>(&Length)},
                         {Py_sq_item, AsSlot<Item>()},
                         {Py_mp_subscript, AsSlot<Subscript>()},
                         {Py_mp_ass_subscript, AsSlot<AssignSubscript>()},
                         {Py_tp_methods, methods},
                         {}};
  return NewType("onnxlight._native.RepeatedBase", sizeof(RepeatedObject), slots, nullptr,
                 Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE);
}

PyTypeObject* NewContainerType(const char* name, PyMethodDef* methods, PyTypeObject* base,
                               PyObject* python_methods) {
  PyType_Slot slots[] = {
      {Py_tp_dealloc, reinterpret_cast<void*>(&FreeRepeatedObject)}, {Py_tp_methods, methods}, {}};
  const Ref bases(PyTuple_Pack(2, base, python_methods));
  return NewType(name, sizeof(RepeatedObject), slots, bases.get(), Py_TPFLAGS_SEQUENCE);
}

}  // namespace

PyObject* DefineContainerTypes(PyObject* scalar_methods, PyObject* message_methods) {
  PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(&FreeIterator)},
                         {Py_tp_iter, reinterpret_cast<void*>(&PyObject_SelfIter)},
                         {Py_tp_iternext, AsSlot<Next>()},
                         {}};
  iterator_type = NewType("onnxlight._native.RepeatedIterator", sizeof(Iterator), slots, nullptr,
                          Py_TPFLAGS_IMMUTABLETYPE);
  static PyMethodDef of_scalars[] = {AsMethod<Packed>("_packed", METH_NOARGS, nullptr), {}};
  static PyMethodDef of_messages[] = {
      AsMethod<Add>("add", METH_VARARGS | METH_KEYWORDS, "Appends a new message, and returns it."),
      AsMethod<ReorderAs>("_reorder", METH_O, nullptr),
      {}};
  PyTypeObject* base = NewContainerBase();
  scalars_type =
      NewContainerType("onnxlight.RepeatedScalarContainer", of_scalars, base, scalar_methods);
  messages_type =
      NewContainerType("onnxlight.RepeatedCompositeContainer", of_messages, base, message_methods);
  return PyTuple_Pack(2, scalars_type, messages_type);
}

PyTypeObject* ContainerTypeOf(const Field& field) {
  return field.message_class != nullptr ? messages_type : scalars_type;
}

void Extend(RepeatedObject& list, PyObject* values, bool takes_dicts) {
  Writable(list);
  if (ExtendByArray(list, values)) return;
  const Ref items(PySequence_Tuple(values));
  if (!HoldsMessages(list)) return AppendScalars(list, ToScalars(*list.field, ItemsOf(items)));
  absl::InlinedVector<std::unique_ptr<Message>, 8> elements;
  for (PyObject* item : ItemsOf(items)) elements.push_back(ToElement(list, item, takes_dicts));
  for (std::unique_ptr<Message>& element : elements) Append(list, std::move(element));
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
