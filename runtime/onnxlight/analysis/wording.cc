#include "onnxlight/analysis/wording.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <iomanip>
#include <span>
#include <sstream>

#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

std::string SizeText(uint64_t bytes) {
  if (bytes < 1024) return CountText(bytes, "byte");
  auto amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; amount >= 1024; ++prefix) amount /= 1024;
  std::ostringstream text;
  text << std::fixed << std::setprecision(1) << amount << ' ' << *prefix << "iB";
  return text.str();
}

std::string CountText(uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string ListText(const std::vector<std::string>& items, size_t most) {
  if (items.empty()) return "none";
  const std::span<const std::string> shown(items.data(), std::min(items.size(), most));
  std::string text = absl::StrJoin(shown, ", ");
  if (items.size() > most) text += " and " + std::to_string(items.size() - most) + " more";
  return text;
}

std::string NameListText(std::vector<std::string> names) {
  for (std::string& name : names) name = utils::Quoted(name);
  return ListText(names);
}

std::string NumberText(double value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

std::string TypeText(const TensorProto& tensor) {
  std::string shape;
  for (const int64_t dim : tensor.dims())
    shape.append(shape.empty() ? "" : ",").append(std::to_string(dim));
  return tensors::NameOf(tensor.data_type()) + "[" + shape + "]";
}

std::string DomainText(const std::string& domain) { return domain.empty() ? "ai.onnx" : domain; }

std::string OperatorText(const NodeProto& node) {
  return DomainText(node.domain()) == "ai.onnx" ? node.op_type()
                                                : node.domain() + ":" + node.op_type();
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
