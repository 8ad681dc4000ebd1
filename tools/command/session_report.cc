#include "tools/command/session_report.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <map>
#include <nlohmann/json.hpp>
#include <ostream>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

using namespace core::runtime;

// What a node stands for, and why it is not faster.
std::string Remarks(const NodeReport& node) {
  std::vector<std::string> remarks;
  if (!node.fused_from.empty()) {
    std::string from = "from";
    for (const OriginalNode& original : node.fused_from) from += " " + original.op_type;
    remarks.push_back(utils::Printable(from));
  }
  if (!node.reason.empty()) remarks.push_back(node.reason);
  if (node.fallbacks != 0) {
    remarks.push_back("fell back " + analysis::CountText(node.fallbacks, "time") + ": " +
                      node.fallback_reason);
  }
  return remarks.empty() ? "" : ": " + absl::StrJoin(remarks, "; ");
}

}  // namespace

void PrintSessionReport(const SessionReport& report, std::ostream& out) {
  out << '\n';
  std::map<std::string, int> counts;
  for (const NodeReport& node : report.nodes) {
    ++counts[HandlingName(node.handling)];
    out << absl::StrFormat("%-7s%s %s%s\n", HandlingName(node.handling),
                           utils::Printable(node.op_type), utils::Quoted(node.name), Remarks(node));
  }
  for (const std::string& note : report.notes) out << "note: " << note << '\n';
  out << analysis::CountText(report.nodes.size(), "node");
  for (const auto& [handling, count] : counts) out << ", " << count << ' ' << handling;
  out << "; " << analysis::SizeText(report.packed_bytes) << " of packed weights\n";
}

nlohmann::ordered_json SessionReportJson(const SessionReport& report) {
  using Json = nlohmann::ordered_json;
  Json nodes = Json::array();
  for (const NodeReport& node : report.nodes) {
    Json originals = Json::array();
    for (const OriginalNode& original : node.fused_from) {
      originals.push_back({{"name", original.name}, {"op_type", original.op_type}});
    }
    nodes.push_back({{"name", node.name},
                     {"domain", node.domain},
                     {"op_type", node.op_type},
                     {"handling", HandlingName(node.handling)},
                     {"backend", node.backend},
                     {"reason", node.reason},
                     {"fused_from", std::move(originals)},
                     {"fallbacks", node.fallbacks},
                     {"fallback_reason", node.fallback_reason}});
  }
  return {{"backends", report.backends},
          {"nodes", std::move(nodes)},
          {"notes", report.notes},
          {"warnings", report.warnings},
          {"packed_bytes", report.packed_bytes}};
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
