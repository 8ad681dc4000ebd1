// What files have in common on every system.
#include <cerrno>
#include <cstring>
#include <utility>

#include "onnxlight/system/error.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/system/platform.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

void FailWithErrno(const char* action, const std::string& path) {
  const int number = errno;
  throw Error(Concat({utils::Printable(path), ": cannot ", action, ": ", std::strerror(number)}),
              number);
}

// It delegates, so that the destructor closes the file if the path cannot be copied.
File::File(int descriptor, const std::string& path, const char* action) : File() {
  if (descriptor < 0) FailWithErrno(action, path);
  descriptor_ = descriptor;
  path_ = path;
}

File File::Borrow(int descriptor) {
  File file;
  file.descriptor_ = descriptor;
  file.owned_ = false;
  file.path_ = Concat({"descriptor ", descriptor});
  return file;
}

File File::Borrow() const {
  File file;
  file.descriptor_ = descriptor_;
  file.owned_ = false;
  file.path_ = path_;
  return file;
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(owned_, other.owned_);
  path_.swap(other.path_);
  return *this;
}

std::shared_ptr<char> File::Map(uint64_t size) const {
  if (std::shared_ptr<char> mapping = TryMap(size)) return mapping;
  const auto length = static_cast<size_t>(size);
  // Aligned as a mapping is, so that what is aligned in the file stays so.
  void* buffer = AllocateBuffer(length, kMappingGranule);
  std::shared_ptr<char> bytes(static_cast<char*>(buffer), FreeBuffer());
  ReadAt(0, buffer, length);
  return bytes;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
