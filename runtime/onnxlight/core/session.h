// Loads a model and runs it. docs/running.md is the guide.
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

// The inputs or outputs of a run, by name.
using NamedValues = std::map<std::string, Value, std::less<>>;

// An input or output of a session, as the model declares it.
struct Port {
  std::string name;
  // The declared type, or null if there is none. It lives as long as the session.
  const TypeProto* type = nullptr;
  // Whether an initializer supplies the value when the caller gives none.
  bool has_default = false;
};

// Runs a model, a graph or a function. Threads may share a session if each has its own context.
// Every failure is a std::runtime_error, and leaves the session and the context usable. Most are a
// BadModelError, an UnsupportedError or a BadInputError; a run may also throw MemoryLimitError or
// RunCancelled.
class ONNX_LIGHT_CORE_API RuntimeSession {
 public:
  // The session keeps the model. If you pass a copy, the two share their weights. The graph is not
  // checked until the session is prepared.
  explicit RuntimeSession(ModelProto model);
  // A name that the graph reads and does not define becomes an input. The opsets are those of the
  // context that prepares the session. No backend rewrites a bare graph.
  explicit RuntimeSession(GraphProto graph);
  // The attributes of the function take their defaults. No backend rewrites a bare function.
  explicit RuntimeSession(FunctionProto function);
  // Maps a model file and its external data into memory. Do not overwrite their bytes while the
  // session or an output of it lives. Throws if a file cannot be read or parsed.
  static RuntimeSession Load(const utils::PathRef& path);

  RuntimeSession(RuntimeSession&&) noexcept;
  RuntimeSession& operator=(RuntimeSession&&) noexcept;
  ~RuntimeSession();

  // Returns the model as it was given, before any rewrite. It lives as long as the session.
  const ModelProto& model() const;
  // These list the inputs and outputs in the model's order, and live as long as the session.
  const std::vector<Port>& inputs() const;
  const std::vector<Port>& outputs() const;
  // These return the position of a name in those lists, as a Binding takes it, or nothing if the
  // name is unknown.
  std::optional<size_t> FindInput(std::string_view name) const;
  std::optional<size_t> FindOutput(std::string_view name) const;
  // These do the same, but throw a BadInputError that lists the known names.
  size_t InputIndex(std::string_view name) const;
  size_t OutputIndex(std::string_view name) const;

  // Makes the session use these backends instead of the process's defaults. With an empty list,
  // only the dispatch table's kernels run. Throws a BadInputError if a backend is null, or if the
  // session is already prepared.
  void SetBackends(Backends backends);

  // Plans the model and builds its kernels, which the first Run does otherwise. The context gives
  // the threads, the device and the memory limit for that, and need not be kept. If operators have
  // no kernel, an UnsupportedError lists them all.
  void Prepare(RuntimeContext& rt) const;

  // Tells how each node runs, and which slower paths the runs so far have taken. Any thread may
  // call it. Throws a BadInputError if the session is not prepared.
  SessionReport Report() const;
  // Does the same, but returns only the report's warnings.
  std::vector<std::string> Warnings() const;

  // Reads the inputs from the context by name, and stores the outputs there.
  void Run(RuntimeContext& rt) const;
  // Returns all outputs. They stay valid after later runs, and after the context and the session
  // are gone. The inputs are never written, but an output may share their memory. An input that is
  // missing, unknown or of the wrong type or shape is a BadInputError.
  NamedValues Run(const NamedValues& inputs, RuntimeContext& rt) const;
  // Does the same with a new context, so it uses one thread and reuses no buffer.
  NamedValues Run(const NamedValues& inputs) const;
  // Computes only the outputs with these names, and skips the nodes that they do not need.
  NamedValues Run(const NamedValues& inputs, const std::vector<std::string>& outputs,
                  RuntimeContext& rt) const;

 private:
  friend class Binding;

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Runs one node on the values that the context has under the names of its inputs, and stores its
// outputs there. Each call prepares a new session, and fails as that session does.
ONNX_LIGHT_CORE_API void RunNode(const NodeProto& node, RuntimeContext& rt);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
