#include "tests/weights/fake_cuda.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <utility>
#include <vector>

// The primary context of a GPU.
struct CUctx_st {
  int device;
  bool exists = false;
};

struct CUstream_st {
  int device;
};

struct CUevent_st {
  int device;
  size_t copies_before = 0;
};

namespace fake_cuda {
namespace {

constexpr int kHost = -1;

struct Block {
  size_t size;
  int device;
};

struct Copy {
  void* target;
  const void* source;
  size_t size;
};

std::map<const char*, Block, std::greater<>> blocks;
std::deque<Copy> in_flight;
size_t copies_done = 0;
size_t events = 0;
CUctx_st contexts[] = {{0}, {1}};
thread_local std::vector<CUcontext> context_stack;  // The last is current.
thread_local cudaError_t last_error = cudaSuccess;

void UseDevice(int device) {
  contexts[device].exists = true;
  if (!context_stack.empty()) context_stack.pop_back();
  context_stack.push_back(&contexts[device]);
}

// For a call that needs a context: a thread that has none gets that of GPU 0.
int ActiveDevice() {
  if (context_stack.empty()) UseDevice(0);
  return context_stack.back()->device;
}

bool IsDefault(cudaStream_t stream) {
  return stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

template <class Action>
CUresult DriverCall(const char* name, Action action) {
  return watch.fails && watch.fails(name) ? CUDA_ERROR_UNKNOWN : action();
}

CUresult ContextOfStream(CUstream stream, CUcontext* context) {
  return DriverCall("cuStreamGetCtx", [&] {
    if (IsDefault(stream) && context_stack.empty()) return CUDA_ERROR_INVALID_CONTEXT;
    *context = IsDefault(stream) ? context_stack.back() : &contexts[stream->device];
    return CUDA_SUCCESS;
  });
}

CUresult PushContext(CUcontext context) {
  return DriverCall("cuCtxPushCurrent", [&] {
    context_stack.push_back(context);
    return CUDA_SUCCESS;
  });
}

CUresult PopContext(CUcontext* context) {
  *context = context_stack.at(context_stack.size() - 1);
  context_stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult CurrentContext(CUcontext* context) {
  *context = context_stack.empty() ? nullptr : context_stack.back();
  return CUDA_SUCCESS;
}

CUresult StateOfContext(CUdevice device, unsigned* /*flags*/, int* is_active) {
  *is_active = contexts[device].exists ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult DescribeError(CUresult /*error*/, const char** text) {
  *text = "a planted fault";
  return CUDA_SUCCESS;
}

void* DriverFunction(const std::string& name) {
  const std::map<std::string, void*> functions = {
      {"cuStreamGetCtx", reinterpret_cast<void*>(ContextOfStream)},
      {"cuCtxPushCurrent", reinterpret_cast<void*>(PushContext)},
      {"cuCtxPopCurrent", reinterpret_cast<void*>(PopContext)},
      {"cuCtxGetCurrent", reinterpret_cast<void*>(CurrentContext)},
      {"cuDevicePrimaryCtxGetState", reinterpret_cast<void*>(StateOfContext)},
      {"cuGetErrorString", reinterpret_cast<void*>(DescribeError)}};
  return functions.at(name);
}

template <class Action>
cudaError_t Call(const char* name, Action action) {
  if (watch.fails && watch.fails(name)) return last_error = cudaErrorUnknown;
  action();
  return cudaSuccess;
}

bool IsOn(int device, const void* data, size_t size) {
  const auto* start = static_cast<const char*>(data);
  const auto block = blocks.lower_bound(start);
  return block != blocks.end() && block->second.device == device &&
         start + size <= block->first + block->second.size;
}

int DeviceOf(cudaStream_t stream) {
  EXPECT_NE(stream, nullptr) << "not the caller's stream";
  return IsDefault(stream) ? ActiveDevice() : stream->device;
}

void RunCopies(size_t until) {
  for (; copies_done < until && !in_flight.empty(); ++copies_done, in_flight.pop_front()) {
    std::memcpy(in_flight.front().target, in_flight.front().source, in_flight.front().size);
  }
}

void* Allocate(size_t size, int device) {
  auto* data = static_cast<char*>(std::aligned_alloc(256, size / 256 * 256 + 256));
  blocks[data] = {size, device};
  return data;
}

cudaError_t Free(void* data, bool is_host) {
  ActiveDevice();
  if (data == nullptr) return cudaSuccess;
  EXPECT_TRUE(in_flight.empty()) << "freed while a copy is in flight";
  const auto block = blocks.find(static_cast<const char*>(data));
  if (block == blocks.end() || (block->second.device == kHost) != is_host) {
    ADD_FAILURE() << "freed twice, or by the wrong call";
    return cudaErrorInvalidValue;
  }
  blocks.erase(block);
  std::free(data);
  return cudaSuccess;
}

}  // namespace

Watch watch;

size_t CountResources() { return blocks.size() + events + in_flight.size(); }

void ResetContexts() {
  context_stack.clear();
  for (CUctx_st& context : contexts) context.exists = false;
}

}  // namespace fake_cuda

using namespace fake_cuda;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
const char* cudaGetErrorString(cudaError_t /*error*/) { return "a planted fault"; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*status*/) {
  EXPECT_LT(version, 12050U) << "cuStreamGetCtx has another parameter from then on";
#elif CUDART_VERSION >= 12000
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* /*status*/) {
#else
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function,
                                    unsigned long long /*flags*/) {
#endif
  return Call(__func__, [&] { *function = DriverFunction(name); });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return Call(__func__, [&] { *count = 2; });
}
cudaError_t cudaGetDevice(int* device) {
  return Call(__func__, [&] { *device = context_stack.empty() ? 0 : ActiveDevice(); });
}
cudaError_t cudaSetDevice(int device) {
  return Call(__func__, [&] { UseDevice(device); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return Call(__func__, [&] { *stream = new CUstream_st{ActiveDevice()}; });
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  return Call(__func__, [] { RunCopies(SIZE_MAX); });
}

cudaError_t cudaMalloc(void** data, size_t size) {
  return Call(__func__, [&] {
    *data = Allocate(size, ActiveDevice());
    ++watch.allocations;
  });
}
cudaError_t cudaHostAlloc(void** data, size_t size, unsigned /*flags*/) {
  return Call(__func__, [&] {
    ActiveDevice();
    *data = Allocate(size, kHost);
    watch.pinned_bytes += size;
  });
}
cudaError_t cudaFree(void* data) { return Free(data, false); }
cudaError_t cudaFreeHost(void* data) { return Free(data, true); }

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  EXPECT_EQ(kind, cudaMemcpyHostToDevice);
  EXPECT_TRUE(IsOn(kHost, source, size)) << "the source is not pinned";
  EXPECT_TRUE(IsOn(DeviceOf(stream), target, size)) << "the target is not on the stream's device";
  return Call(__func__, [&] {
    in_flight.push_back({target, source, size});
    ++watch.copies;
    watch.most_copies_in_flight = std::max(watch.most_copies_in_flight, in_flight.size());
  });
}
// It waits for no other stream, so it shows an upload that returned too early.
cudaError_t cudaMemcpy(void* target, const void* source, size_t size, cudaMemcpyKind /*kind*/) {
  EXPECT_TRUE(IsOn(0, source, size) || IsOn(1, source, size));
  return Call(__func__, [&] { std::memcpy(target, source, size); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return Call(__func__, [&] {
    *event = new CUevent_st{ActiveDevice()};
    ++events;
  });
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  EXPECT_EQ(event->device, DeviceOf(stream));
  return Call(__func__, [&] { event->copies_before = copies_done + in_flight.size(); });
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return Call(__func__, [&] { RunCopies(event->copies_before); });
}
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  --events;
  return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
