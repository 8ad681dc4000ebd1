#include "onnxlight/analysis/draw.h"

#include <cstring>

#include "onnxlight/analysis/draw/dot_graph.h"
#include "onnxlight/system/os.h"
#include "onnxlight/system/process.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

Drawing DrawModel(const ModelProto& model, const DrawOptions& options) {
  const GraphProto& graph = model.graph();
  const drawing::Selection chosen = drawing::ChooseNodes(graph, options);
  if (chosen.empty() && !graph.node().empty()) {
    wire::Fail(wire::kBadInput, {"no node matches the selection"});
  }
  return drawing::ToDot(graph, chosen);
}

std::string Render(const Drawing& drawing, std::string_view format) {
  std::optional<std::string> picture;
  try {
    picture = wire::os::RunFilter({"dot", wire::Concat({"-T", format})}, drawing.dot);
  } catch (const wire::os::Error& error) {
    wire::Fail({"cannot run Graphviz's dot: ", std::strerror(error.number()),
                "; install graphviz, or write a .dot file"});
  }
  if (!picture) {
    wire::Fail(
        {"Graphviz could not lay the graph out; choose a smaller part, or write a .dot file"});
  }
  return std::move(*picture);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
