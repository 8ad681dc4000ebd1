#include "onnxlight/io/derived_streams.h"

#include <algorithm>
#include <utility>

namespace ONNX_LIGHT_NAMESPACE::io {

LimitingInputStream::~LimitingInputStream() {
  if (hidden_ != 0) input_->BackUp(hidden_);
}

bool LimitingInputStream::Next(const void** data, int* size) {
  int whole = 0;
  if (position_ >= limit_ || !input_->Next(data, &whole)) return false;
  *size = static_cast<int>(std::min<int64_t>(whole, limit_ - position_));
  hidden_ = whole - *size;
  position_ += *size;
  return true;
}

void LimitingInputStream::BackUp(int count) {
  input_->BackUp(count + std::exchange(hidden_, 0));
  position_ -= count;
}

bool LimitingInputStream::Skip(int count) {
  const auto allowed = static_cast<int>(std::min<int64_t>(count, limit_ - position_));
  if (allowed <= 0) return count == 0;
  const int64_t before = input_->ByteCount();
  const bool skipped = input_->Skip(allowed);
  position_ += input_->ByteCount() - before;
  return skipped && allowed == count;
}

bool ConcatenatingInputStream::Next(const void** data, int* size) {
  for (; current_ != end_; LeaveCurrent()) {
    if ((*current_)->Next(data, size)) return true;
  }
  return false;
}

void ConcatenatingInputStream::BackUp(int count) {
  if (current_ != end_) (*current_)->BackUp(count);
}

bool ConcatenatingInputStream::Skip(int count) {
  const int64_t target = ByteCount() + count;
  for (; current_ != end_; LeaveCurrent()) {
    if ((*current_)->Skip(static_cast<int>(target - ByteCount()))) return true;
  }
  return false;
}

int64_t ConcatenatingInputStream::ByteCount() const {
  return finished_bytes_ + (current_ != end_ ? (*current_)->ByteCount() : 0);
}

}  // namespace ONNX_LIGHT_NAMESPACE::io
