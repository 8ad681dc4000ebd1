// RNN, GRU and LSTM.
#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

void Recurrent(RuleContext& c) {
  const std::string_view direction = c.String("direction", "forward");
  // The first GRU has the misspelling as its default.
  const bool is_one_way = direction == "forward" || direction == "foward" || direction == "reverse";
  c.RequireToRun(is_one_way || direction == "bidirectional",
                 {"direction is ", utils::Quoted(direction)});
  const int directions = direction == "bidirectional" ? 2 : 1;
  const Size hidden = c.Int("hidden_size", 0) > 0 ? c.Int("hidden_size") : c.Input(2).size(2);
  const Sizes x = c.Shape(0, 3);
  c.RequireToRun(!Clash(x[2], c.Input(1).size(2)), {"X and W differ in their number of features"});
  const bool is_batch_first = c.Int("layout", 0) != 0;
  c.SetShape(0, is_batch_first ? Sizes{x[0], x[1], directions, hidden}
                               : Sizes{x[0], directions, x[1], hidden});
  for (size_t state : {1, 2}) {
    c.SetShape(state,
               is_batch_first ? Sizes{x[0], directions, hidden} : Sizes{directions, x[1], hidden});
  }
}

}  // namespace

void AddRecurrentRules(RuleSet rules) { rules.Add("GRU LSTM RNN", Recurrent); }

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
