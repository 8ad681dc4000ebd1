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

// A shape of a higher rank counts as unknown.
inline constexpr size_t kMaxInferredRank = 64;
// The most elements of a tensor, or items of a sequence, whose values are followed through a node.
inline constexpr size_t kMaxFollowedElements = 64;

// What is known of a value: its kind, element type and shape, and the elements if they are few. Any
// part may be unknown, and by default all are. Copies share their contents, which never change.
struct ONNX_LIGHT_ANALYSIS_API Type {
  // The cases of TypeProto.
  enum Kind : uint8_t { kUnknown, kTensor, kSparseTensor, kSequence, kMap, kOptional };

  // These make a type of each kind. An element type is one of TensorProto::DataType, or 0 if it is
  // unknown.
  static Type Tensor(int32_t element_type, std::optional<Sizes> shape = std::nullopt);
  static Type Sequence(Type item);
  // Makes a sequence whose items are known one by one. `like` gives the type of the items if there
  // are none.
  static Type Sequence(const Type& like, std::vector<Type> items);
  // Makes a map, or an optional, that holds values of the type `item`.
  static Type Map(int32_t key_type, Type item);
  static Type Optional(Type item);
  // Reads a declared type. Each dim_param goes through SizeOfDimParam.
  static Type FromProto(const TypeProto& proto);

  // Returns -1 if the rank is unknown.
  int rank() const { return shape ? static_cast<int>(shape->size()) : -1; }
  // Returns the size of an axis, counted from the end if `axis` is negative. It is unknown if there
  // is no such axis.
  Size size(int64_t axis) const;
  // Returns the shape if every size is a number, or else nothing.
  std::optional<std::vector<int64_t>> StaticShape() const;
  // Returns the elements of a small tensor of integers or bools, of which some may be unknown. It
  // is null if they are not followed.
  const Sizes* integers() const;
  // Returns the elements of a small tensor of float or double, if all are known.
  std::optional<std::vector<double>> Reals() const;
  // Returns `*item`, or an unknown type if that is null.
  const Type& Item() const;
  // Returns a type with only the kinds and the element types.
  Type WithoutShapes() const;

  // Returns it as a declaration. A formula becomes a dim_param, unless it has an anonymous symbol.
  TypeProto ToProto() const;
  // Returns text such as "float[batch,3]" or "sequence(int64)", which is safe to print.
  std::string ToString() const;
  bool operator==(const Type& other) const;

  Kind kind = kUnknown;
  // The type of a tensor's elements or of a map's keys; 0 if it is unknown.
  int32_t element_type = 0;
  // The shape of a tensor; nothing if the rank is unknown.
  std::optional<Sizes> shape;
  // A tensor's elements in row-major order, or null. A real is held as the bits of its double, so
  // that the rules which only move elements serve both kinds. Read them with integers() or Reals().
  std::shared_ptr<const Sizes> elements;
  // What holds for every item of a sequence, for a map's values, or for an optional's content.
  std::shared_ptr<const Type> item;
  // The length of a sequence, and its items if they are known one by one.
  Size length;
  std::shared_ptr<const std::vector<Type>> items;
};

// Returns what holds for a value that may be either, such as the output of an If. An element type
// that only one of them knows is kept, since a value has the same one in all runs.
ONNX_LIGHT_ANALYSIS_API Type Join(const Type& a, const Type& b);
// Whether no value can have both types. The first compares kinds and element types, and the second
// ranks and the sizes that are numbers.
ONNX_LIGHT_ANALYSIS_API bool TypesConflict(const Type& a, const Type& b);
ONNX_LIGHT_ANALYSIS_API bool ShapesConflict(const Type& a, const Type& b);
// Returns the size that a dim_param stands for: a formula if the text is one, and otherwise a
// symbol of that name. "", "?", "None", a number and a text of over 1,000 bytes give unknown.
ONNX_LIGHT_ANALYSIS_API Size SizeOfDimParam(const std::string& text);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
