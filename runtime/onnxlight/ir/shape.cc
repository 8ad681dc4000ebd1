#include "onnxlight/ir/shape.h"

#include <map>
#include <mutex>

namespace ONNX_LIGHT_NAMESPACE::ir {
namespace {

// Forgets a name with its last holder, so that a process that sees many models does not grow.
class SymbolTable {
 public:
  std::shared_ptr<const std::string> Intern(std::string_view name) {
    const std::lock_guard lock(mutex_);
    std::weak_ptr<const std::string>& entry = symbols_[std::string(name)];
    if (auto known = entry.lock()) return known;
    std::shared_ptr<const std::string> made(new std::string(name),
                                            [this](const std::string* s) { Forget(s); });
    entry = made;
    return made;
  }

 private:
  void Forget(const std::string* symbol) {
    const std::unique_ptr<const std::string> name(symbol);
    const std::lock_guard lock(mutex_);
    const auto entry = symbols_.find(*name);
    if (entry != symbols_.end() && entry->second.expired()) symbols_.erase(entry);
  }

  std::recursive_mutex mutex_;  // A shared_ptr that cannot be made calls its deleter at once.
  std::map<std::string, std::weak_ptr<const std::string>> symbols_;
};

}  // namespace

Dim::Dim(std::string_view symbol) {
  static wire::Immortal<SymbolTable> table;
  if (!symbol.empty()) symbol_ = table.value.Intern(symbol);
}

TypeProto TensorType(int32_t data_type) {
  TypeProto type;
  type.mutable_tensor_type()->set_elem_type(data_type);
  return type;
}

TypeProto TensorType(int32_t data_type, const Shape& shape) {
  TypeProto type = TensorType(data_type);
  TensorShapeProto& axes = *type.mutable_tensor_type()->mutable_shape();
  for (const Dim& dim : shape) {
    TensorShapeProto::Dimension& axis = *axes.add_dim();
    if (dim.is_static()) axis.set_dim_value(dim.size());
    if (dim.symbol() != nullptr) axis.set_dim_param(*dim.symbol());
  }
  return type;
}

std::optional<Shape> ShapeOf(const TypeProto& type) {
  if (!type.tensor_type().has_shape()) return std::nullopt;
  Shape shape;
  shape.reserve(type.tensor_type().shape().dim_size());
  for (const TensorShapeProto::Dimension& axis : type.tensor_type().shape().dim()) {
    shape.push_back(axis.has_dim_value() ? Dim(axis.dim_value()) : Dim(axis.dim_param()));
  }
  return shape;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir
