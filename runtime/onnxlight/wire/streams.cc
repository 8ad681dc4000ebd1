#include "onnxlight/wire/streams.h"

#include <algorithm>

#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::utils {
namespace {

constexpr size_t kBufferSize = 4096;

size_t Consume(std::string_view& bytes, void* buffer, size_t size) {
  const size_t count = bytes.copy(static_cast<char*>(buffer), size);
  bytes.remove_prefix(count);
  return count;
}

}  // namespace

BinaryStream::~BinaryStream() = default;

uint64_t BinaryStream::Skip(uint64_t count) {
  char scratch[4 * kBufferSize];
  uint64_t done = 0;
  while (done < count) {
    const size_t read =
        Read(scratch, static_cast<size_t>(std::min<uint64_t>(count - done, sizeof scratch)));
    if (read == 0) break;
    done += read;
  }
  return done;
}

void BinaryStream::ReadAt(uint64_t /*position*/, void* /*buffer*/, size_t /*size*/) const {
  wire::Fail({"this stream cannot be read at a position"});
}

size_t StringStream::Read(void* buffer, size_t size) { return Consume(rest_.bytes, buffer, size); }

bool StringStream::TakeRest(MemoryRange& rest) {
  rest = rest_;
  rest_.bytes = {};
  return true;
}

FileStream::FileStream(const PathRef& path) : FileStream(wire::os::File::OpenToRead(path.str())) {}

FileStream::FileStream(wire::os::File file) : file_(std::move(file)) {
  // Some regular files, such as those of /proc, have content but no size.
  const wire::os::FileInfo info = file_.Info();
  if (info.kind == wire::os::FileInfo::kRegular && info.size != 0) size_ = info.size;
}

size_t FileStream::ReadUnbuffered(void* buffer, size_t size) {
  if (!can_read_at()) return file_.Read(buffer, size);
  size = static_cast<size_t>(std::min<uint64_t>(size, remaining()));
  file_.ReadAt(position_, buffer, size);
  return size;
}

size_t FileStream::Read(void* buffer, size_t size) {
  if (buffered_.empty() && size < std::min<uint64_t>(kBufferSize, remaining())) {
    buffer_.resize(kBufferSize);
    buffered_ = {buffer_.data(), ReadUnbuffered(buffer_.data(), kBufferSize)};
  }
  const size_t count =
      buffered_.empty() ? ReadUnbuffered(buffer, size) : Consume(buffered_, buffer, size);
  position_ += count;
  return count;
}

uint64_t FileStream::Skip(uint64_t count) {
  if (!can_read_at()) return BinaryStream::Skip(count);
  count = std::min(count, remaining());
  buffered_ = {};
  position_ += count;
  return count;
}

void FileStream::ReadAt(uint64_t position, void* buffer, size_t size) const {
  file_.ReadAt(position, buffer, size);
}

bool MmapFileStream::TakeRest(MemoryRange& rest) {
  if (!can_read_at()) return false;
  const std::shared_ptr<const char> mapping = file().TryMap(position() + remaining());
  if (!mapping) return false;
  rest = {{mapping.get() + position(), static_cast<size_t>(remaining())}, mapping};
  Skip(remaining());
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils
