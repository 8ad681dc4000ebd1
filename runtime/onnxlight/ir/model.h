#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/ir/graph.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// The IR version that is written when ModelMetadata::ir_version is 0.
inline constexpr int64_t DEFAULT_IR_VERSION = 10;

// The fields of the same names in ModelProto. They may be changed freely.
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

// An operator that the model defines by a graph. Its model owns it; see Model::AddFunction.
class ONNX_LIGHT_IR_API Function {
 public:
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  ~Function();

  // Nodes call it by this name and domain.
  const std::string& name() const { return details_.name(); }
  const std::string& domain() const { return details_.domain(); }
  // Its inputs, nodes and outputs.
  Graph& body() { return body_; }
  const Graph& body() const { return body_; }
  // Its other fields, such as attributes and opset imports. This message holds no nodes or values.
  const FunctionProto& details() const { return details_; }
  FunctionProto& mutable_details() { return details_; }
  // Returns text for a message, such as `function "local::Block"`.
  std::string Describe() const;

 private:
  friend class Decoder;
  friend class Model;

  Function();

  FunctionProto details_;
  Graph body_;
};

// A model that can be edited: its graph, its functions and its metadata. It owns all their graphs,
// nodes and values, and pointers to those stay valid when it is moved. Threads may read it at once,
// but an edit needs the model to itself.
class ONNX_LIGHT_IR_API Model {
 public:
  // Makes a model with an empty graph named "main", and no opset.
  Model();
  // The same, with an import of that version of the standard operators.
  explicit Model(int64_t opset);
  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  // The main graph.
  Graph& graph() { return *graph_; }
  const Graph& graph() const { return *graph_; }
  // The IR version, the opset imports, and the fields that describe the model.
  ModelMetadata& metadata() { return *metadata_; }
  const ModelMetadata& metadata() const { return *metadata_; }
  // Imports a domain, or changes the version of its import. No node is converted, and functions
  // keep their own imports.
  void SetOpset(std::string_view domain, int64_t version);
  // The fields that are only carried along, such as training info and unknown fields.
  const ModelProto& details() const { return details_; }
  ModelProto& mutable_details() { return details_; }

  // Returns the model's functions, in the order in which they are written.
  std::vector<Function*> functions() const;
  // Adds a function with an empty body and the model's opset imports. If the model does not import
  // `domain` yet, it gets version 1 of it.
  Function& AddFunction(std::string_view name, std::string_view domain);
  // Destroys these functions, so pointers into them become invalid. Nodes that call them stay.
  void RemoveFunctions(const std::vector<Function*>& functions);

 private:
  friend class Decoder;

  std::unique_ptr<ModelMetadata> metadata_;
  std::unique_ptr<Graph> graph_;
  std::vector<std::unique_ptr<Function>> functions_;
  ModelProto details_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ir
