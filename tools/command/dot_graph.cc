#include "tools/command/dot_graph.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "onnxlight/wire/error.h"
#include "tools/command/describe.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

using wire::Concat;

constexpr int kMostListed = 6;
constexpr size_t kMostRows = 10;
constexpr size_t kLongestText = 56;
// Longer ones are made up by exporters, and say nothing.
constexpr size_t kLongestAxisName = 20;

// Text for an HTML-like label. A long name keeps its end, which is what tells it from others.
std::string Escape(std::string_view text) {
  std::string escaped;
  if (text.size() > kLongestText) {
    text.remove_prefix(text.size() - kLongestText);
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
  DotGraph Run(const GraphProto& graph, const std::vector<bool>& chosen) {
    Graph(graph, chosen, nullptr, "");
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
         ", label=<", Escape(name), type.empty() ? "" : "<br/>" + Escape(type), ">"}));
  }

  void Connect(const std::string& from, const std::string& to, const std::string& label,
               const char* style = "solid") {
    edges_ += Concat({from, " -> ", to, " [style=", style,
                      label.empty() ? "" : ", label=< " + Escape(label) + ">", "];\n"});
  }

  void Feed(Scope& scope, const std::string& name, const std::string& user) {
    Scope::Value& value = scope.Find(name);
    if (value.box.empty()) {
      value.box =
          NewPort(name, value.constant.empty() ? value.type : value.constant, value.is_input);
      value.type.clear();  // The port shows it.
    }
    Connect(value.box, user, value.type);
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
  void Graph(const GraphProto& graph, const std::vector<bool>& chosen, Scope* outer,
             const std::string& owner) {
    Scope scope{outer};
    Declare(graph, scope);
    const bool whole = std::ranges::count(chosen, false) == 0;
    for (const ValueInfoProto& input : graph.input()) {
      Scope::Value& value = scope.values[input.name()];
      if (whole && value.constant.empty())
        value.box = NewPort(input.name(), std::exchange(value.type, ""), true);
    }
    std::vector<std::pair<const NodeProto*, std::string>> drawn;
    std::vector<const NodeProto*> hidden;
    for (int i = 0; i < graph.node_size(); ++i) {
      const NodeProto& node = graph.node(i);
      if (IsFoldedConstant(node)) continue;
      if (!chosen[static_cast<size_t>(i)]) {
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
    for (const auto& [name, subgraph] : SubgraphsOf(node)) {
      boxes_ +=
          Concat({"subgraph cluster_", next_id_++, " {\nlabel=<",
                  Escape(node.op_type() + " " + name), ">; color=\"#9c7bbd\"; style=rounded;\n"});
      Graph(*subgraph, std::vector<bool>(static_cast<size_t>(subgraph->node_size()), true), &scope,
            box);
      boxes_ += "}\n";
    }
  }

  // Edges come last, since one written inside a cluster would pull its ends into it.
  std::string boxes_;
  std::string edges_;
  size_t next_id_ = 0;
  size_t operators_ = 0;
};

}  // namespace

bool IsFoldedConstant(const NodeProto& node) {
  return OperatorText(node) == "Constant" && node.output_size() == 1 && node.attribute_size() == 1;
}

DotGraph ToDot(const GraphProto& graph, const std::vector<bool>& chosen) {
  return DotWriter().Run(graph, chosen);
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
