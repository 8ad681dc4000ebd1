// Tensors and declared types, each on its own.
#pragma once

#include <cstdint>
#include <string>

#include "onnxlight/analysis/check/findings.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {

class StorageChecker {
 public:
  StorageChecker(int64_t ir_version, Findings& findings)
      : ir_version_(ir_version), findings_(findings) {}

  void Tensor(const TensorProto& tensor, const Place& place) const;
  void Sparse(const SparseTensorProto& sparse, const Place& place) const;
  // Any declaration: its element types exist in the model's IR version.
  void Declaration(const ValueInfoProto& value, const Place& place) const;
  // An input or output of the main graph, whose type must also be complete.
  void Port(const ValueInfoProto& value, bool is_input, const Place& place) const;

 private:
  void Type(const TypeProto& type, const std::string& name, const Place& place) const;
  void ElementType(int32_t type, const std::string& name, const Place& place) const;

  int64_t ir_version_;
  Findings& findings_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
