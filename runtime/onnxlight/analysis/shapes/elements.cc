// The elements of small tensors: how they are read from constants, and moved through nodes.
#include <algorithm>
#include <stdexcept>

#include "onnxlight/analysis/shapes/families.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/model/tensor_view.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// Lists of integers can be long, as for a Split into many parts. Reals that decide a shape are
// scales, one an axis; anything larger is a weight.
constexpr int64_t kMaxListLength = 1024;
constexpr int64_t kMaxRealCount = 8;

bool IsFollowedReal(int32_t type) { return type == tensors::kFloat || type == tensors::kDouble; }

bool IsFollowedInteger(int32_t type) {
  const tensors::Category category = tensors::InfoOf(type).category;
  return category == tensors::Category::kSigned || category == tensors::Category::kUnsigned ||
         category == tensors::Category::kBoolean;
}

int64_t MostElementsToRead(const Type& type) {
  if (IsFollowedReal(type.element_type)) return type.rank() <= 1 ? kMaxRealCount : -1;
  if (!IsFollowedInteger(type.element_type)) return -1;
  const bool is_list = type.rank() == 1 && (type.element_type == tensors::kInt64 ||
                                            type.element_type == tensors::kInt32);
  return is_list ? kMaxListLength : static_cast<int64_t>(kMaxFollowedElements);
}

// Arithmetic in a narrow type wraps around. A formula is taken to fit into 32 bits.
bool Fits(const Size& element, int32_t type) {
  if (type == tensors::kInt64) return true;
  if (IsFollowedReal(type)) return true;
  if (!element.is_number()) return type == tensors::kInt32;
  const tensors::DataTypeInfo& info = tensors::InfoOf(type);
  const int64_t number = element.number();
  if (info.category == tensors::Category::kSigned) {
    return number >> (info.bits - 1) == 0 || number >> (info.bits - 1) == -1;
  }
  return number >= 0 && (info.bits == 64 || number >> info.bits == 0);
}

Sizes PickElements(const Type& source, const Type& target, size_t count,
                   const std::function<void(Integers&)>& to_source) {
  Sizes picked(count);
  if (source.elements == nullptr) return picked;
  Integers position;
  for (size_t i = 0; i < count; ++i) {
    position.resize(target.shape->size());
    auto rest = static_cast<int64_t>(i);
    for (size_t axis = position.size(); axis-- > 0;) {
      position[axis] = rest % (*target.shape)[axis].number();
      rest /= (*target.shape)[axis].number();
    }
    to_source(position);
    bool is_inside = position.size() == source.shape->size() && !source.elements->empty();
    int64_t offset = 0;
    for (size_t axis = 0; is_inside && axis < position.size(); ++axis) {
      const int64_t size = (*source.shape)[axis].number();
      is_inside = position[axis] >= 0 && position[axis] < size;
      if (is_inside) offset = offset * size + position[axis];
    }
    if (is_inside) picked[i] = (*source.elements)[offset];
  }
  return picked;
}

}  // namespace

std::optional<size_t> FollowedCount(const Type& type) {
  if (!type.shape) return std::nullopt;
  size_t count = 1;
  for (const Size& size : *type.shape) {
    if (!size.is_number() || static_cast<uint64_t>(size.number()) > kMaxFollowedElements) {
      return std::nullopt;
    }
    count *= static_cast<size_t>(size.number());
    if (count > kMaxFollowedElements) return std::nullopt;
  }
  const bool is_followed =
      IsFollowedInteger(type.element_type) || IsFollowedReal(type.element_type);
  return is_followed ? std::optional(count) : std::nullopt;
}

void SetElements(RuleContext& c, size_t output, Sizes elements) {
  Type& type = c.Output(output);
  if (FollowedCount(type) != elements.size()) return;
  bool is_any_known = elements.empty();
  for (Size& element : elements) {
    if (!Fits(element, type.element_type)) element = {};
    is_any_known |= element.is_known();
  }
  if (is_any_known) type.elements = std::make_shared<Sizes>(std::move(elements));
}

void MoveElements(RuleContext& c, size_t output, const std::function<void(Integers&)>& to_source) {
  if (c.Input(0).elements == nullptr) return;
  const std::optional<size_t> count = FollowedCount(c.Output(output));
  if (count) SetElements(c, output, PickElements(c.Input(0), c.Output(output), *count, to_source));
}

Sizes BroadcastElements(const Type& source, const Type& target) {
  if (source.elements != nullptr && source.shape == target.shape) return *source.elements;
  return PickElements(source, target, FollowedCount(target).value_or(0), [&](Integers& position) {
    if (source.rank() > target.rank()) return;
    position.erase(position.begin(), position.end() - source.rank());
    for (size_t axis = 0; axis < position.size(); ++axis) {
      if ((*source.shape)[axis] == 1) position[axis] = 0;
    }
  });
}

Type TypeOfTensor(const TensorProto& tensor) {
  Type type = Type::Tensor(tensor.data_type());
  const auto& dims = tensor.dims();
  const bool is_sound = std::all_of(dims.begin(), dims.end(), [](int64_t dim) { return dim >= 0; });
  if (!is_sound || static_cast<size_t>(dims.size()) > kMaxInferredRank) return type;
  type.shape.emplace(dims.begin(), dims.end());

  const Size count = Product(*type.shape);
  if (!count.is_number() || count.number() > MostElementsToRead(type)) return type;
  const tensors::TensorView view(tensor);
  const bool has_payload = !tensor.raw_data().empty() || view.has_typed_values() || count == 0;
  if (!has_payload || view.is_unloaded()) return type;
  try {
    if (IsFollowedReal(type.element_type)) {
      Sizes bits;
      for (const double real : tensors::ReadValues<double>(tensor)) bits.push_back(RealBits(real));
      type.elements = std::make_shared<Sizes>(std::move(bits));
    } else {
      type.elements = std::make_shared<Sizes>(SizesOf(tensors::ReadValues<int64_t>(tensor)));
    }
  } catch (const std::invalid_argument&) {
    // The payload does not match the shape, which is for the checker to say.
    return type;
  }
  return type;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
