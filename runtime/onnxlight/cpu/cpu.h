// The CPU backend, which has vectorized kernels for the operators that take the most time, and
// fuses the groups of nodes that exporters write. See docs/cpu-backend.md.
#pragma once

#include <cstdint>
#include <memory>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
struct Backend;
}

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The type in which matrix products and convolutions multiply.
enum class Precision : uint8_t {
  kFloat,
  // They round their operands to bfloat16 and sum in float, if the processor has instructions for
  // that. Otherwise they stay in float, and the session has a warning.
  kBfloat16,
};

// The choices between speed and accuracy, for TunedBackendWith.
struct BackendOptions {
  Precision precision = Precision::kFloat;
  // Keeps MatMulNBits from rounding its activations to 8 bits, whatever its accuracy_level allows.
  bool float_activations = false;
};

// Returns the backend, which is named "cpu", for RuntimeSession::SetBackends. Any number of
// sessions may share it. This also registers the plain kernels, to which the backend leaves the
// other nodes. An entry of your own in the dispatch table wins over the backend's kernels. Throws a
// std::runtime_error if the environment variable ONNXLIGHT_CPU names no instruction set.
ONNX_LIGHT_CPU_API std::shared_ptr<const core::runtime::Backend> TunedBackend();
// Does the same, but returns a new backend that has these options.
ONNX_LIGHT_CPU_API std::shared_ptr<const core::runtime::Backend> TunedBackendWith(
    const BackendOptions& options);
// Makes TunedBackend() the last of the default backends, for the sessions that are prepared from
// now on. It throws as that function does, and calling it again does no harm.
ONNX_LIGHT_CPU_API void RegisterBackend();

// Returns the instruction set in use: "avx512vnni", "avx512", "avx2", "neoni8mm", "neondot",
// "neon", "simd128" or "portable". It is the best that the processor has, or a lower one that
// ONNXLIGHT_CPU names. The choice is made once for the process. Throws as TunedBackend does.
ONNX_LIGHT_CPU_API const char* InstructionSetName();

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
