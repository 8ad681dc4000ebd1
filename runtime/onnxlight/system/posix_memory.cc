// Mappings, memory and forks on POSIX systems.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "onnxlight/system/address_lock.h"
#include "onnxlight/system/file_error.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/system/posix.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

// One of a ring that has every mapping of the process, for MoveMappings.
struct Mapping {
  Mapping* previous = this;
  Mapping* next = this;
  char* start = nullptr;
  size_t length = 0;
  bool writable = false;
  FileInfo file;
};

constinit std::mutex mappings_mutex;
constinit Mapping mappings;
constinit std::atomic<uint32_t> forks{0};

void BeforeFork() {
  mappings_mutex.lock();
  ReadLockAllAddresses();
}
void AfterForkInParent() {
  ReadUnlockAllAddresses();
  mappings_mutex.unlock();
}
void AfterForkInChild() {
  ++forks;
  AfterForkInParent();
}
[[maybe_unused]] const int kWatchesForks =
    pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild);

struct Unmap {
  void operator()(char* /*start*/) const {
    {
      const std::lock_guard lock(mappings_mutex);
      mapping->previous->next = mapping->next;
      mapping->next->previous = mapping->previous;
    }
    munmap(mapping->start, mapping->length);
    delete mapping;
  }

  Mapping* mapping;
};

// Null on failure.
char* MapAt(void* place, size_t length, int protection, int flags, const File& file,
            uint64_t offset) {
  void* data =
      mmap(place, length, protection, flags, file.descriptor(), static_cast<off_t>(offset));
  return data != MAP_FAILED ? static_cast<char*>(data) : nullptr;  // NOLINT(*-no-int-to-ptr)
}

}  // namespace

std::shared_ptr<char> File::TryMap(uint64_t size, bool writable) const {
  if (size > kLargestBuffer) {
    FailInFile(path_, {size, " bytes are too large for this address space"});
  }
  auto mapping = std::make_unique<Mapping>();
  mapping->length = static_cast<size_t>(size);
  mapping->writable = writable;
  mapping->file = Info();
  mapping->start = MapAt(nullptr, mapping->length, writable ? PROT_READ | PROT_WRITE : PROT_READ,
                         writable ? MAP_SHARED : MAP_PRIVATE, *this, 0);
  if (mapping->start == nullptr) {
    // File systems refuse with many codes. Only a lack of memory would stop a read too.
    if (errno == ENOMEM) FailWithErrno("map", path_);
    return nullptr;
  }
  {
    const std::lock_guard lock(mappings_mutex);
    mapping->previous = &mappings;
    mapping->next = mappings.next;
    mappings.next = mapping->next->previous = mapping.get();
  }
  char* start = mapping->start;
  return {start, Unmap{mapping.release()}};
}

bool CanOverwriteMappedFiles() { return true; }

void MoveMappings(const FileInfo& file, const File& copy, uint64_t offset) {
  const std::lock_guard lock(mappings_mutex);
  for (Mapping* mapping = mappings.next; mapping != &mappings; mapping = mapping->next) {
    if (mapping->writable || !mapping->file.IsSameFile(file)) continue;
    if (MapAt(mapping->start, mapping->length, PROT_READ, MAP_PRIVATE | MAP_FIXED, copy, offset) ==
        nullptr) {
      FailWithErrno("map", copy.path());
    }
    mapping->file = {};
  }
}

void ReleasePages(const std::shared_ptr<const void>& owner, const void* data,
                  size_t size) noexcept {
  const Unmap* unmap = std::get_deleter<Unmap>(owner);
  if (unmap == nullptr || unmap->mapping->writable) return;
  const size_t length = unmap->mapping->length;
  const auto address = reinterpret_cast<uintptr_t>(data);
  const uintptr_t offset = address - reinterpret_cast<uintptr_t>(unmap->mapping->start);
  const auto page = static_cast<size_t>(getpagesize());
  const size_t lead = (0 - address) & (page - 1);
  if (offset > length || size > length - offset || size < lead + page) return;
  madvise(unmap->mapping->start + offset + lead, (size - lead) & ~(page - 1), MADV_DONTNEED);
}

void* AllocateAligned(size_t size, size_t alignment) noexcept {
  void* buffer = nullptr;
  return posix_memalign(&buffer, alignment, size) == 0 ? buffer : nullptr;
}

void FreeAligned(void* buffer) noexcept { std::free(buffer); }

uint64_t PhysicalMemory() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<uint64_t>(getpagesize());
}

uint32_t ForkCount() noexcept { return forks.load(std::memory_order_relaxed); }

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
