#include "onnxlight/analysis/draw/dot_graph.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "onnxlight/analysis/draw/subgraphs.h"
#include "onnxlight/analysis/wording.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::drawing {
namespace {

using wire::Concat;

constexpr int kMostListed = 6;
constexpr size_t kMostRows = 10;
constexpr size_t kLongestText = 56;
// Users copy the name of a value to cut a model there, so nearly every one should be whole.
constexpr size_t kLongestValueName = 120;
// Longer ones are made up by exporters, and say nothing.
constexpr size_t kLongestAxisName = 20;

// Text for an HTML-like label. A long name keeps its end, which is what tells it from others.
std::string Escape(std::string_view text, size_t longest = kLongestText) {
  std::string escaped;
  if (text.size() > longest) {
    text.remove_prefix(text.size() - longest);
    while (!text.empty() && (text[0] & 0xC0) == 0x80) text.remove_prefix(1);
    escaped = "…";
  }
  for (const char c : utils::Printable(text)) {
    if (c == '\\') {
      escaped += "\\\\";
    } else if (std::string_view("&<>\"'[]").find(c) != std::string_view::npos) {
      escaped += Concat({"&#", int{c}, ";"});
    } else {
      escaped += c;
    }
  }
  return escaped.empty() ? " " : escaped;
}

template <class Values, class ToText>
std::string ListText(const Values& values, ToText to_text) {
  std::string text;
  int count = 0;
  for (const auto& value : values) {
    if (count != 0) text += ", ";
    if (count++ == kMostListed) return "[" + text + "…]";
    text += to_text(value);
  }
  return "[" + text + "]";
}

std::string IntText(int64_t value) { return std::to_string(value); }

std::string TensorText(const TensorProto& tensor) {
  try {
    if (tensors::CountValues(tensor) > kMostListed) return TypeText(tensor);
    const bool integers = tensor.data_type() == TensorProto::INT64;
    const std::string list = integers ? ListText(tensors::ReadValues<int64_t>(tensor), IntText)
                                      : ListText(tensors::ReadValues<double>(tensor), NumberText);
    return tensor.dims().empty() ? list.substr(1, list.size() - 2) : list;
  } catch (const std::invalid_argument&) {
    return TypeText(tensor);
  }
}

// Empty for a graph, which is drawn on its own.
std::string AttributeText(const AttributeProto& attribute) {
  if (attribute.has_g() || !attribute.graphs().empty()) return "";
  if (attribute.has_i()) return IntText(attribute.i());
  if (attribute.has_f()) return NumberText(attribute.f());
  if (attribute.has_s())
    return attribute.s().size() <= 24 ? attribute.s() : SizeText(attribute.s().size());
  if (attribute.has_t()) return TensorText(attribute.t());
  if (!attribute.ints().empty()) return ListText(attribute.ints(), IntText);
  if (!attribute.floats().empty()) return ListText(attribute.floats(), NumberText);
  return AttributeProto::AttributeType_Name(attribute.type());
}

const char* ColourOf(const NodeProto& node) {
  constexpr std::pair<const char*, const char*> kFamilies[] = {
      {" Conv ConvTranspose ConvInteger QLinearConv Gemm MatMul MatMulInteger QLinearMatMul Einsum "
       "LSTM GRU RNN Attention ",
       "#cfe2f7"},
      {" Relu LeakyRelu PRelu Sigmoid Tanh Gelu Erf HardSwish HardSigmoid Softmax LogSoftmax Clip ",
       "#fbd9d3"},
      {" BatchNormalization LayerNormalization InstanceNormalization GroupNormalization "
       "RMSNormalization "
       "MaxPool AveragePool GlobalAveragePool GlobalMaxPool ReduceMean ",
       "#d5edd0"},
      {" If Loop Scan SequenceMap ", "#e6d9f2"}};
  for (const auto& [operators, colour] : kFamilies) {
    if (std::string_view(operators).find(" " + node.op_type() + " ") != std::string_view::npos)
      return colour;
  }
  return "#ececec";
}

// What is known of the values of one graph.
struct Scope {
  struct Value {
    std::string box;  // The one that gives it, once that is drawn.
    std::string type;
    std::string constant;  // Its text, if it is folded into its users.
    bool is_input = false;
    bool has_port = false;  // Its box then shows its name and type, and its edges need not.
  };

