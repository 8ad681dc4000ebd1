#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <unordered_map>

#include "onnxlight/core/exchange.h"
#include "onnxlight/core/session.h"
#include "onnxlight/ir/functions.h"
#include "onnxlight/ir/pattern.h"
#include "onnxlight/passes/folding.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

namespace runtime = core::runtime;

int64_t WeightOf(const runtime::Tensor& tensor) {
  size_t bytes = tensor.byte_size();
  if (tensor.type() == tensors::kString) {
    for (const std::string& text : tensor.Values<std::string>()) bytes += text.size();
  }
  return static_cast<int64_t>(bytes);
}

bool HasInfiniteHalf(const runtime::Tensor& tensor) {
  if (tensor.type() != tensors::kFloat16) return false;
  return std::ranges::any_of(tensor.Values<runtime::Float16>(), [](runtime::Float16 value) {
    return std::isinf(static_cast<float>(value));
  });
}

// Shape or Size, which need only the sizes of their input.
bool ReadsOnlySizes(const ir::Node& node) {
  using ir::pattern::Any;
  static const ir::pattern::Pattern measured =
      ir::pattern::Op("Shape", Any()).Knowing({"start", "end"}) | ir::pattern::Op("Size", Any());
  return Find(measured, node.output()).has_value();
}

class Folder {
 public:
  Folder(const ir::Model& model, const FoldOptions& options, Folding& folding)
      : model_(model), options_(options), folding_(folding), functions_(model) {}

