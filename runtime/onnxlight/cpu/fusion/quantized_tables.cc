// Any formula of single elements that leads from one tensor of bytes to another is a table. The
// plain kernels fill it, so it gives just what they would.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <unordered_map>

#include "onnxlight/core/exchange.h"
#include "onnxlight/core/session.h"
#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/moves.h"
#include "onnxlight/cpu/fusion/operator_kinds.h"
#include "onnxlight/cpu/fusion/original.h"
#include "onnxlight/cpu/fusion/quantized.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/byte_table.h"
#include "onnxlight/cpu/vector/vector.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool IsMicrosofts(const ir::Node& node, std::string_view first, std::string_view second) {
  return node.Is(first, ops::kMicrosoftDomain) || node.Is(second, ops::kMicrosoftDomain);
}

// Which inputs have the elements, if it works on each alone. The others are parameters.
std::vector<size_t> ElementInputsOf(const ir::Node& node) {
  if (node.outputs().size() != 1 || node.output() == nullptr) return {};
  if (node.Is("Activation", kFusedDomain)) return {0};
  const ops::Operator* op = KnownOperatorOf(node);
  if (op == nullptr || op->Is(ops::kRandom)) return {};
  if (IsMicrosofts(node, "QLinearAdd", "QLinearMul")) return {0, 3};
  if (IsMicrosofts(node, "QLinearSigmoid", "QLinearLeakyRelu")) return {0};
  if (node.Is("QuantizeLinear") || node.Is("DequantizeLinear")) {
    return node.Int("block_size", 0) == 0 ? std::vector<size_t>{0} : std::vector<size_t>();
  }
  if (op->Is(ops::kUnary)) return {0};
  std::vector<size_t> all(op->Is(ops::kBroadcast) ? node.inputs().size() : 0);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

bool HasOneElement(const TensorProto* constant) {
  constexpr int kMostRank = 8;  // That ByteMap gives a result for the sake of its constants.
  return constant != nullptr && constant->dims_size() <= kMostRank &&
         std::ranges::count(constant->dims(), 1) == constant->dims_size();
}

// The type of a zero point or of a Cast, if that is a byte; or else kUndefined.
DataType ByteTypeOf(int64_t type) {
  return type == kUint8 || type == kInt8 ? static_cast<DataType>(type) : kUndefined;
}

DataType ByteTypeOf(const ir::Value* value) {
  return value != nullptr ? ByteTypeOf(value->data_type()) : kUndefined;
}

DataType ByteResultOf(const ir::Node& node) {
  if (node.Is("Cast")) return ByteTypeOf(node.Int("to", 0));
  if (node.Is("QuantizeLinear") || node.op_type().starts_with("QLinear")) {
    return ByteTypeOf(node.input(2));
  }
  return kUndefined;
}

using NodePlaces = std::unordered_map<const ir::Node*, size_t>;

// A formula, as it grows backward from its last node.
class ByteFormulaFinder {
 public:
  struct Found {
    ir::Value* argument = nullptr;
    DataType type = kUndefined;
    int least_rank = 0;
  };

  explicit ByteFormulaFinder(const NodePlaces& places) : places_(places) {}

  // The longest one that has a single argument of bytes.
  Found Find(ir::Node& last) {
    constexpr size_t kMostNodes = 40;
    Found longest;
    for (ir::Node* node = &last; node != nullptr && nodes_.size() < kMostNodes; node = Next()) {
      if (!Add(*node)) break;
      if (arguments_.size() != 1) continue;
      if (const DataType type = TypeOf(*arguments_[0]); type != kUndefined) {
        longest = {arguments_[0], type, least_rank_};
      }
    }
    return longest;
  }

 private:
  bool Contains(const ir::Node* node) const { return std::ranges::count(nodes_, node) != 0; }

  bool Add(ir::Node& node) {
    const std::vector<size_t> operands = ElementInputsOf(node);
    if (operands.empty() || std::ranges::max(operands) >= node.inputs().size()) return false;
    nodes_.push_back(&node);
    std::erase(arguments_, node.output());
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      ir::Value* input = node.input(i);
      const TensorProto* constant = ConstantOf(input);
      if (std::ranges::count(operands, i) == 0) {
        if (input != nullptr && !HasOneElement(constant)) return false;
      } else if (HasOneElement(constant)) {
        least_rank_ = std::max(least_rank_, constant->dims_size());
      } else if (input == nullptr || constant != nullptr) {
        return false;
      } else if (!Contains(input->producer()) && std::ranges::count(arguments_, input) == 0) {
        arguments_.push_back(input);
      }
    }
    return true;
  }

  // Whether nothing else reads it, not even through a DequantizeLinear of the formula.
  bool Owns(const ir::Value& value) const {
    return !value.is_exposed() && std::ranges::all_of(value.uses(), [&](const ir::Use& use) {
      return Contains(use.node) && (!use.node->Is("DequantizeLinear") || Owns(*use.node->output()));
    });
  }

  // A DequantizeLinear, which may stay for other readers; or else the last node whose result it
  // owns, so that the branches of the formula meet.
  ir::Node* Next() const {
    ir::Node* last = nullptr;
    for (const ir::Value* value : arguments_) {
      ir::Node* node = value->producer();
      if (!places_.contains(node) || ElementInputsOf(*node).empty()) continue;
      if (node->Is("DequantizeLinear")) return node;
      if (Owns(*value) && (last == nullptr || places_.at(node) > places_.at(last))) last = node;
    }
    return last;
  }

  DataType TypeOf(const ir::Value& value) const {
    for (const ir::Use& use : value.uses()) {
      const bool has_zero =
          use.node->Is("DequantizeLinear") || use.node->op_type().starts_with("QLinear");
      if (has_zero && Contains(use.node)) return ByteTypeOf(use.node->input(use.index + 2));
    }
    const ir::Node* producer = value.producer("QuantizeLinear");
    return ByteTypeOf(producer != nullptr ? producer->input(2) : &value);
  }

  const NodePlaces& places_;
  std::vector<ir::Node*> nodes_;
  std::vector<ir::Value*> arguments_;
  int least_rank_ = 0;
};

