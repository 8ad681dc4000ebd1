// A client's operator, with the members that its version of the API lacks filled in.
#pragma once

#include <climits>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "onnxlight/c_api/abi.h"
#include "onnxlight/core/element_types.h"
#include "onnxlight/onnx.h"

struct OrtCustomOpDomain {
  std::string name;
  std::vector<const OrtCustomOp*> operators;
};

namespace ONNX_LIGHT_NAMESPACE::c_api {

using ElementTypes = std::vector<core::runtime::DataType>;  // Undefined for one that is not known.

// The inputs or the outputs.
struct Parameters {
  // The type that a node's input or output must have; undefined for any.
  core::runtime::DataType TypeAt(size_t index) const;
  // Why a node with these names does not fit; empty if it does.
  std::string FindCountFault(const utils::RepeatedPtrField<std::string>& names,
                             const char* kind) const;
  bool Accepts(const ElementTypes& given) const;

  ElementTypes types;
  std::vector<OrtCustomOpInputOutputCharacteristic> characteristics;
  size_t least_variadic = 0;
  bool is_homogeneous = true;
};

struct CustomOperator {
  explicit CustomOperator(const OrtCustomOp& client_op);

  bool Serves(int64_t opset) const {
    return is_for_cpu && opset >= first_opset && opset <= last_opset;
  }
  // Where it leaves the type open: the one that is declared, or else that of its first open input.
  core::runtime::DataType OutputType(size_t index, core::runtime::DataType declared,
                                     const ElementTypes& given) const;

  const OrtCustomOp* op;
  Parameters inputs;
  Parameters outputs;
  int first_opset = 1;
  int last_opset = INT_MAX;
  bool is_for_cpu = true;
  bool creates_with_status = false;
  bool computes_with_status = false;
  bool infers_shapes = false;
};

// Those of one name, which differ in their types or opsets.
using Overloads = std::vector<CustomOperator>;

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
