#include <set>

#include "onnxlight/ir/functions.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

size_t CountNodesAndInitializers(ir::Model& model) {
  size_t count = 0;
  for (const ir::Graph* graph : AllGraphs(model)) {
    count += graph->node_count() + graph->initializers().size();
  }
  return count;
}

}  // namespace

size_t RemoveDeadNodes(ir::Model& model) {
  const size_t before = CountNodesAndInitializers(model);
  for (ir::Graph* graph : AllGraphs(model)) {
    // A node with no outputs at all can only be there for an effect, and stays.
    for (ir::Node* node : graph->nodes()) {
      for (size_t i = 0; i < node->outputs().size(); ++i) {
        if (node->output(i) == nullptr) continue;
        graph->RemoveIfUnused(node->output(i));
        break;
      }
    }
    for (ir::Value* value : graph->initializers()) graph->RemoveIfUnused(value);
  }
  return before - CountNodesAndInitializers(model);
}

size_t RemoveUnusedFunctions(ir::Model& model) {
  // Training graphs may call any of them.
  if (model.functions().empty() || !model.details().training_info().empty()) return 0;
  const ir::FunctionTable table(model);
  std::set<ir::Function*> reached;
  for (std::vector<ir::Function*> pending = table.Callees(model.graph()); !pending.empty();) {
    ir::Function* function = pending.back();
    pending.pop_back();
    if (!reached.insert(function).second) continue;
    // A graph that is an attribute's default is not decoded, and may call any of them too.
    for (const AttributeProto& fallback : function->details().attribute_proto()) {
      if (fallback.has_g() || !fallback.graphs().empty()) return 0;
    }
    for (ir::Function* callee : table.Callees(function->body())) pending.push_back(callee);
  }
  std::vector<ir::Function*> unused = model.functions();
  std::erase_if(unused, [&](ir::Function* function) { return reached.contains(function); });

  std::set<std::string, std::less<>> idle_domains;
  for (const ir::Function* function : unused) idle_domains.insert(function->domain());
  model.RemoveFunctions(unused);
  for (const ir::Graph* graph : AllGraphs(model)) {
    for (const ir::Node* node : graph->nodes()) idle_domains.erase(node->domain());
  }
  ir::OpsetImports& imports = model.metadata().opset_imports;
  for (int i = imports.size(); i-- > 0;) {
    const std::string_view domain = ir::NormalDomain(imports[i].domain());
    if (!domain.empty() && idle_domains.contains(domain)) imports.DeleteSubrange(i, 1);
  }
  return unused.size();
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
