#include "onnxlight/ir/attribute.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

Attribute::Attribute(AttributeProto::AttributeType type, std::string_view name)
    : Attribute(AttributeProto()) {
  proto_->set_name(name);
  proto_->set_type(type);
}

Attribute::Attribute(std::string_view name, std::string_view bytes)
    : Attribute(AttributeProto::STRING, name) {
  proto_->set_s(bytes);
}

Attribute::Attribute(std::string_view name, TensorProto tensor)
    : Attribute(AttributeProto::TENSOR, name) {
  *proto_->mutable_t() = std::move(tensor);
}

Attribute::Attribute(AttributeProto proto)
    : owned_(std::make_unique<AttributeProto>(std::move(proto))), proto_(owned_.get()) {}

Attribute::Attribute(const Attribute& other)
    : owned_(std::make_unique<AttributeProto>(*other.proto_)),
      proto_(owned_.get()),
      graphs_(other.graphs_),
      has_g_(other.has_g_) {}

Attribute::~Attribute() = default;

}  // namespace ONNX_LIGHT_NAMESPACE::ir
