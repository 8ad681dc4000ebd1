// How patterns are put together.
#include "onnxlight/ir/pattern.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "onnxlight/ir/pattern_term.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ir::pattern {
namespace {

Pattern Wrapped(const Pattern& part, decltype(Term::kind) kind) {
  return Pattern(Term{std::move(kind), {part}, Term::Of(part).producers});
}

bool IsShortList(const Value* value) {
  constexpr int64_t kMostIntegers = 64;
  const TensorProto* tensor = value != nullptr ? value->constant() : nullptr;
  if (tensor == nullptr || tensor->data_type() != TensorProto::INT64) return false;
  return tensor->dims_size() == 0 || (tensor->dims_size() == 1 && tensor->dims(0) <= kMostIntegers);
}

Pattern NamedUnlessEmpty(const Pattern& pattern, std::string_view name) {
  return name.empty() ? pattern : pattern.As(name);
}

Pattern Chained(const Pattern& a, const Pattern& b, bool is_product) {
  std::vector<Pattern> parts;
  for (const Pattern& side : {a, b}) {
    const Term& term = Term::Of(side);
    const auto* chain = std::get_if<Term::Chain>(&term.kind);
    if (chain != nullptr && chain->is_product == is_product) {
      parts.insert(parts.end(), term.parts.begin(), term.parts.end());
    } else {
      parts.push_back(side);
    }
  }
  if (parts.size() > Term::Chain::kMostParts) parts = {a, b};
  const Term::Chain chain{is_product};
  return Pattern(Term{chain, std::move(parts), chain.Producers()});
}

Term::Operator& OperatorIn(Term& term) { return std::get<Term::Operator>(term.kind); }

}  // namespace

Pattern::Pattern(double number) : Pattern(Term{Term::Number{number}}) {}

Pattern::Pattern(Term term) : term_(std::make_shared<const Term>(std::move(term))) {}

Pattern Pattern::As(std::string_view name) const {
  return Wrapped(*this, Term::Name{std::string(name), false});
}

Pattern Pattern::Among(std::string_view name) const {
  return Wrapped(*this, Term::Name{std::string(name), true});
}

Pattern Pattern::If(std::function<bool(const Value&)> test) const {
  return Wrapped(*this, Term::Test{[test = std::move(test)](const Value& value, const Match&) {
    return test(value);
  }});
}

Pattern Pattern::If(std::function<bool(const Node&)> test) const {
  return Wrapped(*this, Term::Test{[test = std::move(test)](const Value& value, const Match&) {
    return value.producer() != nullptr && test(*value.producer());
  }});
}

Pattern Pattern::If(std::function<bool(const Match&)> test) const {
  return Wrapped(*this, Term::Test{[test = std::move(test)](const Value&, const Match& match) {
    return test(match);
  }});
}

Pattern Pattern::Optional() const {
  const Term* term = term_.get();
  while (!std::holds_alternative<Term::Operator>(term->kind) && term->parts.size() == 1) {
    term = &Term::Of(term->parts[0]);
  }
  if (!std::holds_alternative<Term::Operator>(term->kind) || term->parts.empty()) {
    wire::Fail({"only the pattern of a node with an input can be optional"});
  }
  return *this | term->parts[0];
}

Pattern Pattern::OrSkipped() const { return *this | Skipped(); }

Pattern Pattern::Shared() const { return Wrapped(*this, Term::Shared{}); }

NodePattern::NodePattern(ir::Op op, std::vector<Pattern> inputs)
    : NodePattern(Term{Term::Operator{std::string(op.type), std::string(op.domain)},
                       std::move(inputs), Term::BitOf(op.type)}) {}

NodePattern::NodePattern(Term term) : Pattern(std::move(term)) {}

NodePattern NodePattern::Knowing(std::initializer_list<std::string_view> attributes) const {
  Term term = *term_;
  for (const std::string_view name : attributes)
    OperatorIn(term).known_attributes.emplace_back(name);
  return NodePattern(std::move(term));
}

NodePattern NodePattern::With(Attribute attribute) const {
  Term term = *term_;
  OperatorIn(term).known_attributes.push_back(attribute.name());
  OperatorIn(term).required_attributes.push_back(std::move(attribute));
  return NodePattern(std::move(term));
}

NodePattern NodePattern::WithMoreInputs() const {
  Term term = *term_;
  OperatorIn(term).has_more_inputs = true;
  return NodePattern(std::move(term));
}

NodePattern NodePattern::Output(size_t index) const {
  Term term = *term_;
  OperatorIn(term).output = index;
  return NodePattern(std::move(term));
}

Pattern Any(std::string_view name) { return NamedUnlessEmpty(Pattern(Term{}), name); }

Pattern Skipped() { return Pattern(Term{Term::Skipped{}}); }

Pattern Constant(std::string_view name) {
  const auto is_constant = [](const Value& value) { return value.constant() != nullptr; };
  return NamedUnlessEmpty(Any().If(is_constant), name);
}

Pattern Scalar(std::string_view name) {
  const auto is_scalar = [](const Value& value) { return NumberIn(&value).has_value(); };
  return NamedUnlessEmpty(Any().If(is_scalar), name);
}

Pattern Number(double number) { return {number}; }

Pattern Integers(std::vector<int64_t> integers) {
  return Constant().If([integers = std::move(integers)](const Value& value) {
    return IsShortList(&value) && IntegersIn(&value) == integers;
  });
}

Pattern operator|(const Pattern& a, const Pattern& b) {
  Term choice{Term::Choice{}, {a}, Term::Of(a).producers | Term::Of(b).producers};
  if (std::holds_alternative<Term::Choice>(Term::Of(a).kind)) choice.parts = Term::Of(a).parts;
  choice.parts.push_back(b);
  return Pattern(std::move(choice));
}

Pattern operator+(const Pattern& a, const Pattern& b) { return Chained(a, b, false); }

Pattern operator*(const Pattern& a, const Pattern& b) { return Chained(a, b, true); }

Pattern operator-(const Pattern& a, const Pattern& b) { return Op("Sub", a, b); }

Pattern operator/(const Pattern& a, const Pattern& b) {
  const auto* divisor = std::get_if<Term::Number>(&Term::Of(b).kind);
  if (divisor != nullptr && divisor->value != 0) return a * (1 / divisor->value);
  return Op("Div", a, b);
}

std::optional<double> NumberIn(const Value* value) {
  const TensorProto* tensor = value != nullptr ? value->constant() : nullptr;
  if (tensor == nullptr || tensor->dims_size() > 1) return std::nullopt;
  if (tensor->dims_size() == 1 && tensor->dims(0) != 1) return std::nullopt;
  // Most are plain floats, and a search reads each many times.
  if (tensor->data_type() == TensorProto::FLOAT && tensor->raw_data().size() == sizeof(float) &&
      std::endian::native == std::endian::little) {
    float number = 0;
    std::memcpy(&number, tensor->raw_data().data(), sizeof number);
    return number;
  }
  const tensors::Category category = tensors::InfoOf(tensor->data_type()).category;
  if (category != tensors::Category::kReal && category != tensors::Category::kSigned &&
      category != tensors::Category::kUnsigned) {
    return std::nullopt;
  }
  return tensors::ReadValues<double>(*tensor).at(0);
}

std::vector<int64_t> IntegersIn(const Value* value) {
  if (!IsShortList(value)) return {};
  return tensors::ReadValues<int64_t>(*value->constant());
}

Value* Match::operator[](std::string_view name) const {
  for (const Binding& binding : bindings_) {
    if (*binding.name == name) return binding.value;
  }
  return nullptr;
}

Node* Match::node(std::string_view name) const {
  const Value* value = (*this)[name];
  return value != nullptr ? value->producer() : nullptr;
}

double Match::number(std::string_view name) const {
  const std::optional<double> number = NumberIn((*this)[name]);
  if (!number) wire::Fail({"the match has no scalar ", utils::Quoted(name)});
  return *number;
}

std::vector<Value*> Match::all(std::string_view name) const {
  std::vector<Value*> values;
  for (const Binding& binding : bindings_) {
    if (*binding.name == name && binding.value != nullptr) values.push_back(binding.value);
  }
  return values;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir::pattern
