// Draws a model's graph, or a part of it, through Graphviz.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// Which nodes to draw: those that meet every condition that is set.
struct DrawOptions {
  // Its name, or that of an output, contains this. It may be in a subgraph.
  std::string match;
  // It is within `radius` steps of the node or value of this name, in the main graph.
  std::string around;
  int radius = 4;
  // It is among `count` nodes of the main graph from this index on; 0 counts them all.
  int first = 0;
  int count = 0;
};

struct Drawing {
  std::string dot;       // In Graphviz's language.
  size_t operators = 0;  // How many it shows, those of subgraphs included.
};

// Edges carry the names of values and their inferred types; where the model is too broken for
// inference, the declared ones. The model may come from skip_raw_data. Throws utils::BadInputError
// if the options choose no node.
ONNX_LIGHT_ANALYSIS_API Drawing DrawModel(const ModelProto& model, const DrawOptions& options = {});

// Returns the bytes of a picture in a format of Graphviz, such as "svg". It runs the program `dot`,
// so that no one else needs or loads Graphviz, and throws std::runtime_error if that fails.
ONNX_LIGHT_ANALYSIS_API std::string Render(const Drawing& drawing, std::string_view format);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
