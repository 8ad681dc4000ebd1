// onnxruntime's EPContext node (domain com.microsoft), which stands for a part of a graph that an
// execution provider has compiled. Failures are a std::runtime_error.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxlight/ir/ir.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

// What an EPContext node holds. The members are named as the node's attributes. Those that are
// empty or 0 are left out.
struct EpContext {
  // What the provider compiled; any bytes.
  utils::ByteSpan blob;
  // Empty: ep_cache_context holds the blob. Otherwise it holds this path, relative to the model's
  // folder, and WriteEpContextModel writes the blob there.
  std::string file;
  // False for a node whose code is in the blob of another one. It has no blob or file.
  bool main_context = true;
  std::string source;  // The provider that takes the node, such as "QNN".
  std::string partition_name;
  std::string ep_sdk_version;
  std::string hardware_architecture;
  std::string onnx_model_filename;
  std::string notes;
  int64_t max_size = 0;
  // False for a blob that lacks the weights: then the node has them as inputs.
  bool holds_constants = true;
};

// What crosses the edge of a set of nodes, in the order of first use in a topological order.
struct Boundary {
  std::vector<ir::Value*> inputs;
  std::vector<ir::Value*> outputs;
};

// The inputs and outputs that the EPContext node will have. Throws if the nodes are not of one
// graph, or if a path leaves the set and comes back, so that one node in its place makes a cycle.
ONNX_LIGHT_PASSES_API Boundary BoundaryOf(const std::vector<ir::Node*>& nodes,
                                          bool holds_constants = true);

// Replaces the nodes, and the weights that only they read. After a failure nothing has changed.
ONNX_LIGHT_PASSES_API ir::Node* ReplaceWithEpContext(ir::Model& model,
                                                     const std::vector<ir::Node*>& nodes,
                                                     const EpContext& context);

// Writes the model and the files of these contexts, or after a failure none of them. The weights
// that are left go into the model's own file, which may have up to 2 GB. Of the options, fsync and
// in_place count.
ONNX_LIGHT_PASSES_API void WriteEpContextModel(const ir::Model& model, const utils::PathRef& path,
                                               const std::vector<EpContext>& contexts,
                                               const SerializeOptions& options = {});

// SaveModel for a model that was read from `source`, which also brings the files of its EPContext
// nodes to the new folder. One whose name another file has there gets the model's name in front.
ONNX_LIGHT_PASSES_API bool SaveWithEpContexts(ModelProto model, const utils::PathRef& source,
                                              const utils::PathRef& path,
                                              const SerializeOptions& options = {},
                                              std::string_view external_location = {});

// The blob of a node, for a kernel that runs it. A file is mapped, and is subject to the rules for
// the paths of external data.
ONNX_LIGHT_PASSES_API utils::ByteSpan ReadEpContext(const NodeProto& node,
                                                    const utils::PathRef& model_path);

}  // namespace ONNX_LIGHT_NAMESPACE::passes
