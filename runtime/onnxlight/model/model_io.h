// Loads and saves model files together with their external data. A failure is a std::runtime_error
// that names the file, and the tensor if one is at fault. A tensor is "marked" if its data_location
// is EXTERNAL. docs/external-data.md has the rules.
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

// A function that returns the whole content of the data file at a location. The location is passed
// as the model spells it, unchecked. The function may throw, which fails the load.
using ExternalDataSource = std::function<utils::ByteSpan(const std::string& location)>;

// Replaces `model` by the one at `path`, and loads its external tensors. These stay marked, so that
// a save puts them back in their data files. Throws a utils::ParseError for bytes that do not
// parse, and a utils::BadModelError for a file that is not a model or for bad external data.
// `model` is then as it was. With options.no_copy, the tensors keep the mapped files alive. Another
// form, in entry_points.h, returns the model.
ONNX_LIGHT_PROTO_API void LoadModel(ModelProto& model, const utils::PathRef& path,
                                    const ParseOptions& options = {});

// Loads every marked tensor from the data files under `dir`, and replaces any bytes that it had.
// The tensors stay marked. After a failure, the model is as it was.
ONNX_LIGHT_PROTO_API void LoadExternalData(ModelProto& model, const utils::PathRef& dir,
                                           const ParseOptions& options = {});
// Does the same with data from `source`, which is called once for each location. The bytes are
// copied unless options.no_copy is set. In that case the tensors share the returned span, and if
// that borrows with no owner, the caller must keep its bytes alive.
ONNX_LIGHT_PROTO_API void LoadExternalData(ModelProto& model, const ExternalDataSource& source,
                                           const ParseOptions& options = {});

// Writes the model to `path`, together with its data files, and does not change it in memory.
// Tensor data goes to the file `external_location`, relative to the model's folder, if that is
// given. Otherwise marked tensors go to the files that they name, and the others stay in the model
// file, or go to FILE.data if it would pass 2 GB. Throws on failure, and the old files are then as
// they were. Returns false, with nothing written, only if the output would pass
// options.max_serialized_size_bytes.
ONNX_LIGHT_PROTO_API bool SaveModel(const ModelProto& model, const utils::PathRef& path,
                                    const SerializeOptions& options = {},
                                    std::string_view external_location = {});

// Removes the EXTERNAL marks of the tensors that are loaded, so that the model holds their data
// itself. It copies nothing. Call it before you pass a loaded model to other tools, which reject a
// tensor that has both a mark and bytes.
ONNX_LIGHT_PROTO_API void InlineExternalData(ModelProto& model);

// Calls `read`, which should load the model at `path` and other files that are saved with it, such
// as the config of its weights. If a save replaced the model meanwhile, it calls `read` again, so
// that all files are of one version; `read` must therefore be safe to repeat. An exception from
// `read` is passed on, unless it is a std::runtime_error and a save came between.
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
