// Turns an editable model into a ModelProto, bytes or a file. A graph that was not edited comes
// back as it was decoded. An edited one is written in topological order, and a value of a subgraph
// that has the name of an outer value gets another. A cycle, a value that nothing defines, and a
// new node whose domain is not imported are a std::runtime_error that names the value or the node.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/ir/model.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// The result shares raw_data with the model, and may outlive it. External tensors stay marked as
// EXTERNAL.
ONNX_LIGHT_IR_API ModelProto encode_model_proto(const Model& model);
// This is quicker, since it moves the parts out of the model. All pointers into the model become
// invalid, even if it throws.
ONNX_LIGHT_IR_API ModelProto encode_model_proto(Model&& model);
// Returns the serialized model. The data of external tensors that are loaded is written inline, so
// the bytes need no other file.
ONNX_LIGHT_IR_API std::string encode_model(const Model& model);
// Saves the model as SaveModel does: after a failure the old files are still there. Returns false,
// with nothing written, if the model is larger than `options.max_serialized_size_bytes`.
ONNX_LIGHT_IR_API bool write_model(
    const Model& model, const utils::PathRef& path,
    const SerializeOptions& options = wire::DefaultSerializeOptions(),
    std::string_view external_location = {});

// Returns a copy of one node, with its subgraphs.
ONNX_LIGHT_IR_API NodeProto encode_node_proto(const Node& node);

}  // namespace ONNX_LIGHT_NAMESPACE::ir
