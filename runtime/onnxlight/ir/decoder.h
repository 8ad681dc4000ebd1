// From a file, bytes or a ModelProto to the IR. A value that is defined twice or never, and a
// cycle, are a std::runtime_error that names the value. Nodes need not be in order.
#pragma once

#include <string_view>

#include "onnxlight/ir/model.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// Maps the file and its external data; the weights are not copied.
ONNX_LIGHT_IR_API Model load_model(const utils::PathRef& path);
ONNX_LIGHT_IR_API Model load_model(const utils::PathRef& path, const ParseOptions& options);

ONNX_LIGHT_IR_API Model decode_model(std::string_view bytes,
                                     const ParseOptions& options = wire::DefaultParseOptions());
// Shares raw_data with the caller's proto. Moving the proto in spares a copy of the rest.
ONNX_LIGHT_IR_API Model decode_model(ModelProto proto);

}  // namespace ONNX_LIGHT_NAMESPACE::ir
