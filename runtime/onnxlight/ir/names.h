// Internal, as it brings Abseil.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>
#include <string>
#include <string_view>

#include "onnxlight/ir/graph.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

struct Graph::Names {
  Value* Find(std::string_view name) const {
    const auto found = values.find(name);
    return found != values.end() ? found->second : nullptr;
  }

  // The keys are views of the values' own names. Abseil's default hash for them would need its own
  // string_view, which in some builds is another type.
  absl::flat_hash_map<std::string_view, Value*, std::hash<std::string_view>, std::equal_to<>>
      values;
  // Names that the file mentions and no value has. A new value must not inherit their meaning.
  std::set<std::string, std::less<>> reserved;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ir
