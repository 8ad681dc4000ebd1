#include "tests/weights/fake_cuda.h"

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <utility>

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
int current_device = 0;
cudaError_t last_error = cudaSuccess;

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
  const bool is_default = stream == cudaStreamLegacy || stream == cudaStreamPerThread;
  return is_default ? current_device : stream->device;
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

}  // namespace fake_cuda

using namespace fake_cuda;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
const char* cudaGetErrorString(cudaError_t /*error*/) { return "a planted fault"; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaGetDeviceCount(int* count) {
  return Call(__func__, [&] { *count = 2; });
}
cudaError_t cudaGetDevice(int* device) {
  return Call(__func__, [&] { *device = current_device; });
}
cudaError_t cudaSetDevice(int device) {
  return Call(__func__, [&] { current_device = device; });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return Call(__func__, [&] { *stream = new CUstream_st{current_device}; });
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}
extern "C" cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  if (watch.has_old_driver) return last_error = cudaErrorCallRequiresNewerDriver;
  return Call(__func__, [&] { *device = DeviceOf(stream); });
}
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  return Call(__func__, [] { RunCopies(SIZE_MAX); });
}

cudaError_t cudaMalloc(void** data, size_t size) {
  return Call(__func__, [&] {
    *data = Allocate(size, current_device);
    ++watch.allocations;
  });
}
cudaError_t cudaHostAlloc(void** data, size_t size, unsigned /*flags*/) {
  return Call(__func__, [&] {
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
    *event = new CUevent_st{current_device};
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
