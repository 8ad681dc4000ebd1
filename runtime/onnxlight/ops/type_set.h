// The types that an input or output of an operator may have.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

// A set of ONNX types. Each is an element type in one of the forms below.
struct ONNX_LIGHT_OPS_API TypeSet {
  // The container around the elements. No operator's constraint needs any other. For a map, the
  // element type is that of its values.
  enum Form : uint8_t {
    kTensor,
    kSequence,
    kOptionalTensor,
    kOptionalSequence,
    kSparseTensor,
    kInt64Map,
    kStringMap,
    kSequenceOfInt64Maps,
    kSequenceOfStringMaps,
    kFormCount,
  };

  // Returns whether the set has this element type in this form. `data_type` is one of
  // TensorProto::DataType.
  bool Has(int32_t data_type, Form form = kTensor) const {
    return data_type > 0 && data_type < 64 && (element_types[form] >> data_type & 1) != 0;
  }
  // Returns whether a value of this type may be in the set. What the type leaves unknown fits
  // anything.
  bool Admits(const TypeProto& type) const;
  // Returns whether the set has no type.
  bool empty() const { return *this == TypeSet(); }
  // Returns the element type if the set is just one type of tensor, and otherwise 0.
  int32_t OnlyTensorType() const;
  // Returns a text for messages, such as "float, double, sequence<float>".
  std::string Describe() const;

  bool operator==(const TypeSet& other) const = default;

  // A mask for each form, in which bit N stands for the element type N.
  std::array<uint64_t, kFormCount> element_types{};
};

}  // namespace ONNX_LIGHT_NAMESPACE::ops
