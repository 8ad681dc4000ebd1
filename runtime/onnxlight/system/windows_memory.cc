// Mappings, memory and processors on Windows.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "onnxlight/system/file_error.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/system/win32.h"
// It needs windows.h first.
#include <psapi.h>

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

constexpr size_t kPage = 4096;

struct Unmap {
  void operator()(char* /*start*/) const {
    UnmapViewOfFile(start);
    CloseHandle(file);
  }

  char* start;
  size_t length;
  bool writable;
  HANDLE file;  // While it is open, a file that a save has discarded keeps its content.
};

// What lies before each buffer.
struct Allocation {
  void* start;
  bool is_from_heap;
};

// The limits of the job that the process is in, as in a container. Zeros where there is none.
template <class Limits>
Limits JobLimits(JOBOBJECTINFOCLASS kind) {
  Limits limits{};
  if (QueryInformationJobObject(nullptr, kind, &limits, sizeof limits, nullptr) == 0) return {};
  return limits;
}

}  // namespace

std::shared_ptr<char> File::TryMap(uint64_t size, bool writable) const {
  if (size > kLargestBuffer) {
    FailInFile(path_, {size, " bytes are too large for this address space"});
  }
  HANDLE self = GetCurrentProcess();
  HANDLE copy = nullptr;
  DuplicateHandle(self, HandleOf(*this), self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
  Handle file = Own(copy);
  if (!file) FailWithLastError("map", path_);
  const Handle section = Own(CreateFileMappingW(
      file.get(), nullptr, writable ? PAGE_READWRITE : PAGE_READONLY, 0, 0, nullptr));
  if (!section) return nullptr;
  const auto length = static_cast<size_t>(size);
  auto* start = static_cast<char*>(
      MapViewOfFile(section.get(), writable ? FILE_MAP_WRITE : FILE_MAP_READ, 0, 0, length));
  if (start != nullptr) return {start, Unmap{start, length, writable, file.release()}};
  // Only a lack of memory would stop a read too.
  if (GetLastError() == ERROR_NOT_ENOUGH_MEMORY) FailWithLastError("map", path_);
  return nullptr;
}

// Windows truncates no file that is mapped. Nor can it exchange the file behind a mapping in one
// step, and in between another thread might read there, or be given those addresses.
bool CanOverwriteMappedFiles() { return false; }
void MoveMappings(const FileInfo& /*file*/, const File& /*copy*/, uint64_t /*offset*/) {}

void ReleasePages(const std::shared_ptr<const void>& owner, const void* data,
                  size_t size) noexcept {
  const Unmap* mapping = std::get_deleter<Unmap>(owner);
  if (mapping == nullptr || mapping->writable) return;
  const auto address = reinterpret_cast<uintptr_t>(data);
  const uintptr_t offset = address - reinterpret_cast<uintptr_t>(mapping->start);
  const size_t lead = (0 - address) & (kPage - 1);
  if (offset > mapping->length || size > mapping->length - offset || size < lead + kPage) return;
  // For pages that are not locked, this takes them out of the working set.
  VirtualUnlock(mapping->start + offset + lead, (size - lead) & ~(kPage - 1));
}

// _aligned_malloc would charge the page file for the slack, which for a huge page doubles the size.
void* AllocateAligned(size_t size, size_t alignment) noexcept {
  constexpr size_t kPrefix = sizeof(Allocation);
  if (size > SIZE_MAX - kPrefix - alignment) return nullptr;
  const bool is_from_heap = alignment <= kMappingGranule;
  const size_t room = kPrefix + alignment + size;
  auto* start = static_cast<char*>(
      is_from_heap ? std::malloc(room) : VirtualAlloc(nullptr, room, MEM_RESERVE, PAGE_READWRITE));
  if (start == nullptr) return nullptr;
  const auto address = reinterpret_cast<uintptr_t>(start);
  char* buffer = start + (AlignUp(address + kPrefix, alignment) - address);
  if (!is_from_heap &&
      VirtualAlloc(buffer - kPrefix, kPrefix + size, MEM_COMMIT, PAGE_READWRITE) == nullptr) {
    VirtualFree(start, 0, MEM_RELEASE);
    return nullptr;
  }
  reinterpret_cast<Allocation*>(buffer)[-1] = {start, is_from_heap};
  return buffer;
}

void FreeAligned(void* buffer) noexcept {
  if (buffer == nullptr) return;
  const Allocation allocation = static_cast<Allocation*>(buffer)[-1];
  if (allocation.is_from_heap) return std::free(allocation.start);
  VirtualFree(allocation.start, 0, MEM_RELEASE);
}

// Large pages need a privilege that users lack, and the heap gives free pages back by itself.
void AdviseWillFill(void* /*data*/, size_t /*size*/) noexcept {}
void ProvidePages(char* /*start*/, bool /*may_write*/) noexcept {}
void ReturnFreeMemory() noexcept {}

uint64_t PhysicalMemory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return status.ullTotalPhys;
}

uint64_t MemoryLimit() {
  const auto job =
      JobLimits<JOBOBJECT_EXTENDED_LIMIT_INFORMATION>(JobObjectExtendedLimitInformation);
  const DWORD flags = job.BasicLimitInformation.LimitFlags;
  uint64_t limit = PhysicalMemory();
  if ((flags & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0) {
    limit = std::min<uint64_t>(limit, job.JobMemoryLimit);
  }
  if ((flags & JOB_OBJECT_LIMIT_PROCESS_MEMORY) != 0) {
    limit = std::min<uint64_t>(limit, job.ProcessMemoryLimit);
  }
  return limit;
}

uint64_t PeakResidentMemory() {
  PROCESS_MEMORY_COUNTERS counters{};
  K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return counters.PeakWorkingSetSize;
}

int AvailableCpus() {
  const auto all = static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
  // The mask is 0 for a process that spans several groups of 64.
  DWORD_PTR mask = 0;
  DWORD_PTR system_mask = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &mask, &system_mask);
  int count = mask != 0 ? std::popcount(mask) : all;
  const auto job =
      JobLimits<JOBOBJECT_CPU_RATE_CONTROL_INFORMATION>(JobObjectCpuRateControlInformation);
  if ((job.ControlFlags & JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP) != 0) {
    constexpr int kWholeMachine = 10000;
    const int share = static_cast<int>(job.CpuRate) * all;
    count = std::min(count, (share + kWholeMachine - 1) / kWholeMachine);
  }
  return std::max(count, 1);
}

uint32_t ForkCount() noexcept { return 0; }

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