// An earlier fusion may have made an Activation of some of the nodes.
std::shared_ptr<const Backend> OnlyActivations() {
  Backend backend{.name = kBackendName};
  RegisterElementwise(backend);
  const std::string kept = KernelKey(kFusedDomain, "Activation");
  std::erase_if(backend.kernels, [&](const auto& entry) { return entry.first != kept; });
  return std::make_shared<const Backend>(std::move(backend));
}

Tensor AllCodes(DataType type) {
  Tensor codes(type, {ByteTable::kSize});
  auto* first = static_cast<uint8_t*>(codes.mutable_bytes());
  std::iota(first, first + ByteTable::kSize, uint8_t{0});
  return codes;
}

Tensor Evaluate(const Original& formula, const Tensor& argument) {
  FunctionProto function;
  Require(function.ParseFromString(formula.function), {"the formula is no function"});
  const std::string input = function.input(0);
  const std::string output = function.output(0);
  static const std::shared_ptr<const Backend> backend = OnlyActivations();
  RuntimeSession session(std::move(function));
  session.SetBackends({backend});
  RuntimeContext rt;
  rt.set_num_threads(1);
  return session.Run({{input, argument}}, rt).at(output).tensor().Reshaped(argument.shape());
}

// The commonest formula, which needs no session.
bool UndoesDequantization(const ir::Node& node) {
  const std::optional<ByteScheme> scheme = SchemeOfQuantization(&node);
  return scheme && scheme == SchemeOfDequantized(node.input(0));
}

void Tabulate(Rewriter& rewriter, ir::Node& last, const NodePlaces& places) {
  if (UndoesDequantization(last)) return ReplaceByValue(last, last.input(0)->producer()->input(0));
  const ByteFormulaFinder::Found found = ByteFormulaFinder(places).Find(last);
  if (found.argument == nullptr) return;
  const Original formula = OriginalBetween({found.argument}, last);
  const Tensor codes = AllCodes(found.type);
  Tensor table;
  try {
    table = Evaluate(formula, codes);
  } catch (const std::runtime_error& error) {
    // The run may never meet the code that it fails on.
    return rewriter.Leave(last, "a table", error.what());
  }
  if (!IsByte(table.type())) return;
  if (table.type() == found.type && found.least_rank == 0 &&
      std::memcmp(table.bytes(), codes.bytes(), ByteTable::kSize) == 0) {
    return ReplaceByValue(last, found.argument);
  }
  rewriter.Replace(last, {"ByteMap", kFusedDomain}, {found.argument},
                   {{kTableAttribute, ToProto(table)},
                    {"from", int{found.type}},
                    {"least_rank", found.least_rank}},
                   formula.nodes);
}

}  // namespace

void FuseByteTables(Rewriter& rewriter) {
  for (const ir::Graph* graph : rewriter.graphs()) {
    // From the last, so that each formula is found whole.
    const std::vector<ir::Node*> nodes(graph->nodes().begin(), graph->nodes().end());
    NodePlaces places;
    for (const ir::Node* node : nodes) places.emplace(node, places.size());
    std::for_each(nodes.rbegin(), nodes.rend(), [&](ir::Node* node) {
      if (!node->is_removed() && node->output() != nullptr && ByteResultOf(*node) != kUndefined) {
        Tabulate(rewriter, *node, places);
      }
    });
  }
}

void JoinByteTable(Rewriter& rewriter, ir::Node& map) {
  ir::Node* producer = map.input(0)->producer();
  if (producer == nullptr || producer->domain() != kFusedDomain ||
      map.input(0)->sole_user() != &map || producer->attribute(kTableAttribute) != nullptr) {
    return;
  }
  int rank = 0;
  if (producer->op_type() == "IntegerConvolution") {
    rank = producer->input(1)->constant()->dims_size();
  } else if (producer->op_type() != "ByteAdd" && producer->op_type() != "ByteMul") {
    return;
  }
  const NodeProto proto = WithAttributes(*producer);
  Attributes attrs(proto);
  const std::optional<ByteScheme> scheme = ByteScheme::Read(attrs, kResultSchemeAttribute);
  if (!scheme || scheme->type() != map.Int("from", 0) || map.Int("least_rank", 0) > rank) return;
  std::vector<ir::Attribute> attributes = producer->attributes();
  attributes.push_back(*map.attribute(kTableAttribute));
  const std::string name = producer->name();
  rewriter
      .Replace(map, {producer->op_type(), kFusedDomain}, producer->inputs(), std::move(attributes),
               {producer, &map})
      .set_name(name);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