  bool Fold(ir::Node& node) {
    if (node.Is("Constant") || node.outputs().empty()) return false;
    const bool reads_shape = ReadsOnlySizes(node);
    const auto is_known = [](const ir::Value* in) {
      return in == nullptr || in->constant() != nullptr;
    };
    if (!reads_shape && !std::ranges::all_of(node.inputs(), is_known)) return false;
    // At run time, an optional that has an element looks just like a tensor.
    if (!functions_.IsDeterministic(node) || node.Is("Optional") ||
        (node.Is("DequantizeLinear") && !options_.fold_dequantize) ||
        (node.opset() > ops::NewestOpset(node.domain()) && !options_.fold_newer_opsets) ||
        (options_.keep && options_.keep(node))) {
      return false;
    }
    std::vector<TensorProto> results = reads_shape ? Measure(node) : Run(node);
    if (results.size() != node.outputs().size()) return false;

    ir::Graph& graph = node.graph();
    const std::vector<ir::Value*> inputs = node.inputs();
    const std::vector<ir::Value*> outputs = node.outputs();
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i] != nullptr) graph.MakeInitializer(outputs[i], std::move(results[i]));
    }
    graph.Remove(&node);
    for (ir::Value* value : inputs) {
      graph.RemoveIfUnused(value);
      if (value != nullptr && value->is_removed()) shared_operands_.erase(value);
    }
    for (ir::Value* value : outputs) {
      graph.RemoveIfUnused(value);
      if (value != nullptr && folding_.on_new_constant) folding_.on_new_constant(*value);
    }
    return true;
  }

 private:
  struct Operand {
    runtime::Tensor tensor;
    int64_t weight;
  };

  // Reading a constant may copy it, so one that many nodes read is kept.
  Operand Read(const ir::Value& value) {
    constexpr size_t kFewReaders = 4;
    const auto found = shared_operands_.find(&value);
    if (found != shared_operands_.end()) return found->second;
    const runtime::Tensor tensor = runtime::FromProto(*value.constant());
    Operand operand{tensor, WeightOf(tensor)};
    if (value.uses().size() > kFewReaders) shared_operands_.emplace(&value, operand);
    return operand;
  }

  // A runtime that keeps float between float16 nodes would get past that, if the node stays.
  bool OverflowsHalves(const ir::Node& node, const std::vector<runtime::Tensor>& results) {
    if (std::ranges::none_of(results, HasInfiniteHalf)) return false;
    bool reads_halves = false;
    for (const ir::Value* input : node.inputs()) {
      if (input == nullptr || input->data_type() != TensorProto::FLOAT16) continue;
      if (HasInfiniteHalf(Read(*input).tensor)) return false;
      reads_halves = true;
    }
    return reads_halves;
  }

  int64_t AllowedGrowth() const {
    constexpr int64_t kEndless = int64_t{1} << 56;  // Leaves room to add to it.
    const int64_t left =
        std::min(options_.max_total_growth_bytes, kEndless) - folding_.growth_bytes;
    return std::min({options_.max_growth_bytes, kEndless, left});
  }

  // A language model transposes its largest table, and the result would only be thrown away.
  bool WouldCopySharedWeights(const ir::Node& node) const {
    const ir::Value* input = node.input(0);
    return node.Is("Transpose") && input != nullptr && input->uses().size() > 1 &&
           std::ssize(input->constant()->raw_data()) > AllowedGrowth();
  }

  // Both return nothing where the node has to stay.
  std::vector<TensorProto> Measure(const ir::Node& node) const {
    const ir::Value* input = node.input(0);
    const bool is_sure = options_.trust_value_info || input->constant() != nullptr ||
                         (input->is_input() && &input->graph() == &model_.graph());
    const std::optional<ir::Shape> shape = is_sure ? input->shape() : std::nullopt;
    if (!shape) return {};
    // Runtimes take any shape for an input that is declared as a scalar.
    if (shape->empty() && input->is_input()) return {};
    const int64_t rank = std::ssize(*shape);
    const auto clamp = [&](int64_t axis) {
      return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    std::vector<int64_t> sizes;
    int64_t product = 1;
    for (int64_t i = clamp(node.Int("start", 0)); i < clamp(node.Int("end", rank)); ++i) {
      // Some exporters write 0 for a size that they do not know.
      const int64_t size = (*shape)[i].size();
      if (size < 0 || (size == 0 && input->constant() == nullptr)) return {};
      if (wire::MultiplyOverflows(product, size, &product)) return {};
      sizes.push_back(size);
    }
    if (node.Is("Size")) return {tensors::MakeTensor<int64_t>("", {}, {product})};
    return {tensors::MakeTensor("", {std::ssize(sizes)}, sizes)};
  }

  std::vector<TensorProto> Run(const ir::Node& node) {
    if (node.opset() < 1 || node.opset() > INT32_MAX || WouldCopySharedWeights(node)) return {};
    try {
      return RunOrThrow(node);
    } catch (const std::exception&) {
      // Then a run of the model reports it, if it ever gets to this node.
      return {};
    }
  }

  std::vector<TensorProto> RunOrThrow(const ir::Node& node) {
    context_.Clear();
    context_.SetOpset(node.domain(), static_cast<int>(node.opset()));
    // A value of a subgraph may have the name of an outer one, so the copy gets its own names.
    NodeProto proto = ir::encode_node_proto(node);
    std::set<const ir::Value*> seen;
    int64_t read = 0;
    int64_t freed = 0;
    for (int i = 0; i < proto.input_size(); ++i) {
      const ir::Value* input = node.input(i);
      if (input == nullptr) continue;
      const Operand operand = Read(*input);
      proto.set_input(i, "in" + std::to_string(i));
      context_.Set(proto.input(i), operand.tensor);
      if (!seen.insert(input).second) continue;
      read += operand.weight;
      const auto is_here = [&](const ir::Use& use) { return use.node == &node; };
      if (!input->is_exposed() && std::ranges::all_of(input->uses(), is_here)) {
        freed += operand.weight;
      }
    }
    for (int i = 0; i < proto.output_size(); ++i) {
      if (node.output(i) != nullptr) proto.set_output(i, "out" + std::to_string(i));
    }
    const int64_t allowed = AllowedGrowth();
    // Stops a huge result before it is allocated, and leaves room for a kernel's scratch memory.
    context_.set_memory_limit(
        static_cast<size_t>(4 * (read + std::max<int64_t>(allowed, 0)) + (4 << 20)));
    runtime::RunNode(proto, context_);

    std::vector<runtime::Tensor> tensors;
    int64_t growth = -freed;
    for (const std::string& name : proto.output()) {
      if (!name.empty() && !context_.Get(name).is_tensor()) return {};
      tensors.push_back(name.empty() ? runtime::Tensor() : context_.Get(name).tensor());
      growth += name.empty() ? 0 : WeightOf(tensors.back());
    }
    if (growth > allowed || OverflowsHalves(node, tensors)) return {};
    folding_.growth_bytes += growth;
    std::vector<TensorProto> results(tensors.size());
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (node.output(i) != nullptr) results[i] = runtime::ToProto(tensors[i]);
    }
    return results;
  }

  const ir::Model& model_;
  const FoldOptions& options_;
  Folding& folding_;
  ir::FunctionTable functions_;
  runtime::RuntimeContext context_;
  std::unordered_map<const ir::Value*, Operand> shared_operands_;
};

}  // namespace

size_t FoldConstants(ir::Model& model, const FoldOptions& options) {
  Folding folding;
  return FoldConstantsWithin(model, options, folding);
}

size_t FoldConstantsWithin(ir::Model& model, const FoldOptions& options, Folding& folding) {
  LiftConstants(model);
  Folder folder(model, options, folding);
  size_t folded = 0;
  for (const ir::Graph* graph : AllGraphs(model)) {
    for (ir::Node* node : graph->TopologicalOrder()) {
      if (!node->is_removed() && folder.Fold(*node)) ++folded;
    }
  }
  return folded;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
