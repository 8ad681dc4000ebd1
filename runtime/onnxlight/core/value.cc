#include "onnxlight/core/value.h"

#include "onnxlight/core/deferred_tensor.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

Value::Value(Sequence sequence)
    : kind_(Kind::kSequence), composite_(std::make_shared<Sequence>(std::move(sequence))) {}

Value::Value(Map map) : kind_(Kind::kMap) {
  if (map.keys.rank() != 1 || map.values.rank() == 0 || map.values.dim(0) != map.keys.size()) {
    wire::Fail({"the keys ", map.keys.Describe(), " and the values ", map.values.Describe(),
                " do not make a map"});
  }
  composite_ = std::make_shared<Map>(std::move(map));
}

Value Value::Deferred(std::shared_ptr<DeferredTensor> tensor) {
  if (tensor == nullptr) wire::Fail({"a deferred tensor is null"});
  Value value;
  value.kind_ = Kind::kTensor;
  value.is_deferred_ = true;
  value.composite_ = std::move(tensor);
  return value;
}

Value Value::None() {
  Value none;
  none.kind_ = Kind::kNone;
  return none;
}

Value::Value(const Value& other) = default;
Value::~Value() = default;

Value::Value(Value&& other) noexcept
    : kind_(std::exchange(other.kind_, Kind::kUnset)),
      is_deferred_(std::exchange(other.is_deferred_, false)),
      tensor_(std::move(other.tensor_)),
      composite_(std::move(other.composite_)) {}

// By way of a copy, since `other` may be an item of this value.
Value& Value::operator=(const Value& other) {
  if (this != &other) *this = Value(other);
  return *this;
}

Value& Value::operator=(Value&& other) noexcept {
  kind_ = std::exchange(other.kind_, Kind::kUnset);
  is_deferred_ = std::exchange(other.is_deferred_, false);
  tensor_ = std::move(other.tensor_);
  composite_ = std::move(other.composite_);
  return *this;
}

DataType Value::element_type() const { return is_deferred_ ? deferred()->type() : tensor().type(); }
const Shape& Value::shape() const { return is_deferred_ ? deferred()->shape() : tensor().shape(); }

const Tensor& Value::Compacted() const {
  if (!is_deferred_) FailKind("tensor");
  return deferred()->Compact();
}

// `composite_` stays, since a reference that tensor() gave points into it.
Tensor& Value::Detached() {
  tensor_ = Compacted();
  is_deferred_ = false;
  return tensor_;
}

const Sequence& Value::sequence() const {
  if (!is_sequence()) FailKind("sequence");
  return *static_cast<const Sequence*>(composite_.get());
}

Sequence& Value::mutable_sequence() {
  if (composite_.use_count() != 1) composite_ = std::make_shared<Sequence>(sequence());
  return const_cast<Sequence&>(sequence());
}

const Map& Value::map() const {
  if (!is_map()) FailKind("map");
  return *static_cast<const Map*>(composite_.get());
}

void Value::Reset() noexcept {
  kind_ = Kind::kUnset;
  is_deferred_ = false;
  const Tensor dropped = std::move(tensor_);
  composite_.reset();
}

std::string Value::Describe() const {
  switch (kind_) {
    case Kind::kTensor:
      return tensors::NameOf(element_type()) + shape().ToString();
    case Kind::kSequence:
      return wire::Concat({"sequence of ", sequence().items.size()});
    case Kind::kMap:
      return wire::Concat(
          {"map from ", tensors::NameOf(map().keys.type()), " to ", map().values.Describe()});
    case Kind::kNone:
      return "empty optional";
    default:
      return "nothing";
  }
}

void Value::FailKind(const char* wanted) const {
  wire::Fail({"expected a ", wanted, ", got ", Describe()});
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
