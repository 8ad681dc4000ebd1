#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/core/backend.h"
#include "onnxlight/core/report.h"
#include "onnxlight/core/runtime_context.h"
#include "onnxlight/onnx.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

using NamedValues = std::map<std::string, Value, std::less<>>;

// An input or output of a session.
struct Port {
  std::string name;
  const TypeProto* type = nullptr;  // Null if none is declared. It lives as long as the session.
  bool has_default = false;         // An initializer serves where no value is given.
};

// Runs a model, graph or function. Threads may share a session, each with its own context.
// Failures are a std::runtime_error, most of them of the types in wire/error.h.
class ONNX_LIGHT_CORE_API RuntimeSession {
 public:
  // Weights are shared with the argument, not copied.
  explicit RuntimeSession(ModelProto model);
  // A name that the graph reads and does not define is taken from the context.
  explicit RuntimeSession(GraphProto graph);
  explicit RuntimeSession(FunctionProto function);
  // Maps the file and its external data.
  static RuntimeSession Load(const utils::PathRef& path);

  RuntimeSession(RuntimeSession&&) noexcept;
  RuntimeSession& operator=(RuntimeSession&&) noexcept;
  ~RuntimeSession();

  // As it was given, before any rewrite.
  const ModelProto& model() const;
  const std::vector<Port>& inputs() const;
  const std::vector<Port>& outputs() const;
  // The position of a name in those lists, as a Binding takes it.
  std::optional<size_t> FindInput(std::string_view name) const;
  std::optional<size_t> FindOutput(std::string_view name) const;
  // The same, or a BadInputError that lists the names that there are.
  size_t InputIndex(std::string_view name) const;
  size_t OutputIndex(std::string_view name) const;

  // In place of the default backends; with none, the table's kernels run. Throws once the session
  // is prepared.
  void SetBackends(Backends backends);

  // Makes the plan and the kernels, which the first Run does otherwise. The error lists all the
  // operators that have no kernel.
  void Prepare(RuntimeContext& rt) const;

  // How the prepared session runs each node, and what it has met in its runs so far. Any thread may
  // call these two; they throw if the session is not prepared.
  SessionReport Report() const;
  // The report's warnings alone.
  std::vector<std::string> Warnings() const;

  // Reads the inputs from the context by name, and sets the outputs there.
  void Run(RuntimeContext& rt) const;
  NamedValues Run(const NamedValues& inputs, RuntimeContext& rt) const;
  // With a new context.
  NamedValues Run(const NamedValues& inputs) const;
  // Makes only these outputs, and skips the nodes that they do not need. binding.h has more ways.
  NamedValues Run(const NamedValues& inputs, const std::vector<std::string>& outputs,
                  RuntimeContext& rt) const;

 private:
  friend class Binding;

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Runs one node on values named in the context, and sets its outputs there.
ONNX_LIGHT_CORE_API void RunNode(const NodeProto& node, RuntimeContext& rt);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
