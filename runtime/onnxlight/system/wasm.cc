// WebAssembly through Emscripten, which has POSIX's files but neither mappings nor processes.
#include <emscripten/heap.h>
#include <emscripten/threading.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "onnxlight/system/posix.h"
#include "onnxlight/system/process.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

bool File::Reserve(uint64_t /*size*/) { return false; }

// Emscripten's mmap would only copy the file, and write it back without a way to report a failure.
std::shared_ptr<char> File::TryMap(uint64_t /*size*/, bool /*writable*/) const { return nullptr; }
bool CanOverwriteMappedFiles() { return true; }
void MoveMappings(const FileInfo& /*file*/, const File& /*copy*/, uint64_t /*offset*/) {}
void ReleasePages(const std::shared_ptr<const void>& /*owner*/, const void* /*data*/,
                  size_t /*size*/) noexcept {}

int CompareNames(std::string_view a, std::string_view b) { return a.compare(b); }
timespec ModificationTime(const struct stat& status) { return status.st_mtim; }
int SyncToDisk(int descriptor) { return fsync(descriptor); }
int OpenScratch() { return OpenAndUnlinkTemporary(); }

void CopyExtendedAttributes(const std::string& /*from*/, const File& /*to*/) {}
AccessList CopyAccessList(const std::string& /*from*/, const File& /*to*/, bool /*same_group*/,
                          uint32_t /*others*/) {
  return AccessList::kNone;
}

void* AllocateAligned(size_t size, size_t alignment) noexcept {
  void* buffer = nullptr;
  return posix_memalign(&buffer, alignment, size) == 0 ? buffer : nullptr;
}
void FreeAligned(void* buffer) noexcept { std::free(buffer); }

// The module's memory is one block that only grows.
void AdviseWillFill(void* /*data*/, size_t /*size*/) noexcept {}
void ProvidePages(char* /*start*/, bool /*may_write*/) noexcept {}
void ReturnFreeMemory() noexcept {}
uint64_t PhysicalMemory() { return emscripten_get_heap_max(); }
uint64_t MemoryLimit() { return PhysicalMemory(); }
uint64_t PeakResidentMemory() { return emscripten_get_heap_size(); }

int AvailableCpus() {
  return emscripten_has_threading_support() ? emscripten_num_logical_cores() : 1;
}

uint32_t ForkCount() noexcept { return 0; }

// NOLINTNEXTLINE(performance-unnecessary-value-param): other systems change the words.
std::optional<std::string> RunFilter(std::vector<std::string> command, std::string_view /*input*/) {
  errno = ENOSYS;
  FailWithErrno("run", command[0]);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
