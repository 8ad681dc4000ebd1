#include "onnxlight/io/zero_copy_stream.h"

#include <algorithm>
#include <utility>

namespace ONNX_LIGHT_NAMESPACE::io {
namespace {

size_t BlockSize(int wanted) { return wanted > 0 ? static_cast<size_t>(wanted) : 64 << 10; }

}  // namespace

ZeroCopyInputStream::~ZeroCopyInputStream() = default;
ZeroCopyOutputStream::~ZeroCopyOutputStream() = default;
CopyingInputStream::~CopyingInputStream() = default;
CopyingOutputStream::~CopyingOutputStream() = default;

bool ArrayInputStream::Next(const void** data, int* size) {
  if (IsExhausted()) return false;
  *data = data_ + position_;
  *size = std::min(block_size_, size_ - position_);
  position_ += *size;
  return true;
}

bool ArrayInputStream::Skip(int count) {
  const int skipped = std::min(count, size_ - position_);
  position_ += skipped;
  return skipped == count;
}

bool StringOutputStream::Next(void** data, int* size) {
  const size_t old_size = target_->size();
  *size = static_cast<int>(std::clamp<size_t>(old_size, 256, 256 << 10));
  target_->resize(old_size + static_cast<size_t>(*size));
  *data = target_->data() + old_size;
  return true;
}

int CopyingInputStream::Skip(int count) {
  char scratch[4096];
  int skipped = 0;
  while (skipped < count) {
    const int read = Read(scratch, std::min<int>(count - skipped, sizeof scratch));
    if (read <= 0) break;
    skipped += read;
  }
  return skipped;
}

CopyingInputStreamAdaptor::CopyingInputStreamAdaptor(CopyingInputStream* source, int block_size)
    : source_(source), buffer_(BlockSize(block_size), '\0') {}

CopyingInputStreamAdaptor::~CopyingInputStreamAdaptor() {
  if (owns_) delete source_;
}

bool CopyingInputStreamAdaptor::Next(const void** data, int* size) {
  if (unread_ == 0) {
    const int count =
        failed_ ? -1 : source_->Read(buffer_.data(), static_cast<int>(buffer_.size()));
    failed_ = count < 0;
    if (count <= 0) return false;
    filled_ = unread_ = count;
  }
  *data = buffer_.data() + filled_ - unread_;
  *size = std::exchange(unread_, 0);
  position_ += *size;
  return true;
}

void CopyingInputStreamAdaptor::BackUp(int count) {
  unread_ += count;
  position_ -= count;
}

bool CopyingInputStreamAdaptor::Skip(int count) {
  int skipped = std::min(count, unread_);
  unread_ -= skipped;
  if (skipped < count && !failed_) skipped += source_->Skip(count - skipped);
  position_ += skipped;
  return skipped == count;
}

CopyingOutputStreamAdaptor::CopyingOutputStreamAdaptor(CopyingOutputStream* sink, int block_size)
    : sink_(sink), buffer_(BlockSize(block_size), '\0') {}

CopyingOutputStreamAdaptor::~CopyingOutputStreamAdaptor() {
  Flush();
  if (owns_) delete sink_;
}

bool CopyingOutputStreamAdaptor::Flush() {
  failed_ = failed_ || (filled_ != 0 && !sink_->Write(buffer_.data(), filled_));
  flushed_ += std::exchange(filled_, 0);
  return !failed_;
}

bool CopyingOutputStreamAdaptor::Next(void** data, int* size) {
  const auto capacity = static_cast<int>(buffer_.size());
  if (failed_ || (filled_ == capacity && !Flush())) return false;
  *data = buffer_.data() + filled_;
  *size = capacity - std::exchange(filled_, capacity);
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::io
