// From the IR to a ModelProto, bytes or a file. A graph that was not edited comes back as it was
// decoded. An edited one is written in topological order, and a value of a subgraph that would hide
// an outer one gets another name. A cycle, a value with no source, and a new node whose domain is
// not imported are a std::runtime_error that names them.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/ir/model.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// Shares raw_data with the model, and keeps EXTERNAL marks.
ONNX_LIGHT_IR_API ModelProto encode_model_proto(const Model& model);
// Quicker: takes the model apart instead of copying from it.
ONNX_LIGHT_IR_API ModelProto encode_model_proto(Model&& model);
// External tensors that are loaded come inline, so the bytes stand alone.
ONNX_LIGHT_IR_API std::string encode_model(const Model& model);
// As SaveModel: all or nothing, and false past max_serialized_size_bytes.
ONNX_LIGHT_IR_API bool write_model(
    const Model& model, const utils::PathRef& path,
    const SerializeOptions& options = wire::DefaultSerializeOptions(),
    std::string_view external_location = {});

// One node, with its subgraphs.
ONNX_LIGHT_IR_API NodeProto encode_node_proto(const Node& node);

}  // namespace ONNX_LIGHT_NAMESPACE::ir