  Value& Find(const std::string& name) {
    for (Scope* scope = this; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->values.find(name); found != scope->values.end())
        return found->second;
    }
    return values[name];
  }

  Scope* outer = nullptr;
  std::unordered_map<std::string_view, Value> values{};
};

class DotWriter {
 public:
  explicit DotWriter(const Selection& chosen) : chosen_(chosen) {}

  Drawing Run(const GraphProto& graph) {
    Graph(graph, nullptr, "");
    return {Concat({"digraph model {\n"
                    "graph [fontname=Helvetica, fontsize=10, ranksep=0.25, nodesep=0.25, "
                    "newrank=true, nslimit=4, mclimit=0.5];\n"
                    "node [fontname=Helvetica, fontsize=11, shape=plain];\n"
                    "edge [fontname=Helvetica, fontsize=9, fontcolor=\"#555555\", "
                    "color=\"#777777\", arrowsize=0.6];\n",
                    boxes_, edges_, "}\n"}),
            operators_};
  }

 private:
  std::string NewBox(const std::string& attributes) {
    std::string id = Concat({"n", next_id_++});
    boxes_ += Concat({id, " [", attributes, "];\n"});
    return id;
  }

  // An input or output of the graph, or, dashed, a value that crosses the edge of the chosen part.
  std::string NewPort(const std::string& name, const std::string& type, bool is_real) {
    return NewBox(Concat(
        {"shape=box, height=0.3, fontsize=10, ",
         is_real ? "style=\"rounded,filled\", fillcolor=\"#fff3c4\"" : "style=\"rounded,dashed\"",
         ", label=<", Escape(name, kLongestValueName), type.empty() ? "" : "<br/>" + Escape(type),
         ">"}));
  }

  // `label` is escaped already.
  void Connect(const std::string& from, const std::string& to, const std::string& label,
               const char* style = "solid") {
    edges_ += Concat({from, " -> ", to, " [style=", style,
                      label.empty() ? "" : ", label=<" + label + ">", "];\n"});
  }

  static std::string EdgeLabel(const std::string& name, const Scope::Value& value) {
    if (value.has_port) return "";
    const auto line = [](const std::string& text) { return " " + text + R"(<br align="left"/>)"; };
    const std::string label = line(Escape(name, kLongestValueName));
    return value.type.empty() ? label : label + line(Escape(value.type));
  }

  void AddPort(const std::string& name, Scope::Value& value) {
    value.box = NewPort(name, value.constant.empty() ? value.type : value.constant, value.is_input);
    value.has_port = true;
  }

  void Feed(Scope& scope, const std::string& name, const std::string& user) {
    Scope::Value& value = scope.Find(name);
    if (value.box.empty()) AddPort(name, value);
    Connect(value.box, user, EdgeLabel(name, value));
  }

  size_t CountChosen(const GraphProto& graph) const {
    return static_cast<size_t>(std::ranges::count_if(
        graph.node(), [&](const NodeProto& node) { return chosen_.contains(&node); }));
  }

  static void Declare(const GraphProto& graph, Scope& scope) {
    for (const auto* list : {&graph.value_info(), &graph.input(), &graph.output()}) {
      for (const ValueInfoProto& value : *list) {
        if (value.has_type())
          scope.values[value.name()].type = TypeText(value.type(), kLongestAxisName);
      }
    }
    for (const ValueInfoProto& input : graph.input()) scope.values[input.name()].is_input = true;
    for (const TensorProto& tensor : graph.initializer())
      scope.values[tensor.name()].constant = TensorText(tensor);
    for (const SparseTensorProto& sparse : graph.sparse_initializer()) {
      scope.values[sparse.values().name()].constant = "sparse " + ListText(sparse.dims(), IntText);
    }
    for (const NodeProto& node : graph.node()) {
      for (const std::string& output : node.output()) scope.values.try_emplace(output);
      if (IsFoldedConstant(node))
        scope.values[node.output(0)].constant = AttributeText(node.attribute(0));
    }
  }

