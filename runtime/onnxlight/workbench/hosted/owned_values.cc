#include "onnxlight/workbench/hosted/owned_values.h"

#include <algorithm>
#include <cstring>

namespace ONNX_LIGHT_NAMESPACE::workbench {

using namespace core::runtime;

void CopyElements(const Tensor& from, Tensor& to) {
  if (from.empty()) return;
  if (from.type() == kString) {
    std::ranges::copy(from.Values<std::string>(), to.MutableData<std::string>());
  } else {
    std::memmove(to.mutable_bytes(), from.bytes(), from.byte_size());
  }
}

Tensor CopyOf(const Tensor& tensor) {
  Tensor copy(tensor.type(), tensor.shape());
  CopyElements(tensor, copy);
  return copy;
}

void MakeOwned(Value& value) {
  if (value.deferred() != nullptr) return;  // A backend's own form, which nobody can write to.
  if (value.is_tensor() && !value.tensor().is_unshared()) {
    value = CopyOf(value.tensor());
  } else if (value.is_sequence()) {
    for (Value& item : value.mutable_sequence().items) MakeOwned(item);
  } else if (value.is_map() && !value.map().values.is_unshared()) {
    value = Map{CopyOf(value.map().keys), CopyOf(value.map().values)};
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
