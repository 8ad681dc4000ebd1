#include "onnxlight/analysis/draw.h"

#include <cstring>

#include "onnxlight/analysis/draw/dot_graph.h"
#include "onnxlight/analysis/shapes.h"
#include "onnxlight/ir/ir.h"
#include "onnxlight/system/os.h"
#include "onnxlight/system/process.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// With the inferred types as declarations. Nothing for a model that is no sound graph, which is
// when a picture helps most.
std::optional<ModelProto> WithInferredTypes(const ModelProto& model) {
  try {
    ir::Model decoded = ir::decode_model(model);
    WriteValueInfo(Shapes(decoded), decoded);
    return ir::encode_model_proto(std::move(decoded));
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace

Drawing DrawModel(const ModelProto& model, const DrawOptions& options) {
  const std::optional<ModelProto> inferred = WithInferredTypes(model);
  const GraphProto& graph = inferred ? inferred->graph() : model.graph();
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
