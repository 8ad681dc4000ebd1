#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <optional>

#include "onnxlight/system/error.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/weights/cuda_context.h"
#include "onnxlight/weights/external_weight_manager.h"
#include "onnxlight/weights/upload.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

using core::runtime::Tensor;
using cuda::Check;
using cuda::Dismiss;

// What cudaMalloc gives, and DLPack asks for.
constexpr uint64_t kAlignment = 256;
// Large enough to hide the cost of a call; small enough to be pinned quickly.
constexpr uint64_t kStagingSize = uint64_t{4} << 20;

// The bytes of a file. Reading them is faster than faulting its mapping in, but only the mapping
// still has them once a save has replaced the file.
class Source {
 public:
  explicit Source(const SafetensorsFile& file) {
    try {
      disk_ = file.Reopen();
    } catch (const std::runtime_error&) {
      if (!file.IsReplaced()) throw;
      mapped_ = file.bytes();
    }
  }

  void ReadAt(uint64_t offset, char* buffer, uint64_t size) const {
    if (mapped_.empty()) return disk_.ReadAt(offset, buffer, size);
    mapped_.copy(buffer, size, offset);
  }

 private:
  wire::os::File disk_;
  std::string_view mapped_;
};

// Fills device memory from its start, through a ring of pinned buffers: while the GPU takes one,
// the next is read from the file. Small tensors share a copy, and large ones are cut.
class StagedCopy {
 public:
  StagedCopy(char* target, uint64_t size, cudaStream_t stream)
      : target_(target), size_(size), stream_(stream) {}
  StagedCopy(const StagedCopy&) = delete;
  StagedCopy& operator=(const StagedCopy&) = delete;
  ~StagedCopy() {
    // After a failure, copies may still be using the buffers.
    if (in_flight_) Dismiss(cudaStreamSynchronize(stream_));
    for (const Buffer& buffer : ring_) {
      if (buffer.copied != nullptr) Dismiss(cudaEventDestroy(buffer.copied));
      if (buffer.data != nullptr) Dismiss(cudaFreeHost(buffer.data));
    }
  }

  // `place` is where the bytes go. It never goes back.
  void Add(const Source& file, uint64_t offset, uint64_t size, uint64_t place) {
    while (size != 0) {
      if (filled_ != 0 && place >= start_ + kStagingSize) Send();
      if (filled_ == 0) Begin(place);
      const uint64_t inside = place - start_;
      const uint64_t count = std::min(size, kStagingSize - inside);
      file.ReadAt(offset, static_cast<char*>(ring_[turn_].data) + inside, count);
      filled_ = inside + count;
      offset += count;
      place += count;
      size -= count;
    }
  }

  void Finish() {
    if (filled_ != 0) Send();
    Check(cudaStreamSynchronize(stream_), {"finish the upload"});
    in_flight_ = false;
  }

 private:
  struct Buffer {
    void* data = nullptr;
    cudaEvent_t copied = nullptr;
  };

  void Begin(uint64_t place) {
    start_ = place;
    Buffer& buffer = ring_[turn_];
    if (buffer.data != nullptr) {
      return Check(cudaEventSynchronize(buffer.copied), {"wait for a copy"});
    }
    const uint64_t size = std::min(kStagingSize, size_ - place);
    void* data = nullptr;
    Check(cudaHostAlloc(&data, size, cudaHostAllocDefault), {"pin ", size, " bytes"});
    buffer.data = data;
    cudaEvent_t event = nullptr;
    Check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), {"create an event"});
    buffer.copied = event;
  }

  void Send() {
    const Buffer& buffer = ring_[turn_];
    in_flight_ = true;
    Check(cudaMemcpyAsync(target_ + start_, buffer.data, filled_, cudaMemcpyHostToDevice, stream_),
          {"copy to the GPU"});
    Check(cudaEventRecord(buffer.copied, stream_), {"record an event"});
    turn_ = (turn_ + 1) % ring_.size();
    filled_ = 0;
  }

  char* target_;
  uint64_t size_;
  cudaStream_t stream_;
  std::array<Buffer, 3> ring_;
  size_t turn_ = 0;
  // The current buffer holds `filled_` bytes that belong at `start_`.
  uint64_t start_ = 0;
  uint64_t filled_ = 0;
  bool in_flight_ = false;
};

// So that each file is opened once, and read from its start to its end.
std::vector<size_t> ReadingOrder(const std::vector<StoredTensor>& tensors) {
  std::vector<size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) {
    return std::pair(std::string_view(tensors[i].file->path()), tensors[i].entry->offset);
  });
  return order;
}

}  // namespace

bool BuiltWithCuda() noexcept { return true; }

std::vector<Tensor> Upload(const std::vector<StoredTensor>& tensors, cudaStream_t stream) {
  const std::vector<size_t> order = ReadingOrder(tensors);
  std::vector<uint64_t> places(tensors.size());
  uint64_t size = 0;
  for (const size_t i : order) {
    places[i] = size;
    // An empty tensor gets an address of its own too: engines take a null one for "not bound".
    size += wire::AlignUp(std::max<uint64_t>(tensors[i].entry->byte_size, 1), kAlignment);
  }

  const cuda::Context context(stream);
  const cuda::Context::Scope scope(context);
  int device = 0;
  Check(cudaGetDevice(&device), {"find the GPU of the stream"});
  void* address = nullptr;
  Check(cudaMalloc(&address, size), {"allocate ", size, " bytes on GPU ", device});
  const std::shared_ptr<char> memory(static_cast<char*>(address),
                                     [context](char* data) { context.Free(data); });
  StagedCopy copy(memory.get(), size, stream);
  const SafetensorsFile* open_file = nullptr;
  std::optional<Source> source;
  for (const size_t i : order) {
    if (std::exchange(open_file, tensors[i].file) != tensors[i].file) source.emplace(*open_file);
    copy.Add(source.value(), tensors[i].entry->offset, tensors[i].entry->byte_size, places[i]);
  }
  copy.Finish();

  std::vector<Tensor> result;
  result.reserve(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    result.push_back(Tensor::Borrow(tensors[i].entry->type, tensors[i].entry->shape,
                                    memory.get() + places[i], memory, core::symbolic::Gpu(device)));
  }
  return result;
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights
