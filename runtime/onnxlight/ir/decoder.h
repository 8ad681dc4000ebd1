// Makes an editable model from a file, from bytes or from a ModelProto. Nodes need not be in order.
// A value that is defined twice or never, and a cycle, are a BadModelError that names the value. A
// model without a graph is one too.
#pragma once

#include <string_view>

#include "onnxlight/ir/model.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// Maps the file and its external data into memory, and copies no weights. The model keeps the
// mappings alive. It also throws as LoadModel does, and errors name the file.
ONNX_LIGHT_IR_API Model load_model(const utils::PathRef& path);
// Loads as `options` say, so weights are copied unless they ask for no_copy.
ONNX_LIGHT_IR_API Model load_model(const utils::PathRef& path, const ParseOptions& options);

// Parses a serialized ModelProto, and throws a ParseError if it is none. With `options.no_copy`,
// the bytes must outlive the model.
ONNX_LIGHT_IR_API Model decode_model(std::string_view bytes,
                                     const ParseOptions& options = wire::DefaultParseOptions());
// The model shares raw_data with the caller's proto. Moving the proto in spares a copy of the rest.
ONNX_LIGHT_IR_API Model decode_model(ModelProto proto);

}  // namespace ONNX_LIGHT_NAMESPACE::ir
