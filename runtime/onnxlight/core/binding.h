// Repeated runs of a session, with inputs and outputs that are set once. See docs/running.md.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Holds one caller's inputs and outputs from run to run. They are identified by their positions in
// the session's inputs() and outputs(), or by name. One thread may use a binding at a time, and the
// session must outlive it. An unknown position or name is a BadInputError.
class ONNX_LIGHT_CORE_API Binding {
 public:
  explicit Binding(const RuntimeSession& session);
  Binding(Binding&&) noexcept;
  Binding& operator=(Binding&&) noexcept;
  ~Binding();

  // Sets an input for all later runs, and shares its elements. Value() removes the input. Its type
  // and shape are checked by the run.
  void SetInput(size_t input, Value value);
  void SetInput(std::string_view name, Value value) {
    SetInput(InputIndex(name), std::move(value));
  }
  // Returns what the next run will get as this input. It is unset if there is none.
  const Value& input(size_t index) const;

  // Makes later runs compute only these outputs and the carried ones. They skip the nodes that
  // those do not need, and require no input that only skipped nodes read. Selecting the same
  // outputs again costs nothing.
  void SelectOutputs(std::span<const size_t> outputs);
  // Undoes SelectOutputs, so that every node runs.
  void SelectAllOutputs();

  // Makes later runs leave the output in this tensor, and Tensor() undoes that. Throws a
  // BadInputError unless it is writable host memory. A run throws one if the output has another
  // type or shape, or if two buffers overlap. If an input lies in the same memory, that input is
  // overwritten, in place where the kernels can. A failed run leaves the elements undefined.
  void SetOutputBuffer(size_t output, Tensor buffer);
  void SetOutputBuffer(std::string_view name, Tensor buffer) {
    SetOutputBuffer(OutputIndex(name), std::move(buffer));
  }

  // Makes the output the value of the input after each run. Kernels may then extend or change it in
  // place, unless you hold a copy of it. If a run fails after its inputs were accepted, the carried
  // inputs are lost, and later runs throw until you have set each of them again.
  void Carry(size_t output, size_t input);
  void Carry(std::string_view output, std::string_view input) {
    Carry(OutputIndex(output), InputIndex(input));
  }

  // Runs the session, after dropping the outputs of the last run. It fails as RuntimeSession::Run
  // does.
  void Run(RuntimeContext& rt);

  // Returns an output of the last run, which is unset if that run failed or did not compute it. The
  // reference lasts until the next Run or ClearValues; copy the value to keep it.
  const Value& output(size_t index) const;
  const Value& output(std::string_view name) const { return output(OutputIndex(name)); }
  // Moves an output of the last run out of the binding. If it is carried, it stays the next input.
  Value TakeOutput(size_t index);

  // Drops the inputs, the outputs and the buffers. The choice of selected and carried outputs
  // stays.
  void ClearValues();

 private:
  size_t InputIndex(std::string_view name) const;
  size_t OutputIndex(std::string_view name) const;

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
