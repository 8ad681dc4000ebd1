#include "onnxlight/ir/model.h"

#include <unordered_set>

#include "onnxlight/ops/functions.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

Function::Function() : body_(nullptr, &details_.opset_import()) { body_.is_function_body_ = true; }

Function::~Function() = default;

std::string Function::Describe() const { return ops::Describe(details_); }

Model::Model()
    : metadata_(std::make_unique<ModelMetadata>()),
      graph_(new Graph(nullptr, &metadata_->opset_imports)) {
  graph_->set_name("main");
}

Model::Model(int64_t opset) : Model() { SetOpset("", opset); }

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

void Model::SetOpset(std::string_view domain, int64_t version) {
  bool is_imported = false;
  for (OperatorSetIdProto& opset : metadata_->opset_imports) {
    if (NormalDomain(opset.domain()) != NormalDomain(domain)) continue;
    opset.set_version(version);
    is_imported = true;
  }
  if (is_imported) return;
  OperatorSetIdProto& opset = *metadata_->opset_imports.Add();
  opset.set_domain(domain);
  opset.set_version(version);
}

std::vector<Function*> Model::functions() const {
  std::vector<Function*> all;
  all.reserve(functions_.size());
  for (const auto& function : functions_) all.push_back(function.get());
  return all;
}

Function& Model::AddFunction(std::string_view name, std::string_view domain) {
  if (graph_->opset(domain) == 0) SetOpset(domain, 1);
  std::unique_ptr<Function> function(new Function());
  function->details_.set_name(name);
  function->details_.set_domain(domain);
  *function->details_.mutable_opset_import() = metadata_->opset_imports;
  return *functions_.emplace_back(std::move(function));
}

void Model::RemoveFunctions(const std::vector<Function*>& functions) {
  const std::unordered_set<Function*> doomed(functions.begin(), functions.end());
  std::erase_if(functions_, [&](const auto& function) { return doomed.contains(function.get()); });
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir
