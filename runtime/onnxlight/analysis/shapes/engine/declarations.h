// What a model says of its own values. Internal.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <string>

#include "onnxlight/analysis/shapes/type.h"
#include "onnxlight/ir/graph.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// Reads declarations in terms of the symbols of the main graph's inputs. Any other name, such as
// one that an exporter made up for a value inside a loop, is unknown.
class DeclarationReader {
 public:
  DeclarationReader(const ir::Graph& main_graph, bool trusts_symbols);

  Type Read(const ir::Value& value);

 private:
  bool HasOnlyInputSymbols(const Size& size) const;

  absl::flat_hash_set<std::string> input_symbols_;
  absl::flat_hash_map<std::string, Size> by_dim_param_;
};

// From best to worst.
enum class Agreement : uint8_t { kAgrees, kNumberForFormula, kOtherShape, kOtherType };

// As TypesConflict and ShapesConflict, without the cost of reading the declaration into a Type.
Agreement CompareWithDeclared(const Type& type, const TypeProto& declared);

enum class Trust : uint8_t { kNothing, kElementTypes, kShapes };

// Takes from `declared` what `type` leaves unknown. The two do not conflict.
void FillGaps(const Type& declared, Trust trust, Type& type);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
