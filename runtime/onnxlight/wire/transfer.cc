#include "onnxlight/wire/transfer.h"

#include <algorithm>
#include <utility>

#include "onnxlight/system/memory.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Whole huge pages, so that no two threads wait for the same one.
constexpr size_t kPiece = 4 * kHugePage;

}  // namespace

void Transfer::Add(size_t size, Work work) {
  if (!options_.AllowsWorkers(size)) return RunNow(size, work);
  const std::lock_guard lock(mutex_);
  pending_.push_back({size, std::move(work)});
}

void Transfer::RunNow(size_t size, utils::FunctionRef<void(size_t, size_t)> work) {
  for (size_t start = 0; start < size; start += kPiece) {
    const size_t count = std::min(kPiece, size - start);
    work(start, count);
    Advance(count);
  }
}

void Transfer::Drain() {
  std::vector<std::pair<const Pending*, size_t>> pieces;
  for (const Pending& block : pending_) {
    for (size_t start = 0; start < block.size; start += kPiece) pieces.emplace_back(&block, start);
  }
  ParallelFor(pieces.size(), [&](size_t index, int /*thread*/) {
    const auto& [block, start] = pieces[index];
    const size_t count = std::min(kPiece, block->size - start);
    block->work(start, count);
    Advance(count);
  });
  pending_.clear();
}

void Transfer::Advance(uint64_t bytes) {
  if (!options_.progress_callback) return;
  const uint64_t done = done_ += bytes;
  if (std::this_thread::get_id() == caller_) {
    options_.progress_callback(total_ != 0 ? std::min(done, total_) : done, total_);
  }
}

void Transfer::Finish() {
  if (!pending_.empty()) Drain();
  if (total_ == 0) total_ = done_;
  Advance(total_);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
