#include "onnxlight/cpu/attention/cache.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// The buffer that the tensors of one cache share. Threads may extend the same tensor at once.
struct CacheBuffer {
  CacheBuffer(Tensor storage, int along, int64_t length)
      : elements(std::move(storage)),
        axis(along),
        has_room(elements.dim(axis) > length),
        lengths{length} {}

  // Whether the entries from `length` to `extended` were free, and are now the caller's.
  bool Claim(int64_t length, int64_t extended) {
    const std::lock_guard lock(mutex);
    const auto is_longer = [&](int64_t other) { return other > length; };
    if (extended > elements.dim(axis) || std::ranges::any_of(lengths, is_longer)) return false;
    lengths.push_back(extended);
    return true;
  }

  void Release(int64_t length) {
    const std::lock_guard lock(mutex);
    lengths.erase(std::ranges::find(lengths, length));
  }

  const Tensor elements;
  const int axis;
  const bool has_room;  // If not, it only ever has one tensor.
  std::mutex mutex;
  std::vector<int64_t> lengths;  // Of the tensors that are alive.
};

// Takes over a claim.
class CacheTensor final : public ViewedTensor {
 public:
  CacheTensor(RuntimeContext& rt, std::shared_ptr<CacheBuffer> buffer, int64_t length)
      : ViewedTensor(rt, View(buffer->elements).Sliced(rt, buffer->axis, 0, length)),
        buffer_(std::move(buffer)),
        length_(length) {}
  ~CacheTensor() override { buffer_->Release(length_); }

  const std::shared_ptr<CacheBuffer>& buffer() const { return buffer_; }

 private:
  Tensor MakeCompact() override {
    return buffer_->has_room ? ViewedTensor::MakeCompact() : buffer_->elements;
  }

  std::shared_ptr<CacheBuffer> buffer_;
  int64_t length_;
};

// Null unless the last step made it and nobody has asked for its elements since. A caller who reads
// every cache would get a copy of each, and is better off with no room to spare.
const CacheTensor* UnreadCache(const Value* value, int axis) {
  const auto* cache = value != nullptr ? dynamic_cast<CacheTensor*>(value->deferred()) : nullptr;
  return cache != nullptr && !cache->is_compacted() && cache->buffer()->axis == axis ? cache
                                                                                     : nullptr;
}

// A quarter more makes the copies cost four entries a token, where attention reads them all.
Tensor AllocateWithRoom(RuntimeContext& rt, DataType type, const Shape& shape, int axis) {
  constexpr int64_t kLeastRoom = 64;
  Shape roomy = shape;
  roomy[axis] += std::max(shape[axis] / 4, kLeastRoom);
  try {
    return rt.Allocate(type, roomy);
  } catch (const MemoryLimitError&) {
    return rt.Allocate(type, shape);
  }
}

}  // namespace

Extension Extend(RuntimeContext& rt, const Value* past, DataType type, const Shape& added,
                 int axis) {
  Shape shape = added;
  const int64_t length = past != nullptr ? past->shape()[axis] : 0;
  shape[axis] = length;
  onnx_kernels::Require(past == nullptr || (past->element_type() == type && past->shape() == shape),
                        {"the cache does not fit the tokens"});
  shape[axis] += added[axis];

  const CacheTensor* cache = UnreadCache(past, axis);
  std::shared_ptr<CacheBuffer> buffer;
  if (cache != nullptr && cache->buffer()->Claim(length, shape[axis])) {
    buffer = cache->buffer();
  } else {
    Tensor elements =
        cache != nullptr ? AllocateWithRoom(rt, type, shape, axis) : rt.Allocate(type, shape);
    if (length != 0) View::Of(*past).CopyTo(&rt, View(elements).Sliced(rt, axis, 0, length));
    buffer = std::make_shared<CacheBuffer>(std::move(elements), axis, shape[axis]);
  }
  auto whole = std::make_shared<CacheTensor>(rt, std::move(buffer), shape[axis]);
  View room = whole->view().Sliced(rt, axis, length, added[axis]);
  return {Value::Deferred(std::move(whole)), std::move(room)};
}

Value Appended(RuntimeContext& rt, const Value* past, const View& recent, int axis) {
  Extension extension = Extend(rt, past, recent.type(), recent.shape(), axis);
  recent.CopyTo(&rt, extension.added);
  return std::move(extension.whole);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
