#include "messages/classes.h"

#include <absl/container/flat_hash_map.h>

#include <array>
#include <map>
#include <string>

#include "messages/message_type.h"
#include "messages/repeated_type.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

using utils::Descriptor;
using utils::EnumDescriptor;
using utils::FileDescriptor;

struct Registry {
  std::map<const Descriptor*, Class> classes;
  absl::flat_hash_map<PyTypeObject*, const Class*> by_type;
};

Registry& TheRegistry() {
  static auto* const kRegistry = new Registry;
  return *kRegistry;
}

std::array<const FileDescriptor*, 3> Files() {
  return {ModelProto::descriptor()->file(), SequenceProto::descriptor()->file(),
          OperatorProto::descriptor()->file()};
}

void NameIndex(PyObject* names, const std::string& name, long index) {
  const Ref key(PyUnicode_InternFromString(name.c_str()));
  Checked(PyDict_SetDefault(names, key.get(), Ref(PyLong_FromLong(index)).get()));
}

void ListFields(Class& of) {
  const wire::MessageTable& table = of.descriptor->_table();
  of.names = Checked(PyDict_New());
  for (uint32_t index = 0; index < table.count; ++index) {
    Field& field = of.fields.emplace_back();
    field.owner = &of;
    field.entry = &table.fields[index];
    field.descriptor = of.descriptor->FindFieldByNumber(static_cast<int>(field.entry->number()));
    field.oneof = field.descriptor->real_containing_oneof();
    field.type = field.descriptor->cpp_type();
    if (const Descriptor* child = field.descriptor->message_type()) {
      field.message_class = &TheRegistry().classes[child];
    }
    NameIndex(of.names, field.name(), static_cast<long>(index));
    if (field.oneof != nullptr) NameIndex(of.names, field.oneof->name(), ~static_cast<long>(index));
  }
}

void DefineClass(const Descriptor& descriptor, PyObject* bases, PyObject* classes) {
  Class& made = TheRegistry().classes[&descriptor];
  made.descriptor = &descriptor;
  ListFields(made);
  made.type = NewMessageType(made, bases);
  TheRegistry().by_type[made.type] = &made;
  Check(PyDict_SetItemString(classes, descriptor.full_name().c_str(),
                             reinterpret_cast<PyObject*>(made.type)));
  for (int i = 0; i < descriptor.nested_type_count(); ++i) {
    DefineClass(*descriptor.nested_type(i), bases, classes);
  }
}

// Takes the Python classes that bring the further methods of messages and of both containers.
// Returns the classes by their full names, and the types of the containers.
PyObject* DefineClasses(PyObject* /*module*/, PyObject* arguments) {
  PyObject* message = nullptr;
  PyObject* scalars = nullptr;
  PyObject* messages = nullptr;
  if (PyArg_ParseTuple(arguments, "OOO", &message, &scalars, &messages) == 0) throw PythonError();
  if (!TheRegistry().classes.empty()) {
    Raise(PyExc_ImportError, "onnxlight can be loaded only once in a process");
  }
  const Ref containers(DefineContainerTypes(scalars, messages));
  const Ref bases(PyTuple_Pack(2, Ref(DefineMessageBase()).get(), message));
  const Ref classes(PyDict_New());
  for (const FileDescriptor* file : Files()) {
    for (int i = 0; i < file->message_type_count(); ++i) {
      DefineClass(*file->message_type(i), bases.get(), classes.get());
    }
  }
  return PyTuple_Pack(2, classes.get(), containers.get());
}

template <class Describe>
PyObject* ListOf(int count, Describe describe) {
  Ref list(PyList_New(count));
  for (int i = 0; i < count; ++i) PyList_SET_ITEM(list.get(), i, Checked(describe(i)));
  return list.release();
}

PyObject* DescribeEnum(const EnumDescriptor& type) {
  const auto value = [&](int i) {
    return Py_BuildValue("si", type.value(i)->name().c_str(), type.value(i)->number());
  };
  return Py_BuildValue("sN", type.name().c_str(), ListOf(type.value_count(), value));
}

PyObject* DescribeField(const utils::FieldDescriptor& field) {
  const char* type_name = nullptr;
  if (field.message_type() != nullptr) type_name = field.message_type()->full_name().c_str();
  if (field.enum_type() != nullptr) type_name = field.enum_type()->full_name().c_str();
  const utils::OneofDescriptor* oneof = field.containing_oneof();
  return Py_BuildValue("siiiissNz", field.name().c_str(), field.number(), int{field.type()},
                       int{field.cpp_type()}, int{field.label()}, field.json_name().c_str(),
                       type_name, PyBool_FromLong(field.is_packed() ? 1 : 0),
                       oneof != nullptr ? oneof->name().c_str() : nullptr);
}

PyObject* DescribeMessage(const Descriptor& type) {
  return Py_BuildValue(
      "sNNN", type.name().c_str(),
      ListOf(type.field_count(), [&](int i) { return DescribeField(*type.field(i)); }),
      ListOf(type.nested_type_count(),
             [&](int i) { return DescribeMessage(*type.nested_type(i)); }),
      ListOf(type.enum_type_count(), [&](int i) { return DescribeEnum(*type.enum_type(i)); }));
}

PyObject* DescribeFile(const FileDescriptor& file) {
  const auto message = [&](int i) { return DescribeMessage(*file.message_type(i)); };
  const auto enumeration = [&](int i) { return DescribeEnum(*file.enum_type(i)); };
  return Py_BuildValue("ssNN", file.name().c_str(), file.package().c_str(),
                       ListOf(file.message_type_count(), message),
                       ListOf(file.enum_type_count(), enumeration));
}

// As nested tuples, whose layout _native.pyi states.
PyObject* DescribeSchemas(PyObject* /*module*/, PyObject* /*unused*/) {
  const auto files = Files();
  return ListOf(static_cast<int>(files.size()), [&](int i) { return DescribeFile(*files.at(i)); });
}

}  // namespace

const Class* FindClass(PyTypeObject* type) {
  const auto found = TheRegistry().by_type.find(type);
  return found != TheRegistry().by_type.end() ? found->second : nullptr;
}

const Class& ClassOf(const Message& message) {
  return TheRegistry().classes.at(message.GetDescriptor());
}

void AddMessages(PyObject* module) {
  static PyMethodDef functions[] = {
      AsMethod<DefineClasses>("define_classes", METH_VARARGS, nullptr),
      AsMethod<DescribeSchemas>("describe_schemas", METH_NOARGS, nullptr),
      {}};
  Check(PyModule_AddFunctions(module, functions));
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
