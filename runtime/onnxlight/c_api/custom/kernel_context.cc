#include <algorithm>

#include "onnxlight/c_api/allocator.h"
#include "onnxlight/c_api/custom/kernel.h"
#include "onnxlight/c_api/serving.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

using namespace core::runtime;

size_t KernelContext_GetInputCount(const OrtKernelContext& context) {
  return context.inputs.size();
}
size_t KernelContext_GetOutputCount(const OrtKernelContext& context) {
  return context.outputs.size();
}

const OrtValue* KernelContext_GetInput(const OrtKernelContext& context, size_t index) {
  return index < context.inputs.size() && context.inputs[index] ? &*context.inputs[index] : nullptr;
}

OrtValue* KernelContext_GetOutput(OrtKernelContext& context, size_t index, const int64_t* sizes,
                                  size_t rank) {
  if (index >= context.outputs.size() || context.info.node.output(static_cast<int>(index)).empty())
    return nullptr;
  Shape shape = ShapeAt(sizes, rank);
  std::optional<OrtValue>& output = context.outputs[index];
  if (output && output->value().shape() == shape) return &*output;
  if (output) RefuseArgument({"output ", index, " is ", output->value().Describe(), " already"});
  const auto declared =
      static_cast<DataType>(context.info.types.outputs[index].tensor_type().elem_type());
  const DataType type = context.custom.OutputType(index, declared, context.input_types);
  if (type == kUndefined) {
    Refuse(ErrorClass::kFail,
           {"neither the operator nor the model gives the type of output ", index});
  }
  return &output.emplace(context.rt.Output(static_cast<int>(index), type, std::move(shape)));
}

void KernelContext_ParallelFor(const OrtKernelContext& context, void (*task)(void*, size_t),
                               size_t count, size_t most_batches, void* parameter) {
  if (task == nullptr) RefuseNull("KernelContext_ParallelFor");
  const size_t batches = most_batches != 0 ? std::min(most_batches, count) : count;
  const auto start = [&](size_t batch) {
    return count / batches * batch + std::min(batch, count % batches);
  };
  context.rt.ParallelTasks(static_cast<int64_t>(batches), [&](int64_t batch, int /*thread*/) {
    const size_t end = start(static_cast<size_t>(batch) + 1);
    for (size_t index = start(static_cast<size_t>(batch)); index < end; ++index)
      task(parameter, index);
  });
}

OrtAllocator* KernelContext_GetAllocator(const OrtKernelContext& context,
                                         const OrtMemoryInfo& memory) {
  RequirePlainCpu(memory);
  return LendAllocator(*context.info.session->allocator);
}

// The kernel frees it, with the allocator above.
void* KernelContext_GetScratchBuffer(const OrtKernelContext& context, const OrtMemoryInfo& memory,
                                     size_t bytes) {
  RequirePlainCpu(memory);
  return AllocateBytes(*context.info.session->allocator, bytes);
}

const OrtLogger* KernelContext_GetLogger(const OrtKernelContext& context) {
  return &context.info.session->logger;
}

// The CPU has no streams, and so none of their resources.
void* KernelContext_GetGPUComputeStream(const OrtKernelContext& /*context*/) { return nullptr; }
OrtSyncStream* KernelContext_GetSyncStream(const OrtKernelContext& /*context*/) { return nullptr; }

void* KernelContext_GetResource(const OrtKernelContext& /*context*/, int /*version*/, int id) {
  RefuseArgument({"the CPU has no resource ", id});
}

}  // namespace

void ServeKernelContexts(OrtApi& api) {
  SERVE(KernelContext_GetInputCount);
  SERVE(KernelContext_GetOutputCount);
  SERVE(KernelContext_GetInput);
  SERVE(KernelContext_GetOutput);
  SERVE(KernelContext_ParallelFor);
  SERVE(KernelContext_GetAllocator);
  SERVE(KernelContext_GetScratchBuffer);
  SERVE(KernelContext_GetLogger);
  SERVE(KernelContext_GetGPUComputeStream);
  SERVE(KernelContext_GetSyncStream);
  SERVE(KernelContext_GetResource);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
