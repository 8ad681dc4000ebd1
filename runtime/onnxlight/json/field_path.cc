#include "onnxlight/json/field_path.h"

#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

std::string FieldPath::ToString() const {
  constexpr size_t kShownAtEachEnd = 8;
  std::string text;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (i >= kShownAtEachEnd && i + kShownAtEachEnd < steps_.size()) {
      if (i == kShownAtEachEnd) text += " ... ";
    } else if (step.kind == Step::kField) {
      text += wire::Concat({i == 0 ? "" : ".", step.name});
    } else if (step.kind == Step::kIndex) {
      text += wire::Concat({"[", step.index, "]"});
    } else {
      text += wire::Concat({"[", utils::Quoted(step.name), "]"});
    }
  }
  return text;
}

std::string FieldPath::Describe(std::string_view cause) const {
  return wire::Concat({ToString(), steps_.empty() ? "" : ": ", cause});
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
