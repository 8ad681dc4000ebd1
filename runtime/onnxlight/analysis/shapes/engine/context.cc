// What a rule can ask of its node.
#include <algorithm>

#include "onnxlight/analysis/shapes/engine/engine.h"
#include "onnxlight/analysis/shapes/families.h"
#include "onnxlight/ops/attributes.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// How much a size tells: a number most, then a formula of the inputs.
int Clarity(const Size& size) { return size.is_known() + size.is_named() + size.is_number(); }

// The larger of two sizes is the result, unless it is 1 and the other is 0.
Size CommonSize(const Size& a, const Size& b, bool covers_empty_tensors) {
  Size exact = BroadcastSize(a, b);
  if (covers_empty_tensors || exact == a || exact == b) return exact;
  if (SurelyAtMost(b, a)) return a;
  return SurelyAtMost(a, b) ? b : exact;
}

}  // namespace

const Type RuleContext::absent_;

const InferenceOptions& RuleContext::options() const { return engine_.options(); }

Sizes RuleContext::Match(size_t input, Sizes expected) {
  const Sizes* shape = Shape(input);
  if (shape == nullptr) return expected;
  Require(shape->size() == expected.size(),
          {"input ", input, " has rank ", shape->size(), "; expected ", expected.size()});
  for (size_t axis = 0; axis < expected.size(); ++axis) {
    const Size& size = (*shape)[axis];
    Require(!Clash(size, expected[axis]), {"axis ", axis, " of input ", input, " is ",
                                           size.number(), "; expected ", expected[axis].number()});
    if (Clarity(size) > Clarity(expected[axis])) expected[axis] = size;
  }
  return expected;
}

std::optional<Sizes> RuleContext::List(size_t input) const {
  const Type& type = Input(input);
  if (type.integers() != nullptr) return *type.integers();
  const Size count = type.shape ? Product(*type.shape) : Size();
  // Pad has two entries for each axis.
  if (!count.is_number() || !SurelyAtMost(count, 2 * kMaxInferredRank)) return std::nullopt;
  return Sizes(count.number());
}

std::optional<Integers> RuleContext::Numbers(size_t input) const { return NumbersOf(List(input)); }

Size RuleContext::Scalar(size_t input) const {
  const Sizes* elements = Input(input).integers();
  return elements != nullptr && elements->size() == 1 ? elements->front() : Size();
}

const AttributeProto* RuleContext::Attribute(std::string_view name) const {
  return engine_.Resolve(node_, name).proto;
}

const AttributeProto* RuleContext::Find(std::string_view name, AttributeProto::AttributeType type) {
  const AttributeProto* attribute = Attribute(name);
  if (attribute != nullptr && !ops::HasType(*attribute, type)) {
    Fail({"the attribute ", name, " is not of type ", AttributeProto::AttributeType_Name(type)});
  }
  return attribute;
}

int64_t RuleContext::Int(std::string_view name, std::optional<int64_t> fallback) {
  if (const AttributeProto* attribute = Find(name, AttributeProto::INT)) return attribute->i();
  if (!fallback) Fail({"the attribute ", name, " is missing"});
  return *fallback;
}

float RuleContext::Float(std::string_view name, float fallback) {
  const AttributeProto* attribute = Find(name, AttributeProto::FLOAT);
  return attribute != nullptr ? attribute->f() : fallback;
}

std::string_view RuleContext::String(std::string_view name, std::string_view fallback) {
  const AttributeProto* attribute = Find(name, AttributeProto::STRING);
  return attribute != nullptr ? std::string_view(attribute->s()) : fallback;
}

Integers RuleContext::Ints(std::string_view name, Integers fallback) {
  const AttributeProto* attribute = Find(name, AttributeProto::INTS);
  if (attribute == nullptr) return fallback;
  return {attribute->ints().begin(), attribute->ints().end()};
}

int32_t RuleContext::ElementType(std::string_view name, int32_t fallback) {
  const int64_t type = Int(name, fallback);
  if (type == fallback) return fallback;
  const auto narrowed = static_cast<int32_t>(type);
  Require(narrowed == type && tensors::InfoOf(narrowed).category != tensors::Category::kUnknown,
          {name, " is ", type, ", which is no element type"});
  return narrowed;
}

void RuleContext::SetElementType(size_t output, int32_t element_type) {
  Type& type = Output(output);
  if (type.kind != Type::kTensor) type = Type::Tensor(0);
  type.element_type = element_type;
  type.elements = nullptr;
}

void RuleContext::SetShape(size_t output, Sizes shape) {
  Type& type = Output(output);
  if (type.kind != Type::kTensor) type = Type::Tensor(0);
  type.shape = std::move(shape);
}

void RuleContext::CopyShape(size_t input, size_t output) {
  if (Shape(input) != nullptr && output < outputs_.size()) SetShape(output, *Shape(input));
}

size_t RuleContext::Axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  Require(axis >= -count && axis < count,
          {"axis ", axis, " is outside [", -count, ", ", count - 1, "]"});
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

std::vector<size_t> RuleContext::Axes(const Integers& axes, size_t rank) {
  std::vector<size_t> positions;
  std::vector<bool> is_listed(rank);
  for (const int64_t axis : axes) {
    positions.push_back(Axis(axis, rank));
    Require(!is_listed[positions.back()], {"axis ", axis, " is listed twice"});
    is_listed[positions.back()] = true;
  }
  return positions;
}

Size RuleContext::Merge(const Size& a, const Size& b, std::string_view what) {
  if (Clash(a, b)) Reject({what, " is both ", a.number(), " and ", b.number()});
  return Clarity(b) > Clarity(a) ? b : a;
}

Sizes RuleContext::Broadcast(const Sizes& a, const Sizes& b) {
  const Sizes& shorter = a.size() < b.size() ? a : b;
  Sizes shape = a.size() < b.size() ? b : a;
  auto size = shape.end() - std::ssize(shorter);
  for (const Size& other : shorter) {
    if (Clash(*size, other) && *size != 1 && other != 1) {
      Reject({"sizes ", size->number(), " and ", other.number(), " do not broadcast"});
    }
    if (!SurelyEqual(*size, other)) {
      *size = CommonSize(*size, other, options().covers_empty_tensors);
    }
    ++size;
  }
  return shape;
}

std::vector<Type> RuleContext::InferSubgraph(std::string_view name, std::vector<Type> inputs) {
  const Engine::Argument body = engine_.Resolve(node_, name);
  if (body.graph != nullptr) return engine_.InferSubgraph(*this, body, std::move(inputs));
  Require(body.proto != nullptr && body.proto->has_g(), {"the graph ", name, " is missing"});
  // It is a function's default, which the IR keeps as a message.
  is_rejected_ = true;
  throw RuleEnded();
}

void RuleContext::Fail(Wording message) {
  Reject(message);
  throw RuleEnded();
}

void RuleContext::Reject(Wording message) {
  if (!is_rejected_) Report(ShapeFault::kInconsistent, message);
  is_rejected_ = true;
}

void RuleContext::Report(ShapeFault::Kind kind, Wording message) {
  engine_.Report(*this, kind, message);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
