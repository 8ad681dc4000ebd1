// protobuf's conversions between JSON and the binary format, for a type that is named by its URL.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/json/json_format.h"
#include "onnxlight/well_known/type_url.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

// Stands for the generated classes that the program links. It cannot be given other types.
class TypeResolver final {
 public:
  explicit TypeResolver(std::string_view url_prefix)
      : url_prefix_(well_known::TypeUrlOf(url_prefix, "")) {}
  const std::string& url_prefix() const { return url_prefix_; }

 private:
  std::string url_prefix_;
};

// The caller owns the result. There is only the generated pool.
inline TypeResolver* NewTypeResolverForDescriptorPool(std::string_view url_prefix,
                                                      const void* /*pool*/) {
  return new TypeResolver(url_prefix);
}

// All append to `output`, and nothing if the input is bad.
ONNX_LIGHT_PROTO_API Status BinaryToJsonString(TypeResolver* resolver, std::string_view type_url,
                                               std::string_view input, std::string* output,
                                               const PrintOptions& options = {});
ONNX_LIGHT_PROTO_API Status BinaryToJsonStream(TypeResolver* resolver, std::string_view type_url,
                                               io::ZeroCopyInputStream* input,
                                               io::ZeroCopyOutputStream* output,
                                               const PrintOptions& options = {});
ONNX_LIGHT_PROTO_API Status JsonToBinaryString(TypeResolver* resolver, std::string_view type_url,
                                               std::string_view input, std::string* output,
                                               const ParseOptions& options = {});
ONNX_LIGHT_PROTO_API Status JsonToBinaryStream(TypeResolver* resolver, std::string_view type_url,
                                               io::ZeroCopyInputStream* input,
                                               io::ZeroCopyOutputStream* output,
                                               const ParseOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
