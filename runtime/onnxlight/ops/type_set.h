// The types that an input or output of an operator may have.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

struct ONNX_LIGHT_OPS_API TypeSet {
  // What lies around the elements. No operator constrains a type to anything else.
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

  // `data_type` is one of TensorProto::DataType.
  bool Has(int32_t data_type, Form form = kTensor) const {
    return data_type > 0 && data_type < 64 && (element_types[form] >> data_type & 1) != 0;
  }
  // Whether a value of this type may be in the set. What the type leaves unknown fits anything.
  bool Admits(const TypeProto& type) const;
  bool empty() const { return *this == TypeSet(); }
  // The element type if the set holds just one, as a tensor; or else 0.
  int32_t OnlyTensorType() const;
  // Such as "float, double, sequence<float>", for messages.
  std::string Describe() const;
  bool operator==(const TypeSet& other) const = default;

  std::array<uint64_t, kFormCount> element_types{};  // Bit N stands for the element type N.
};

}  // namespace ONNX_LIGHT_NAMESPACE::ops
