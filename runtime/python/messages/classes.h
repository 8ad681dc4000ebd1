// A Python class for each message of the schemas, made from its table.
#pragma once

#include <vector>

#include "messages/interpreter.h"
#include "onnxlight/reflection/descriptor.h"

namespace ONNX_LIGHT_NAMESPACE::python {

struct Class;

struct Field {
  const char* name() const { return entry->name; }
  bool is_in_oneof_with(const Field& other) const {
    return oneof != nullptr && oneof == other.oneof && this != &other;
  }

  const Class* owner = nullptr;
  const wire::FieldEntry* entry = nullptr;
  const utils::FieldDescriptor* descriptor = nullptr;
  const utils::OneofDescriptor* oneof = nullptr;
  utils::FieldDescriptor::CppType type = utils::FieldDescriptor::CPPTYPE_MESSAGE;
  const Class* message_class = nullptr;  // Null for scalars and strings.
};

// These live as long as the process.
struct Class {
  const char* name() const { return descriptor->name().c_str(); }

  const utils::Descriptor* descriptor = nullptr;
  PyTypeObject* type = nullptr;
  std::vector<Field> fields;  // By number.
  // From the name of a field to its index, and from that of a oneof to ~index of its first member.
  PyObject* names = nullptr;
  std::vector<PyGetSetDef> properties;
};

// Null for another type.
const Class* FindClass(PyTypeObject* type);
const Class& ClassOf(const Message& message);

// Adds define_classes and describe_schemas to the module.
void AddMessages(PyObject* module);

}  // namespace ONNX_LIGHT_NAMESPACE::python
