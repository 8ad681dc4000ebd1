#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/ir/graph.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// Written where the metadata sets none.
inline constexpr int64_t DEFAULT_IR_VERSION = 10;

struct ModelMetadata {
  int64_t ir_version = 0;
  OpsetImports opset_imports;
  std::string producer_name;
  std::string producer_version;
  std::string domain;
  int64_t model_version = 0;
  std::string doc_string;
  utils::RepeatedPtrField<StringStringEntryProto> metadata_props;
};

// An operator that the model defines.
class ONNX_LIGHT_IR_API Function {
 public:
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  ~Function();

  const std::string& name() const { return details_.name(); }
  const std::string& domain() const { return details_.domain(); }
  Graph& body() { return body_; }
  const Graph& body() const { return body_; }
  // The other fields, such as attributes and opsets. It holds no nodes or values.
  const FunctionProto& details() const { return details_; }
  FunctionProto& mutable_details() { return details_; }
  // Such as `function "local::Block"`, for messages.
  std::string Describe() const;

 private:
  friend class Decoder;
  friend class Model;

  Function();

  FunctionProto details_;
  Graph body_;
};

// A graph, its functions and its metadata. Pointers into it stay valid when it is moved.
class ONNX_LIGHT_IR_API Model {
 public:
  Model();
  // Imports that version of the standard operators.
  explicit Model(int64_t opset);
  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  Graph& graph() { return *graph_; }
  const Graph& graph() const { return *graph_; }
  ModelMetadata& metadata() { return *metadata_; }
  const ModelMetadata& metadata() const { return *metadata_; }
  // Adds the import, or changes its version.
  void SetOpset(std::string_view domain, int64_t version);
  // What the IR only carries along, such as training info and unknown fields.
  const ModelProto& details() const { return details_; }
  ModelProto& mutable_details() { return details_; }

  std::vector<Function*> functions() const;
  // It starts with the model's opsets, and the model imports its domain.
  Function& AddFunction(std::string_view name, std::string_view domain);
  // Pointers into them end here.
  void RemoveFunctions(const std::vector<Function*>& functions);

 private:
  friend class Decoder;

  std::unique_ptr<ModelMetadata> metadata_;
  std::unique_ptr<Graph> graph_;
  std::vector<std::unique_ptr<Function>> functions_;
  ModelProto details_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ir
