// Shares a long run of one repeated message field among threads.
#include <algorithm>
#include <mutex>
#include <optional>

#include "onnxlight/wire/parser.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Fits in a core's cache, so that finding its end also fetches it for the parse.
constexpr ptrdiff_t kBatchSize = 64 << 10;
// How far one call goes, unless min_parallel_block_size made it look farther.
constexpr size_t kMostBatches = 1024;
constexpr int kSpins = 1000;
constexpr ptrdiff_t kLookAhead = 8 << 10;

struct Element {
  Cursor body;
  Cursor end;
};

// Nothing unless a whole element of `field` is at `p`.
ONNX_LIGHT_ALWAYS_INLINE std::optional<Element> FindElement(Cursor p, Cursor end,
                                                            const FieldEntry& field) {
  uint64_t tag = 0;
  p = ReadVarint(p, end, tag, kLongestTag);
  if (p == nullptr || tag != field.tag) return std::nullopt;
  const Cursor stop = ReadBody(p, end);
  if (stop == nullptr) return std::nullopt;
  return Element{p, stop};
}

// The records from `start`, of which the first is element `first` of the array.
struct Batch {
  Cursor start;
  uint32_t first;
  uint32_t count;
  Array elements;
};

// Cuts a run into batches as they are asked for, so that no thread waits for a scan of all of it.
// It owns the elements of its batches.
struct Run {
  ~Run() {
    for (Batch& batch : batches) {
      batch.elements.DeleteElements(0, batch.elements.size(), &field.message());
      if (batch.elements.header != nullptr) batch.elements.Free();
    }
  }

  // Returns false at the end of the run.
  bool AddBatch() {
    // In locals, since a thread that waits for the mutex keeps taking the members' cache line.
    const FieldEntry& wanted_field = field;
    const Cursor start = next;
    const Cursor stop = end;
    const uint32_t most = INT32_MAX - size;
    Cursor p = start;
    uint32_t count = 0;
    ptrdiff_t fetched = 0;
    for (; p - start < kBatchSize && count < most; ++count) {
      // Or each record would wait for the memory that tells where the next one is.
      const ptrdiff_t wanted = std::min({p - start + kLookAhead, kBatchSize, stop - start});
      for (; fetched < wanted; fetched += 64) PrefetchNear(start + fetched);
      const std::optional<Element> element = FindElement(p, stop, wanted_field);
      if (!element) break;
      p = element->end;
    }
    if (count == 0) return false;
    batches.push_back({start, size, count, {}});
    next = p;
    size += count;
    return true;
  }

  const FieldEntry& field;
  Cursor next;
  Cursor end;
  uint32_t size;
  std::vector<Batch> batches{};
  std::mutex mutex{};
};

}  // namespace

ONNX_LIGHT_NOINLINE void Parser::ParseBatch(Array& elements, const FieldEntry& field, Cursor p,
                                            Cursor end, uint32_t first, uint32_t count, int depth) {
  elements.Grow(count, sizeof(void*));
  ArrayHeader& header = *elements.header;
  Message** const slots = elements.data<Message*>();
  for (uint32_t i = 0; i < count; ++i) {
    const std::optional<Element> record = FindElement(p, end, field);
    if (!record) ThrowFault(OffsetOf(p), {"the input changed while it was parsed"});
    Message* const element = arena_.NewMessage(field.message());
    slots[header.size++] = element;
    p = ParseChild(*element, field, static_cast<int>(first + i), record->body, record->end, depth);
  }
}

bool Parser::ParseRunInParallel(Array& array, const FieldEntry& field, Cursor start, Cursor end,
                                int depth, Cursor& run_end) {
  Run run{field, start, end, static_cast<uint32_t>(array.size())};
  while (run.batches.size() < 2 ||
         !job_.options.AllowsWorkers(static_cast<uint64_t>(run.next - start))) {
    const bool added = run.AddBatch();
    run_end = run.next;
    if (!added) return false;
  }
  const auto possible = static_cast<size_t>((end - start) / kBatchSize) + 1;
  const size_t most = std::max(run.batches.size(), std::min(possible, kMostBatches));
  run.batches.reserve(most);  // So that a batch stays where it is.

  if (!awake_) awake_.emplace(job_.transfer.pool());
  helpers_.resize(static_cast<size_t>(job_.transfer.threads()));
  job_.transfer.ParallelFor(most, [&](size_t index, int thread) {
    // A scan is over sooner than a thread that sleeps on it would wake.
    std::unique_lock lock(run.mutex, std::defer_lock);
    for (int spin = 0; spin < kSpins && !lock.try_lock(); ++spin) PauseInSpin();
    if (!lock) lock.lock();
    while (run.batches.size() <= index) {
      if (!run.AddBatch()) return;
    }
    Batch& batch = run.batches[index];
    lock.unlock();

    std::unique_ptr<Parser>& helper = helpers_[static_cast<size_t>(thread)];
    if (!helper) helper = std::make_unique<Parser>(job_, kBatchSize);
    helper->may_fork_ = false;
    helper->base_ = base_;
    helper->base_offset_ = base_offset_;
    helper->padded_until_ = padded_until_;
    helper->ParseBatch(batch.elements, field, batch.start, end, batch.first, batch.count, depth);
  });

  arena_.Reserve(array, run.size - static_cast<uint32_t>(array.size()), sizeof(void*));
  for (const Batch& batch : run.batches) {
    std::copy_n(batch.elements.data<void*>(), batch.count, array.data<void*>() + batch.first);
    batch.elements.set_size(0);
  }
  array.set_size(static_cast<int>(run.size));
  run_end = run.next;
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
