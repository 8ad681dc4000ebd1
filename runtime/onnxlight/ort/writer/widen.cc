#include "onnxlight/ort/writer/widen.h"

#include <unordered_map>

#include "onnxlight/ort/writer/kernels.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

bool HoldsHalves(const ir::Value* value) { return value != nullptr && IsHalf(value->data_type()); }

void WidenTypeAttributes(ir::Node& node) {
  for (const char* name : {"dtype", "output_dtype", "output_datatype", "stash_type"}) {
    if (IsHalf(node.Int(name, 0))) node.SetAttribute({name, int32_t{tensors::kFloat}});
  }
}

class Widener {
 public:
  explicit Widener(ir::Graph& graph) : graph_(graph) {}

  void Widen(ir::Node& node) {
    WidenTypeAttributes(node);
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (HoldsHalves(node.input(i))) node.SetInput(i, TwinOf(*node.input(i), node));
    }
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      ir::Value* half = node.output(i);
      if (!HoldsHalves(half)) continue;
      ir::Node* cast = graph_.InsertNode(node.next(), "Cast", {}, {{"to", half->data_type()}});
      // The two swap their outputs.
      ir::Value* twin = MakeTwin(*cast->output(), *half);
      cast->SetInput(0, twin);
      cast->SetOutput(0, half);
      node.SetOutput(i, twin);
      narrowing_.push_back(cast);
    }
  }

  void RemoveUnreadCasts() {
    for (ir::Node* cast : narrowing_) {
      if (cast->output()->is_unused()) graph_.Remove(cast);
    }
  }

 private:
  ir::Value* TwinOf(ir::Value& half, ir::Node& reader) {
    if (const auto found = twins_.find(&half); found != twins_.end()) return found->second;
    ir::Node* cast =
        graph_.InsertNode(&reader, "Cast", {&half}, {{"to", int32_t{tensors::kFloat}}});
    return MakeTwin(*cast->output(), half);
  }

  ir::Value* MakeTwin(ir::Value& twin, const ir::Value& half) {
    TypeProto type = *half.type();
    type.mutable_tensor_type()->set_elem_type(tensors::kFloat);
    twin.set_type(std::move(type));
    twin.set_name(graph_.FreshName(half.name() + "_float"));
    return twins_[&half] = &twin;
  }

  ir::Graph& graph_;
  // The float form of each 16-bit value.
  std::unordered_map<const ir::Value*, ir::Value*> twins_;
  std::vector<ir::Node*> narrowing_;
};

}  // namespace

void WidenNodes(ir::Graph& graph) {
  Widener widener(graph);
  for (ir::Node* node : graph.TopologicalOrder()) {
    if (SupportOf(*node) == Support::kWiden) widener.Widen(*node);
  }
  widener.RemoveUnreadCasts();
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
