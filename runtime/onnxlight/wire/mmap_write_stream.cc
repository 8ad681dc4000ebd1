// The MmapFileWriteStream of write_streams.h.
#include <cstring>

#include "onnxlight/wire/write_streams.h"

namespace ONNX_LIGHT_NAMESPACE::utils {

void MmapFileWriteStream::Reserve(uint64_t size) {
  FileWriteStream::Reserve(size);
  mapping_.reset();
  if (reserved() != 0) mapping_ = file().TryMap(reserved(), true);
}

void MmapFileWriteStream::WriteAt(uint64_t position, const void* data, size_t size) {
  if (!mapping_ || position + size > reserved())
    return FileWriteStream::WriteAt(position, data, size);
  if (size != 0) std::memcpy(mapping_.get() + position, data, size);
}

void MmapFileWriteStream::Close() {
  mapping_.reset();
  FileWriteStream::Close();
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils
