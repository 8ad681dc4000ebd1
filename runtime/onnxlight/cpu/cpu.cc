#include "onnxlight/cpu/cpu.h"

#include "onnxlight/cpu/attention/attention.h"
#include "onnxlight/cpu/convolution/byte_pooling.h"
#include "onnxlight/cpu/convolution/operators.h"
#include "onnxlight/cpu/fusion/rewrite.h"
#include "onnxlight/cpu/gemm/operators.h"
#include "onnxlight/cpu/recurrent/recurrent.h"
#include "onnxlight/cpu/support/instruction_set.h"
#include "onnxlight/cpu/support/options.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/byte_arithmetic.h"
#include "onnxlight/cpu/vector/byte_table.h"
#include "onnxlight/cpu/vector/formula.h"
#include "onnxlight/cpu/vector/images.h"
#include "onnxlight/cpu/vector/reduction.h"
#include "onnxlight/cpu/vector/vector.h"
#include "onnxlight/kernels/kernels.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

Backend AssembleBackend() {
  Backend backend{.name = kBackendName, .rewrite = RewriteModel};
  RegisterConvolution(backend);
  RegisterIntegerConvolution(backend);
  RegisterPooling(backend);
  RegisterBytePooling(backend);
  RegisterDense(backend);
  RegisterEmbedding(backend);
  RegisterIntegerDense(backend);
  RegisterBlockDense(backend);
  RegisterBlockGather(backend);
  RegisterAttention(backend);
  RegisterRecurrent(backend);
  RegisterElementwise(backend);
  RegisterFormula(backend);
  RegisterImageMoments(backend);
  RegisterMovement(backend);
  RegisterNormalization(backend);
  RegisterPhase(backend);
  RegisterQuantization(backend);
  RegisterByteArithmetic(backend);
  RegisterByteMap(backend);
  RegisterRotary(backend);
  RegisterSkipNorms(backend);
  RegisterRearrange(backend);
  RegisterReductions(backend);
  RegisterSoftmax(backend);
  return backend;
}

}  // namespace

std::shared_ptr<const Backend> TunedBackend() {
  CurrentInstructionSet();  // Throws for a wrong ONNXLIGHT_CPU, here and not in a kernel.
  onnx_kernels::RegisterKernelFunctions();
  static const auto backend = std::make_shared<const Backend>(AssembleBackend());
  return backend;
}

std::shared_ptr<const Backend> TunedBackendWith(const BackendOptions& options) {
  auto backend = std::make_shared<Backend>(*TunedBackend());
  SetOptions(*backend, options);
  return backend;
}

void RegisterBackend() { AddDefaultBackend(TunedBackend(), Precedence::kLast); }

const char* InstructionSetName() { return NameOf(CurrentInstructionSet()); }

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