  std::string NewOperator(const NodeProto& node, Scope& scope) {
    std::vector<std::string> rows;
    for (int i = 0; i < node.input_size(); ++i) {
      const std::string& constant = scope.Find(node.input(i)).constant;
      if (!constant.empty()) rows.push_back(Concat({"in ", i, ": ", constant}));
    }
    for (const AttributeProto& attribute : node.attribute()) {
      if (const std::string text = AttributeText(attribute); !text.empty())
        rows.push_back(attribute.name() + " = " + text);
    }
    if (rows.size() > kMostRows) {
      rows[kMostRows - 1] = Concat({"and ", rows.size() - kMostRows + 1, " more"});
      rows.resize(kMostRows);
    }
    std::string label =
        Concat({R"(label=<<table border="1" cellborder="0" cellspacing="0" cellpadding="2" )",
                R"(color="#777777"><tr><td bgcolor=")", ColourOf(node), "\"><b>",
                Escape(OperatorText(node)), "</b></td></tr>"});
    const auto add_row = [&](const std::string& text, const char* colour) {
      label += Concat({"<tr><td align=\"left\"><font point-size=\"9\" color=\"", colour, "\">",
                       Escape(text), "</font></td></tr>"});
    };
    if (!node.name().empty()) add_row(node.name(), "#777777");
    for (const std::string& row : rows) add_row(row, "black");
    ++operators_;
    return NewBox(label + "</table>>");
  }

  // `owner` is the box of the node that has this graph as an attribute.
  void Graph(const GraphProto& graph, Scope* outer, const std::string& owner) {
    Scope scope{outer};
    Declare(graph, scope);
    const bool whole = std::cmp_equal(CountChosen(graph), graph.node_size());
    for (const ValueInfoProto& input : graph.input()) {
      Scope::Value& value = scope.values[input.name()];
      if (whole && value.constant.empty()) AddPort(input.name(), value);
    }
    std::vector<std::pair<const NodeProto*, std::string>> drawn;
    std::vector<const NodeProto*> hidden;
    for (const NodeProto& node : graph.node()) {
      if (IsFoldedConstant(node)) continue;
      if (!chosen_.contains(&node)) {
        hidden.push_back(&node);
        continue;
      }
      drawn.emplace_back(&node, NewOperator(node, scope));
      for (const std::string& output : node.output())
        scope.values[output].box = drawn.back().second;
    }
    std::unordered_set<std::string_view> leaving;
    for (const NodeProto* node : hidden) {
      for (const std::string& name : node->input()) {
        const Scope::Value& value = scope.Find(name);
        if (name.empty() || value.box.empty() || !leaving.insert(name).second) continue;
        Connect(value.box, NewPort(name, value.type, false), "", "dashed");
      }
    }
    for (const ValueInfoProto& output : graph.output()) {
      const Scope::Value& value = scope.Find(output.name());
      if (!whole && value.box.empty()) continue;
      const std::string port = NewPort(output.name(), value.type, true);
      if (value.box.empty()) {
        Feed(scope, output.name(), port);
      } else {
        Connect(value.box, port, "");
      }
      if (!owner.empty()) Connect(port, owner, "", "dotted");
    }
    for (const auto& [node, box] : drawn) Wire(*node, box, scope);
  }

  void Wire(const NodeProto& node, const std::string& box, Scope& scope) {
    for (const std::string& name : node.input()) {
      if (!name.empty() && scope.Find(name).constant.empty()) Feed(scope, name, box);
    }
    for (const NamedSubgraph& inner : NamedSubgraphsOf(node)) {
      if (CountChosen(*inner.graph) == 0 && !inner.graph->node().empty()) continue;
      boxes_ += Concat({"subgraph cluster_", next_id_++, " {\nlabel=<",
                        Escape(node.op_type() + " " + *inner.attribute),
                        ">; color=\"#9c7bbd\"; style=rounded;\n"});
      Graph(*inner.graph, &scope, box);
      boxes_ += "}\n";
    }
  }

  const Selection& chosen_;
  // Edges come last, since one written inside a cluster would pull its ends into it.
  std::string boxes_;
  std::string edges_;
  size_t next_id_ = 0;
  size_t operators_ = 0;
};

}  // namespace

Drawing ToDot(const GraphProto& graph, const Selection& chosen) {
  return DotWriter(chosen).Run(graph);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::drawing
