// Draws a model's graph, or a part of it, through Graphviz.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// Chooses the nodes to draw: those that meet every condition that is set.
struct DrawOptions {
  // The name of the node, or of one of its outputs, contains this. The node may be in a subgraph.
  std::string match;
  // The node is in the main graph, within `radius` steps of the node or value of this name.
  std::string around;
  int radius = 4;
  // Drawing starts at this index in the main graph, and ends after `count` nodes; 0 sets no limit.
  int first = 0;
  int count = 0;
};

// A graph that is ready for Graphviz.
struct Drawing {
  std::string dot;       // In Graphviz's language.
  size_t operators = 0;  // How many it shows, those of subgraphs included.
};

// Describes the chosen nodes in Graphviz's language, and does not need Graphviz for that. Edges
// carry the names of values and their inferred types, or the declared ones where the model is too
// broken for inference. The model may have been parsed with skip_raw_data. Throws a BadInputError
// if the graph has nodes and the options choose none.
ONNX_LIGHT_ANALYSIS_API Drawing DrawModel(const ModelProto& model, const DrawOptions& options = {});

// Returns the bytes of a picture in one of Graphviz's formats, such as "svg". It runs the program
// `dot`, and throws a std::runtime_error if that is missing or fails.
ONNX_LIGHT_ANALYSIS_API std::string Render(const Drawing& drawing, std::string_view format);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
