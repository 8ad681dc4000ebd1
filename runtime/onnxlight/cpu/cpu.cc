#include "onnxlight/cpu/cpu.h"

#include "onnxlight/cpu/attention/attention.h"
#include "onnxlight/cpu/convolution/operators.h"
#include "onnxlight/cpu/fusion/rewrite.h"
#include "onnxlight/cpu/gemm/operators.h"
#include "onnxlight/cpu/recurrent/recurrent.h"
#include "onnxlight/cpu/support/instruction_set.h"
#include "onnxlight/cpu/vector/vector.h"
#include "onnxlight/kernels/kernels.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

void RegisterBackend() {
  CurrentInstructionSet();  // Throws for a wrong ONNXLIGHT_CPU, here and not in a kernel.
  onnx_kernels::RegisterKernelFunctions();
  RegisterConvolution();
  RegisterIntegerConvolution();
  RegisterPooling();
  RegisterDense();
  RegisterIntegerDense();
  RegisterBlockDense();
  RegisterAttention();
  RegisterRecurrent();
  RegisterElementwise();
  RegisterMovement();
  RegisterNormalization();
  RegisterQuantization();
  RegisterSoftmax();
  RegisterRewrite();
}

const char* InstructionSetName() { return NameOf(CurrentInstructionSet()); }

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
