#include "onnxlight/wire/byte_span.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "onnxlight/system/error.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/wire/byte_block.h"
#include "onnxlight/wire/options.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

ByteBlock::~ByteBlock() {
  if (extras) {
    for (const auto& cleanup : extras->cleanups) cleanup();
  }
  if (std::string* string = text.load(std::memory_order_relaxed); string != &own_text) {
    delete string;
  }
  FreeBuffer()(allocation);
}

ByteBlock::Extras& ByteBlock::ExtrasOf(utils::ByteSpan& span) {
  if (span.block_ == nullptr) span.block_ = new ByteBlock(kBuffer);
  if (!span.block_->extras) span.block_->extras = std::make_unique<Extras>();
  return *span.block_->extras;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire

namespace ONNX_LIGHT_NAMESPACE::utils {

using wire::ByteBlock;
using wire::CopyToFill;

ByteSpan::ByteSpan(std::string bytes) : block_(new ByteBlock(ByteBlock::kString)) {
  block_->own_text = std::move(bytes);
  block_->text.store(&block_->own_text, std::memory_order_relaxed);
}

ByteSpan ByteSpan::Allocate(size_t size, size_t alignment) {
  wire::CheckAlignment(static_cast<int64_t>(alignment), "alignment");
  const uint64_t step = std::max<uint64_t>(wire::BufferAlignment(alignment), 1);
  // The allocator knows only powers of two. For another number, there is room to move along.
  const bool is_power_of_two = std::has_single_bit(step);
  const uint64_t slack = is_power_of_two ? 0 : step;
  if (slack > wire::kLargestBuffer || size > wire::kLargestBuffer - slack) throw std::bad_alloc();
  ByteSpan span;
  ByteBlock& block = *(span.block_ = new ByteBlock(ByteBlock::kBuffer));
  block.allocation = wire::AllocateBuffer(static_cast<size_t>(size + slack),
                                          is_power_of_two ? std::max<size_t>(alignment, 64) : 0);
  const auto address = reinterpret_cast<uintptr_t>(block.allocation);
  const uint64_t lead = wire::AlignUp(address, slack) - address;
  block.range = {static_cast<const char*>(block.allocation) + lead, size};
  return span;
}

ByteSpan ByteSpan::Borrow(const void* data, size_t size, std::shared_ptr<const void> owner) {
  ByteSpan span;
  span.block_ = new ByteBlock(ByteBlock::kBorrowed);
  span.block_->range = {static_cast<const char*>(data), size};
  span.block_->owner = std::move(owner);
  return span;
}

ByteSpan::ByteSpan(const ByteSpan& other)
    : ByteSpan(other.block_ != nullptr && other.block_->exposed ? ByteSpan(CopyToFill(other.view()))
                                                                : other.Share()) {}

ByteSpan ByteSpan::Share() const noexcept {
  ByteSpan span;
  span.block_ = block_;
  if (block_ != nullptr) block_->references.fetch_add(1, std::memory_order_relaxed);
  return span;
}

void ByteSpan::Drop() noexcept {
  if (block_->IsUnique() || block_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    delete block_;
  }
}

std::string_view ByteSpan::view() const noexcept {
  if (block_ == nullptr) return {};
  if (block_->kind == ByteBlock::kString) return *block_->text.load(std::memory_order_relaxed);
  return block_->range;
}

bool ByteSpan::is_borrowed() const noexcept {
  return block_ != nullptr && block_->kind == ByteBlock::kBorrowed;
}

std::shared_ptr<const void> ByteSpan::owner() const noexcept {
  return block_ != nullptr ? block_->owner : nullptr;
}

char* ByteSpan::mutable_data() {
  if (block_ == nullptr) return nullptr;
  if (!block_->IsWritable()) {
    ByteSpan detached = Allocate(size());
    std::copy(begin(), end(), const_cast<char*>(detached.data()));
    swap(detached);
  } else if (block_->kind == ByteBlock::kBuffer) {
    delete block_->text.exchange(nullptr);
  }
  return const_cast<char*>(data());
}

// A string that is ours alone stays the same object, so references to it hold, as in protobuf.
void ByteSpan::assign(std::string bytes) {
  if (ByteBlock::IsWritableString(block_)) {
    block_->text.load(std::memory_order_relaxed)->swap(bytes);
  } else {
    *this = ByteSpan(std::move(bytes));
  }
}

void ByteSpan::assign(const void* data, size_t size) {
  assign(CopyToFill({static_cast<const char*>(data), size}));
}

void ByteSpan::AddCleanup(std::function<void()> cleanup) {
  if (cleanup) ByteBlock::ExtrasOf(*this).cleanups.push_back(std::move(cleanup));
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils
