// The members that let a ByteSpan serve as a std::string. A program that only loads and saves does
// not link them.
#include "onnxlight/system/memory.h"
#include "onnxlight/wire/byte_block.h"

namespace ONNX_LIGHT_NAMESPACE::utils {

using wire::ByteBlock;
using wire::CopyToFill;

const std::string& ByteSpan::str() const {
  static const std::string kEmpty;
  if (block_ == nullptr) return kEmpty;
  std::string* text = block_->text.load(std::memory_order_acquire);
  if (text != nullptr) return *text;
  auto copy = std::make_unique<std::string>(CopyToFill(block_->range));
  return block_->text.compare_exchange_strong(text, copy.get()) ? *copy.release() : *text;
}

size_t ByteSpan::capacity() const noexcept {
  const bool is_string = block_ != nullptr && block_->kind == ByteBlock::kString;
  return is_string ? block_->text.load(std::memory_order_relaxed)->capacity() : size();
}

std::string* ByteSpan::mutable_string() {
  if (!ByteBlock::IsWritableString(block_)) *this = ByteSpan(CopyToFill(view()));
  block_->exposed = true;
  return block_->text.load(std::memory_order_relaxed);
}

ByteSpan::Editing ByteSpan::Edit() {
  std::shared_ptr<ByteSpan> before;
  if (!ByteBlock::IsWritableString(block_)) {
    before = std::make_shared<ByteSpan>(CopyToFill(view()));
    swap(*before);
  }
  return {block_->text.load(std::memory_order_relaxed), std::move(before)};
}

void ByteSpan::clear() noexcept {
  if (ByteBlock::IsWritableString(block_)) {
    std::string().swap(*block_->text.load(std::memory_order_relaxed));
  } else {
    *this = ByteSpan();
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils
