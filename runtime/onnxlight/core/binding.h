#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// The inputs and outputs of one caller's runs of a session, by their positions in its inputs() and
// outputs(). All that is set stays from run to run. One thread may use it at a time, and the
// session must outlive it. A position or a name that the session lacks is a BadInputError.
class ONNX_LIGHT_CORE_API Binding {
 public:
  explicit Binding(const RuntimeSession& session);
  Binding(Binding&&) noexcept;
  Binding& operator=(Binding&&) noexcept;
  ~Binding();

  // An unset value takes the input away.
  void SetInput(size_t input, Value value);
  void SetInput(std::string_view name, Value value) {
    SetInput(InputIndex(name), std::move(value));
  }
  const Value& input(size_t index) const;

  // Runs make only these outputs and the carried ones. They skip the nodes that those do not need,
  // and want no input that only such nodes read. Selecting the same again costs nothing.
  void SelectOutputs(std::span<const size_t> outputs);
  // As at first: every node runs.
  void SelectAllOutputs();

  // A run that makes the output leaves it in this writable host tensor, or throws if it has another
  // type or shape. Tensor() takes the buffer away. Where it is the memory of an input too, that
  // input is overwritten, in place if the kernels can. A failed run leaves its elements undefined.
  void SetOutputBuffer(size_t output, Tensor buffer);
  void SetOutputBuffer(std::string_view name, Tensor buffer) {
    SetOutputBuffer(OutputIndex(name), std::move(buffer));
  }

  // After each run the output becomes the input, which kernels may then extend or change in place,
  // unless you hold a copy of it. A run that fails after its inputs were accepted loses the carried
  // inputs, and later runs throw until each has been set again.
  void Carry(size_t output, size_t input);
  void Carry(std::string_view output, std::string_view input) {
    Carry(OutputIndex(output), InputIndex(input));
  }

  void Run(RuntimeContext& rt);

  // Of the last run. It is unset if that failed, or did not make it.
  const Value& output(size_t index) const;
  const Value& output(std::string_view name) const { return output(OutputIndex(name)); }
  // The same, after which the binding holds it only as a carried input.
  Value TakeOutput(size_t index);

  // Drops the inputs, the outputs and the buffers. What is selected and carried stays.
  void ClearValues();

 private:
  size_t InputIndex(std::string_view name) const;
  size_t OutputIndex(std::string_view name) const;

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
