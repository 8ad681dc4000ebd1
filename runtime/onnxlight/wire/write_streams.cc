#include "onnxlight/wire/write_streams.h"

#include "onnxlight/system/error.h"
#include "onnxlight/system/memory.h"

namespace ONNX_LIGHT_NAMESPACE::utils {

BinaryWriteStream::~BinaryWriteStream() = default;

uint64_t BinaryWriteStream::LeaveGap(uint64_t /*size*/) {
  wire::Fail({"this stream cannot leave a gap"});
}

void BinaryWriteStream::WriteAt(uint64_t /*position*/, const void* /*data*/, size_t /*size*/) {
  wire::Fail({"this stream cannot be written at a position"});
}

void StringWriteStream::Write(const void* data, size_t size) {
  const std::string_view bytes(static_cast<const char*>(data), size);
  if (size <= target_->capacity() - target_->size()) return wire::AppendToFill(*target_, bytes);
  target_->append(bytes);
}

void StringWriteStream::Reserve(uint64_t size) {
  if (size > target_->max_size() - target_->size()) {
    wire::Fail({size, " bytes are too large for a string in this address space"});
  }
  wire::ReserveToFill(*target_, static_cast<size_t>(size));
}

FileWriteStream::FileWriteStream(const PathRef& path, bool fsync, bool in_place)
    : own_transaction_(std::make_unique<wire::FileTransaction>(path.str(), fsync, in_place)),
      transaction_(*own_transaction_),
      staged_(transaction_.main()),
      file_(transaction_.Open(staged_)) {}

FileWriteStream::FileWriteStream(const wire::FileTransaction& transaction,
                                 const wire::FileTransaction::Staged& staged)
    : transaction_(transaction), staged_(staged), file_(transaction.Open(staged)) {}

void FileWriteStream::Write(const void* data, size_t size) {
  if (!is_regular_) return file_.Write(data, size);
  WriteAt(LeaveGap(size), data, size);
}

// Space that is claimed at once is written faster, and a full disk shows before any work is done.
void FileWriteStream::Reserve(uint64_t size) {
  constexpr uint64_t kWorthReserving = 64 << 10;
  if (is_regular_ && size >= kWorthReserving && position_ + size > reserved_ &&
      file_.Reserve(position_ + size)) {
    reserved_ = position_ + size;
  }
}

uint64_t FileWriteStream::LeaveGap(uint64_t size) {
  position_ += size;
  return position_ - size;
}

void FileWriteStream::WriteAt(uint64_t position, const void* data, size_t size) {
  file_.WriteAt(position, data, size);
}

void FileWriteStream::Close() {
  if (is_regular_ && file_.Info().size != position_) file_.Truncate(position_);
  transaction_.Seal(staged_, file_);
  if (own_transaction_) own_transaction_->Commit();
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils
