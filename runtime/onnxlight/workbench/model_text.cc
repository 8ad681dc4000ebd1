#include "onnxlight/workbench/model_text.h"

#include "onnxlight/json/json_format.h"
#include "onnxlight/system/error.h"
#include "onnxlight/text/text_format.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

std::string WholeText(const ModelProto& model, int max_depth) {
  std::string content = text::ToString(model);
  ModelProto read_back;
  text::Merge(content, read_back, {.allow_unknown_fields = true, .max_depth = max_depth});
  if (read_back != model) {
    wire::Fail(wire::kBadInput,
               {"text format cannot hold this model's unknown fields or the bits of its NaNs; "
                "\"onnxlight dump --full\" shows what it can"});
  }
  return content;
}

std::string WholeJson(const ModelProto& model, int max_depth) {
  std::string content = json_format::ToString(model, {.allow_legacy_nonconformant_behavior = false,
                                                      .add_whitespace = true,
                                                      .preserve_proto_field_names = true,
                                                      .indent = 2});
  ModelProto read_back;
  json_format::Parse(content, read_back, {.max_depth = max_depth});
  if (read_back != model) {
    wire::Fail(wire::kBadInput,
               {"JSON cannot hold this model's unknown fields or the bits of its NaNs"});
  }
  return content;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
