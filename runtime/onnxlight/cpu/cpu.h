// Tuned versions of the hot operators, and fusions of the patterns that exporters write.
#pragma once

#include <cstdint>
#include <memory>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
struct Backend;
}

namespace ONNX_LIGHT_NAMESPACE::cpu {

enum class Precision : uint8_t {
  kFloat,
  // Products and convolutions round their factors to bfloat16 and sum in float, where the processor
  // has instructions for that. Elsewhere they stay in float, and the session's report says so.
  kBfloat16,
};

struct BackendOptions {
  Precision precision = Precision::kFloat;
  // Keeps MatMulNBits from rounding its activations to 8 bits, whatever its accuracy_level allows.
  bool float_activations = false;
};

// The backend "cpu", for RuntimeSession::SetBackends. This also registers the plain kernels, which
// it leaves the other nodes to. An entry of your own in the table wins over its kernels.
ONNX_LIGHT_CPU_API std::shared_ptr<const core::runtime::Backend> TunedBackend();
// The same with other options than the default ones.
ONNX_LIGHT_CPU_API std::shared_ptr<const core::runtime::Backend> TunedBackendWith(
    const BackendOptions& options);
// Makes TunedBackend() the last of the default backends, for the sessions that are prepared from
// now on.
ONNX_LIGHT_CPU_API void RegisterBackend();

// The instruction set in use: "avx512vnni", "avx512", "avx2", "neoni8mm", "neondot", "neon",
// "simd128" or "portable". It is the best that the processor has, or a lower one that the variable
// ONNXLIGHT_CPU names.
ONNX_LIGHT_CPU_API const char* InstructionSetName();

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
