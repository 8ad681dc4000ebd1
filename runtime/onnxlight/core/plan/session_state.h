#pragma once

#include <utility>

#include "onnxlight/core/plan/ports.h"
#include "onnxlight/core/plan/preparation.h"
#include "onnxlight/core/session.h"
#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

struct RuntimeSession::Impl {
  // The heap keeps what is freed between live blocks, and a server has those everywhere.
  struct HeapTrim {
    HeapTrim() = default;
    HeapTrim(const HeapTrim&) = delete;
    HeapTrim& operator=(const HeapTrim&) = delete;
    ~HeapTrim() {
      constexpr size_t kWorthwhileBytes = size_t{8} << 20;
      if (freed_bytes >= kWorthwhileBytes) wire::os::ReturnFreeMemory();
    }

    size_t freed_bytes = 0;
  };

  explicit Impl(ModelProto source) : model(std::move(source)) {}
  ~Impl() { trim.freed_bytes = preparation.constant_bytes(); }

  // Takes a value for each input, unset where none is given, and leaves one for each output.
  void Run(RuntimeContext& rt, std::vector<Value>& values);

  HeapTrim trim;  // First, so that it ends last.
  const ModelProto model;
  const Ports inputs = Ports::InputsOf(model);
  const Ports outputs = Ports::OutputsOf(model);
  Preparation preparation{model, inputs.list()};
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
