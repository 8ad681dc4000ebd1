#include "onnxlight/ir/value.h"

#include "onnxlight/ir/graph.h"
#include "onnxlight/model/tensor_view.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

Value::~Value() = default;

void Value::set_name(std::string_view name) { graph_->Rename(*this, std::string(name)); }

Node* Value::producer(std::string_view op_type, std::string_view domain) const {
  return producer_ != nullptr && producer_->Is(op_type, domain) ? producer_ : nullptr;
}

Node* Value::sole_user() const {
  if (uses_.size() != 1 || is_exposed() || &uses_[0].node->graph() != graph_) return nullptr;
  return uses_[0].node;
}

Node* Value::sole_user(std::string_view op_type, std::string_view domain) const {
  Node* user = sole_user();
  return user != nullptr && user->Is(op_type, domain) ? user : nullptr;
}

const TensorProto* Value::FixedTensor() const {
  if (producer_ == nullptr) return is_input_ ? nullptr : tensor_.get();
  if (!producer_->Is("Constant")) return nullptr;
  const Attribute* value = producer_->attribute("value");
  const bool holds_tensor = value != nullptr && !value->is_reference() && value->proto().has_t();
  return holds_tensor ? &value->proto().t() : nullptr;
}

const TensorProto* Value::constant() const {
  const TensorProto* tensor = pinned_ ? nullptr : FixedTensor();
  return tensor != nullptr && !tensors::TensorView(*tensor).is_unloaded() ? tensor : nullptr;
}

ValueInfoProto& Value::mutable_info() {
  if (!info_) info_ = std::make_unique<ValueInfoProto>();
  return *info_;
}

void Value::set_type(TypeProto type) {
  *mutable_info().mutable_type() = std::move(type);
  retyped_ = true;
}

int32_t Value::data_type() const {
  if (const TensorProto* tensor = FixedTensor()) return tensor->data_type();
  if (type() != nullptr) return type()->tensor_type().elem_type();
  return tensor_ ? tensor_->data_type() : 0;
}

std::optional<Shape> Value::shape() const {
  if (const TensorProto* tensor = FixedTensor()) {
    return Shape(tensor->dims().begin(), tensor->dims().end());
  }
  return type() != nullptr ? ShapeOf(*type()) : std::nullopt;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir
