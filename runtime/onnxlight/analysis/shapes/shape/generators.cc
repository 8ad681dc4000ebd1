// Operators that make a tensor from sizes, from attributes or at random.
#include <algorithm>
#include <cmath>

#include "onnxlight/analysis/shapes/families.h"
#include "onnxlight/ops/attributes.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// In a function `value` may be the caller's attribute, whose name is another.
Type TypeOfConstant(RuleContext& c, const std::string& name, const AttributeProto& value) {
  switch (ops::TypeOf(value)) {
    case AttributeProto::SPARSE_TENSOR: {
      const SparseTensorProto& sparse = value.sparse_tensor();
      return Type::Tensor(sparse.values().data_type(),
                          Sizes(sparse.dims().begin(), sparse.dims().end()));
    }
    case AttributeProto::STRING:
      return Type::Tensor(tensors::kString, Sizes());
    case AttributeProto::STRINGS:
      return Type::Tensor(tensors::kString, Sizes{value.strings_size()});
    case AttributeProto::FLOATS:
      // A long list is a weight, and not worth a copy.
      if (static_cast<size_t>(value.floats_size()) > kMaxFollowedElements) {
        return Type::Tensor(tensors::kFloat, Sizes{value.floats_size()});
      }
      break;
    default:
      if (value.has_t()) return TypeOfTensor(value.t());
  }
  AttributeProto renamed = value;
  renamed.set_name(name);
  const std::optional<TensorProto> tensor = ops::ConstantTensor(renamed);
  c.Require(tensor.has_value(), {"the attribute ", utils::Quoted(name), " holds no value"});
  return TypeOfTensor(*tensor);
}

void Constant(RuleContext& c) {
  const std::string* found = nullptr;
  for (const ir::Attribute& attribute : c.node().attributes()) {
    const std::string& name = attribute.name();
    const bool gives_value = name.starts_with("value") || name == "sparse_value";
    if (!gives_value || !c.Has(name)) continue;
    c.Require(found == nullptr, {"more than one attribute gives the value"});
    found = &name;
  }
  c.Require(found != nullptr, {"no attribute gives the value"});
  c.Output(0) = TypeOfConstant(c, *found, *c.Attribute(*found));
}

void ConstantOfShape(RuleContext& c) {
  const AttributeProto* value = c.Attribute("value");
  const Type filler = value != nullptr ? TypeOfTensor(value->t()) : Type::Tensor(tensors::kFloat);
  c.SetElementType(0, filler.element_type);
  if (value != nullptr && filler.shape) {
    c.RequireStrictly(filler.rank() == 1, {"value must have rank 1"});
    c.RequireToRun(Product(*filler.shape) == 1, {"value must have one element"});
  }
  const std::optional<Sizes> shape = ShapeArgument(c, 0);
  if (!shape) return;
  c.Require(std::none_of(shape->begin(), shape->end(), IsNegative), {"a size is negative"});
  c.SetShape(0, *shape);
  const std::optional<size_t> count = FollowedCount(c.Output(0));
  if (count && value == nullptr) SetElements(c, 0, Sizes(*count, RealBits(0)));
  if (count && filler.elements != nullptr && filler.elements->size() == 1) {
    SetElements(c, 0, Sizes(*count, filler.elements->front()));
  }
}

void Shape(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  if (x == nullptr) return c.SetShape(0, Sizes(1));
  const auto rank = static_cast<int64_t>(x->size());
  const auto clamped = [&](int64_t axis) {
    return static_cast<size_t>(std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank));
  };
  Sizes sizes = Part(*x, clamped(c.Int("start", 0)), clamped(c.Int("end", rank)));
  c.SetShape(0, {sizes.size()});
  SetElements(c, 0, std::move(sizes));
}

void ElementCount(RuleContext& c) {
  c.SetShape(0, {});
  if (c.Shape(0) != nullptr) SetElements(c, 0, {Product(*c.Shape(0))});
}

Size CountOfRealRange(RuleContext& c) {
  double operands[3];
  for (size_t i = 0; i < 3; ++i) {
    const std::optional<std::vector<double>> reals = c.Input(i).Reals();
    if (!reals || reals->size() != 1) return {};
    operands[i] = reals->front();
  }
  const auto [start, limit, delta] = operands;
  c.Require(delta != 0, {"delta is 0"});
  const double count = std::ceil((limit - start) / delta);
  if (!(std::abs(count) < 0x1p53)) return {};
  // Runtimes differ in the precision of this quotient.
  if (c.Input(0).element_type == tensors::kFloat) {
    const float span = static_cast<float>(limit) - static_cast<float>(start);
    if (std::ceil(span / static_cast<float>(delta)) != count || std::ceil(span / delta) != count) {
      return {};
    }
  }
  return std::max<int64_t>(static_cast<int64_t>(count), 0);
}

void Range(RuleContext& c) {
  const auto is_constant = [&](size_t input) { return c.Input(input).elements != nullptr; };
  if (is_constant(0) && is_constant(1) && is_constant(2)) {
    c.RequireStrictly(c.Input(0).rank() + c.Input(1).rank() + c.Input(2).rank() == 0,
                      {"the inputs must be scalars"});
  }
  if (c.Input(2).integers() == nullptr) return c.SetShape(0, {CountOfRealRange(c)});
  const Size start = c.Scalar(0);
  const Size delta = c.Scalar(2);
  c.Require(delta != 0, {"delta is 0"});
  const Size span = c.Scalar(1) - start;
  const Size count = delta.least() > 0 ? CeilDiv(span, delta) : 0 - FloorDiv(0 - span, delta);
  c.SetShape(0, {Max(count, 0)});
  Sizes elements(FollowedCount(c.Output(0)).value_or(0));
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = start + delta * i;
  SetElements(c, 0, std::move(elements));
}

// Of the input's shape, and of its type unless dtype is given.
void Like(RuleContext& c) {
  c.SetElementType(0, c.ElementType("dtype", c.Input(0).element_type));
  c.CopyShape(0, 0);
}

void EyeLike(RuleContext& c) {
  Like(c);
  c.SetShape(0, c.Shape(0, 2));
}

void Random(RuleContext& c) {
  c.SetElementType(0, c.ElementType("dtype", tensors::kFloat));
  c.Require(c.Has("shape"), {"the attribute shape is missing"});
  const Sizes shape = SizesOf(c.Ints("shape"));
  c.Require(std::none_of(shape.begin(), shape.end(), IsNegative), {"a size is negative"});
  c.SetShape(0, shape);
}

void Multinomial(RuleContext& c) {
  const int32_t type = c.ElementType("dtype", tensors::kInt32);
  c.Require(type == tensors::kInt32 || type == tensors::kInt64, {"dtype must be int32 or int64"});
  c.SetElementType(0, type);
  c.SetShape(0, {c.Shape(0, 2)[0], c.Int("sample_size", 1)});
}

}  // namespace

void AddGeneratorRules(RuleSet rules) {
  rules.Add("Constant", Constant);
  rules.Add("ConstantOfShape", ConstantOfShape);
  rules.Add("Shape", Shape);
  rules.Add("Size", ElementCount);
  rules.Add("Range", Range);
  rules.Add("EyeLike", EyeLike);
  rules.Add("Bernoulli RandomNormalLike RandomUniformLike", Like);
  rules.Add("RandomNormal RandomUniform", Random);
  rules.Add("Multinomial", Multinomial);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
