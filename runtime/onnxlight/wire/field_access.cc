#include "onnxlight/wire/field_access.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

const std::string& EmptyString() {
  static const Immortal<std::string> kEmpty;
  return kEmpty.value;
}

std::string* Access<std::string>::Mutable(void* slot) {
  void*& pointer = *static_cast<void**>(slot);
  if (pointer == nullptr) pointer = new std::string;
  return StringAt(pointer);
}

void Access<std::string>::Set(void* slot, StringArg value) { value.AssignTo(*Mutable(slot)); }

std::string* Access<std::string>::Release(void* slot) {
  void*& pointer = *static_cast<void**>(slot);
  std::string* released = DetachString(pointer);
  pointer = nullptr;
  return released;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
