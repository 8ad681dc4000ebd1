// Puts a copy of a graph in the place of a node. Internal.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "onnxlight/ir/ir.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

class Splicer {
 public:
  // Copies `body` before `site`. `values` has what stands for the body's inputs. The caller
  // sees to their opsets.
  std::vector<ir::Node*> CopyBody(const ir::Graph& body, ir::Node& site, ir::ValueMap& values);
  // Hands the outputs of `site` over to the copy, with their names, and removes `site`.
  static void Finish(const ir::Graph& body, ir::Node& site, const ir::ValueMap& values);

 private:
  // onnxruntime refuses a graph in which two nodes have one name.
  std::unordered_map<const ir::Graph*, std::unordered_set<std::string>> node_names_;
  size_t counter_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::passes
