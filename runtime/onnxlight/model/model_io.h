// Models on disk, with their external data. Failures are a std::runtime_error that names the file
// and the tensor. docs/external-data.md has the rules.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "onnxlight/system/path_ref.h"
#include "onnxlight/wire/byte_span.h"
#include "onnxlight/wire/file_hooks.h"
#include "onnxlight/wire/options.h"

namespace ONNX_LIGHT_NAMESPACE {

class ModelProto;

// Returns the whole content of the data file at a location.
using ExternalDataSource = std::function<utils::ByteSpan(const std::string& location)>;

// Loads a model and its external tensors, which keep their marks so that a save restores the
// layout. The form that returns the model comes with the generated classes.
ONNX_LIGHT_PROTO_API void LoadModel(ModelProto& model, const utils::PathRef& path,
                                    const ParseOptions& options = {});

// Loads every tensor that is marked EXTERNAL. After a failure the model is as it was.
ONNX_LIGHT_PROTO_API void LoadExternalData(ModelProto& model, const utils::PathRef& dir,
                                           const ParseOptions& options = {});
ONNX_LIGHT_PROTO_API void LoadExternalData(ModelProto& model, const ExternalDataSource& source,
                                           const ParseOptions& options = {});

// Saves all or nothing, and does not change the model. Payloads move to `external_location` if it
// is given, and to FILE.data if the file would pass 2 GB. Returns false, with nothing written, past
// max_serialized_size_bytes.
ONNX_LIGHT_PROTO_API bool SaveModel(const ModelProto& model, const utils::PathRef& path,
                                    const SerializeOptions& options = {},
                                    std::string_view external_location = {});

// Loaded tensors lose their EXTERNAL marks. Other tools reject a tensor with both a mark and bytes.
ONNX_LIGHT_PROTO_API void InlineExternalData(ModelProto& model);

// Calls `read`, which loads the model at `path` and other files that are saved with it, such as its
// weights' config. Calls it again if a save came between, so that all are of one version.
ONNX_LIGHT_PROTO_API void ReadOneVersion(const utils::PathRef& path,
                                         const std::function<void()>& read);

namespace external {

// What generated tables point to.
ONNX_LIGHT_PROTO_API extern const wire::FileHooks kFileHooks;

// Called as a module with ONNX classes is loaded. Ends the program unless the function of the
// classes that the module was bound to, `linked`, tells the fingerprint of those it was compiled
// for.
ONNX_LIGHT_PROTO_API bool CheckOnnxClasses(const char* (*linked)(), const char* compiled) noexcept;
// The check of generated code of version 1, which allows one set of classes for each runtime.
ONNX_LIGHT_PROTO_API bool ClaimOnnxClasses(const char* fingerprint) noexcept;

}  // namespace external
}  // namespace ONNX_LIGHT_NAMESPACE
