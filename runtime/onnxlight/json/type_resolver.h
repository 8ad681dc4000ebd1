// Converts between JSON and protobuf's binary format, for a type that is named by its URL. The API
// is protobuf's.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/json/json_format.h"
#include "onnxlight/well_known/type_url.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

// Finds a type by its URL, among the generated classes that the program links. Unlike protobuf's
// class of this name, it cannot be derived from or given other types.
class TypeResolver final {
 public:
  explicit TypeResolver(std::string_view url_prefix)
      : url_prefix_(well_known::TypeUrlOf(url_prefix, "")) {}
  // Returns the text with which every URL must start. It ends in a slash.
  const std::string& url_prefix() const { return url_prefix_; }

 private:
  std::string url_prefix_;
};

// Returns a new resolver for URLs that start with `url_prefix`. The caller deletes it. The pool is
// ignored, since there is only the one of the generated classes.
inline TypeResolver* NewTypeResolverForDescriptorPool(std::string_view url_prefix,
                                                      const void* /*pool*/) {
  return new TypeResolver(url_prefix);
}

// These convert a serialized message of the type `type_url` to JSON, and append that to `output`.
// They return kNotFound if the resolver has no such type, and kInvalidArgument for bytes that do
// not parse or that JSON cannot express; nothing is appended then. A stream that fails to take the
// output gives kInternal.
ONNX_LIGHT_PROTO_API Status BinaryToJsonString(TypeResolver* resolver, std::string_view type_url,
                                               std::string_view input, std::string* output,
                                               const PrintOptions& options = {});
ONNX_LIGHT_PROTO_API Status BinaryToJsonStream(TypeResolver* resolver, std::string_view type_url,
                                               io::ZeroCopyInputStream* input,
                                               io::ZeroCopyOutputStream* output,
                                               const PrintOptions& options = {});
// These convert JSON to a serialized message of the type `type_url`, and append that to `output`.
// They fail in the same ways.
ONNX_LIGHT_PROTO_API Status JsonToBinaryString(TypeResolver* resolver, std::string_view type_url,
                                               std::string_view input, std::string* output,
                                               const ParseOptions& options = {});
ONNX_LIGHT_PROTO_API Status JsonToBinaryStream(TypeResolver* resolver, std::string_view type_url,
                                               io::ZeroCopyInputStream* input,
                                               io::ZeroCopyOutputStream* output,
                                               const ParseOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
