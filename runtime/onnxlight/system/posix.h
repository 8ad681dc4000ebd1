// What the files for POSIX systems share.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <ctime>

#include "onnxlight/system/platform.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

// Repeats a call that a signal has interrupted.
template <class Call>
auto Retry(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

// A form of OpenScratch that needs only POSIX.
int OpenAndUnlinkTemporary();

// What each system spells in its own way.
timespec ModificationTime(const struct stat& status);
int SyncToDisk(int descriptor);  // Fails as fsync does.
char** Environment();

// Leaves out the time in which other threads had the processor. Wraps around.
inline uint32_t ThreadMicroseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<uint32_t>(time.tv_sec) * 1000000 + static_cast<uint32_t>(time.tv_nsec / 1000);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
