// What is known of a value before a run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "onnxlight/analysis/shapes/size.h"
#include "onnxlight/model/data_type.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// A higher rank counts as unknown.
inline constexpr size_t kMaxInferredRank = 64;
// The most elements of a tensor, or items of a sequence, that are followed through a node.
inline constexpr size_t kMaxFollowedElements = 64;

struct ONNX_LIGHT_ANALYSIS_API Type {
  enum Kind : uint8_t { kUnknown, kTensor, kSparseTensor, kSequence, kMap, kOptional };

  static Type Tensor(int32_t element_type, std::optional<Sizes> shape = std::nullopt);
  static Type Sequence(Type item);
  // A sequence whose items are known one by one. `like` gives the type of an empty one.
  static Type Sequence(const Type& like, std::vector<Type> items);
  static Type Map(int32_t key_type, Type item);
  static Type Optional(Type item);
  // Each dim_param goes through Size::Parse, and is a name if it is no formula.
  static Type FromProto(const TypeProto& proto);

  // -1 if unknown.
  int rank() const { return shape ? static_cast<int>(shape->size()) : -1; }
  // The size of an axis, counted from the end if negative. Unknown if there is no such axis.
  Size size(int64_t axis) const;
  // Nothing unless every size is a number.
  std::optional<std::vector<int64_t>> StaticShape() const;
  // The elements of a small tensor of integers or bools, of which some may be unknown; or null.
  const Sizes* integers() const;
  // Those of a small tensor of float or double, if all are known.
  std::optional<std::vector<double>> Reals() const;
  // The type of `item`, which is unknown if there is none.
  const Type& Item() const;
  // Only the kinds and the element types.
  Type WithoutShapes() const;

  TypeProto ToProto() const;
  // Such as "float[batch,3]" or "sequence(int64)". Safe to print.
  std::string ToString() const;
  bool operator==(const Type& other) const;

  Kind kind = kUnknown;
  // Of a tensor's elements or a map's keys; 0 if unknown.
  int32_t element_type = 0;
  // Of a tensor. Nothing if the rank is unknown.
  std::optional<Sizes> shape;
  // In row-major order. A real is held as the bits of its double, so moving it needs no other code.
  std::shared_ptr<const Sizes> elements;
  // What holds for every item of a sequence, for a map's values, or for an optional's content.
  std::shared_ptr<const Type> item;
  // Of a sequence.
  Size length;
  std::shared_ptr<const std::vector<Type>> items;
};

// What holds for a value that may be either. An element type that only one knows is kept, since a
// value has one in all runs.
ONNX_LIGHT_ANALYSIS_API Type Join(const Type& a, const Type& b);
// Whether no value can have both: by kinds and element types, or by ranks and numbers.
ONNX_LIGHT_ANALYSIS_API bool TypesConflict(const Type& a, const Type& b);
ONNX_LIGHT_ANALYSIS_API bool ShapesConflict(const Type& a, const Type& b);
// The size that a dim_param stands for.
ONNX_LIGHT_ANALYSIS_API Size SizeOfDimParam(const std::string& text);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
