#include "onnxlight/analysis/check/calls.h"

#include <algorithm>

#include "onnxlight/ops/order.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {
namespace {

// The limits of ONNX's checker, which are below ours.
constexpr int kMostFunctionsInOnnx = 10000;
constexpr int kLongestChainInOnnx = 100;

// Returns whether the main graph can be expanded.
bool CheckExpansion(const ModelProto& model, Findings& findings) {
  const Place place("model");
  try {
    ops::FunctionTable(model).Expand(model.graph().node());
    return true;
  } catch (const utils::BadModelError& error) {
    findings.Add(Breach::kFatal, place, {error.what()});
  } catch (const utils::UnsupportedError& error) {
    // Whatever ONNX would say, inference cannot follow so many calls.
    findings.Add(Breach::kFatal, place, {error.what()});
  }
  return false;
}

// ONNX also minds the functions that the main graph never reaches.
void CheckChains(const ModelProto& model, const ops::CallGraph& calls, Findings& findings) {
  std::vector<std::vector<int>> callees(model.functions_size());
  const ops::Ordering order =
      ops::OrderNodes(model.functions_size(), [&](int caller, std::vector<int>& list) {
        ops::ForEachNode(model.functions(caller).node(), [&](const NodeProto& node, int /*depth*/) {
          const int callee = calls.Find(node);
          if (callee != ops::CallGraph::kNone) callees[caller].push_back(callee);
        });
        list.insert(list.end(), callees[caller].begin(), callees[caller].end());
      });
  if (order.has_cycle()) {
    return findings.Add(Breach::kTolerated, Place(FunctionPlace(model.functions(order.reader))),
                        {"it is recursive, though the graph never calls it"});
  }
  std::vector<int> chain(callees.size(), 1);
  for (const int caller : order.nodes) {
    for (const int callee : callees[caller]) {
      chain[caller] = std::max(chain[caller], chain[callee] + 1);
    }
  }
  const auto longest = std::ranges::max_element(chain);
  if (longest == chain.end() || *longest <= kLongestChainInOnnx) return;
  const FunctionProto& start = model.functions(static_cast<int>(longest - chain.begin()));
  findings.Add(Breach::kTolerated, Place(FunctionPlace(start)),
               {"its calls nest ", *longest, " deep, and ONNX allows ", kLongestChainInOnnx});
}

}  // namespace

ops::CallGraph CheckCalls(const ModelProto& model, Findings& findings) {
  const bool expands = CheckExpansion(model, findings);
  ops::CallGraph calls;
  for (const FunctionProto& function : model.functions()) {
    calls.Define(function, [&](int /*earlier*/) {
      if (expands) {
        findings.Add(Breach::kTolerated, Place(FunctionPlace(function)),
                     {"it is defined twice, the same both times"});
      }
      return true;
    });
  }
  if (model.functions_size() > kMostFunctionsInOnnx) {
    findings.Add(
        Breach::kTolerated, Place("model"),
        {"it has ", model.functions_size(), " functions, and ONNX allows ", kMostFunctionsInOnnx});
  }
  if (expands) CheckChains(model, calls, findings);
  return calls;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
