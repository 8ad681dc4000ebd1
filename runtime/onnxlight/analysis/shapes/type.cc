#include "onnxlight/analysis/shapes/type.h"

#include <algorithm>
#include <bit>

#include "onnxlight/analysis/shapes/engine/type_protos.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

Type Container(Type::Kind kind, Type item) {
  Type type;
  type.kind = kind;
  type.item = std::make_shared<Type>(std::move(item));
  return type;
}

template <class T>
bool SameContents(const std::shared_ptr<const T>& a, const std::shared_ptr<const T>& b) {
  return a == b || (a != nullptr && b != nullptr && *a == *b);
}

Size JoinSize(const Size& a, const Size& b) {
  if (a != b) return {};
  return a.least() <= b.least() ? a : b;
}

Sizes JoinSizes(const Sizes& a, const Sizes& b) {
  Sizes joined(a.size());
  std::transform(a.begin(), a.end(), b.begin(), joined.begin(), JoinSize);
  return joined;
}

bool HoldsReals(int32_t type) { return type == tensors::kFloat || type == tensors::kDouble; }

}  // namespace

Type Type::Tensor(int32_t element_type, std::optional<Sizes> shape) {
  Type type;
  type.kind = kTensor;
  type.element_type = element_type;
  type.shape = std::move(shape);
  return type;
}

Type Type::Sequence(Type item) {
  item.elements = nullptr;
  return Container(kSequence, std::move(item));
}

Type Type::Sequence(const Type& like, std::vector<Type> items) {
  Type common = items.empty() ? like.WithoutShapes() : items[0];
  for (const Type& item : items) common = Join(common, item);
  Type type = Sequence(std::move(common));
  type.length = items.size();
  // Lists of lists would grow exponentially.
  const auto is_flat = [](const Type& each) { return each.item == nullptr; };
  if (items.size() <= kMaxFollowedElements && std::all_of(items.begin(), items.end(), is_flat)) {
    type.items = std::make_shared<std::vector<Type>>(std::move(items));
  }
  return type;
}

Type Type::Map(int32_t key_type, Type item) {
  Type type = Container(kMap, std::move(item));
  type.element_type = key_type;
  return type;
}

Type Type::Optional(Type item) { return Container(kOptional, std::move(item)); }

Type Type::FromProto(const TypeProto& proto) { return ReadType(proto, SizeOfDimParam); }

TypeProto Type::ToProto() const {
  TypeProto proto;
  WriteType(*this, proto);
  return proto;
}

Size Type::size(int64_t axis) const {
  if (!shape || axis < -rank() || axis >= rank()) return {};
  return (*shape)[axis < 0 ? axis + rank() : axis];
}

std::optional<std::vector<int64_t>> Type::StaticShape() const {
  const auto is_number = [](const Size& size) { return size.is_number(); };
  if (!shape || !std::all_of(shape->begin(), shape->end(), is_number)) return std::nullopt;
  std::vector<int64_t> numbers;
  numbers.reserve(shape->size());
  for (const Size& size : *shape) numbers.push_back(size.number());
  return numbers;
}

const Sizes* Type::integers() const { return HoldsReals(element_type) ? nullptr : elements.get(); }

std::optional<std::vector<double>> Type::Reals() const {
  if (elements == nullptr || !HoldsReals(element_type)) return std::nullopt;
  std::vector<double> reals;
  for (const Size& bits : *elements) {
    if (!bits.is_number()) return std::nullopt;
    reals.push_back(std::bit_cast<double>(bits.number()));
  }
  return reals;
}

const Type& Type::Item() const {
  static const Type unknown;
  return item != nullptr ? *item : unknown;
}

Type Type::WithoutShapes() const {
  Type type = item != nullptr ? Container(kind, item->WithoutShapes()) : Type();
  type.kind = kind;
  type.element_type = element_type;
  return type;
}

std::string Type::ToString() const {
  std::string element = element_type != 0 ? tensors::NameOf(element_type) : "?";
  if (kind == kSequence) return "sequence(" + Item().ToString() + ")";
  if (kind == kOptional) return "optional(" + Item().ToString() + ")";
  if (kind == kMap) return "map(" + element + ", " + Item().ToString() + ")";
  if (shape) element += utils::Printable(analysis::ToString(*shape));
  return kind == kSparseTensor ? "sparse(" + element + ")" : element;
}

bool Type::operator==(const Type& other) const {
  return kind == other.kind && element_type == other.element_type && shape == other.shape &&
         length == other.length && SameContents(elements, other.elements) &&
         SameContents(item, other.item) && SameContents(items, other.items);
}

Type Join(const Type& a, const Type& b) {
  if (a.kind == Type::kUnknown) return b.WithoutShapes();
  if (b.kind == Type::kUnknown) return a.WithoutShapes();
  if (a.kind != b.kind) return {};
  Type joined;
  joined.kind = a.kind;
  if (a.element_type == b.element_type || b.element_type == 0) joined.element_type = a.element_type;
  if (a.element_type == 0) joined.element_type = b.element_type;
  if (a.shape && a.rank() == b.rank()) joined.shape = JoinSizes(*a.shape, *b.shape);
  if (a.elements && b.elements && a.shape == b.shape && a.element_type == b.element_type) {
    joined.elements = std::make_shared<Sizes>(JoinSizes(*a.elements, *b.elements));
  }
  // An empty sequence has no item whose shape could differ.
  if (a.length == 0 || b.length == 0) {
    joined.item = a.length == 0 ? b.item : a.item;
  } else if (a.item != nullptr || b.item != nullptr) {
    joined.item = std::make_shared<Type>(Join(a.Item(), b.Item()));
  }
  joined.length = JoinSize(a.length, b.length);
  if (SameContents(a.items, b.items)) joined.items = a.items;
  return joined;
}

bool TypesConflict(const Type& a, const Type& b) {
  if (a.kind == Type::kUnknown || b.kind == Type::kUnknown) return false;
  if (a.kind != b.kind) return true;
  if (a.element_type != 0 && b.element_type != 0 && a.element_type != b.element_type) return true;
  return TypesConflict(a.Item(), b.Item());
}

bool ShapesConflict(const Type& a, const Type& b) {
  if (a.item != nullptr && b.item != nullptr) return ShapesConflict(*a.item, *b.item);
  if (!a.shape || !b.shape) return false;
  const auto may_be_equal = [](const Size& x, const Size& y) {
    return !x.is_number() || !y.is_number() || x == y;
  };
  return !std::equal(a.shape->begin(), a.shape->end(), b.shape->begin(), b.shape->end(),
                     may_be_equal);
}

Size SizeOfDimParam(const std::string& text) {
  // Each value that has the size would repeat so long a name.
  constexpr size_t kLongestName = 1000;
  if (text.size() > kLongestName) return {};
  // Exporters write these for unrelated axes.
  if (text == "None" || text.find_first_not_of("?*-0123456789 ") == std::string::npos) return {};
  const std::optional<Size> formula = Size::Parse(text);
  return formula && !formula->is_number() ? formula->AtLeast(0) : Size::Symbol(text);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
