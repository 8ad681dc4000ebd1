#include "onnxlight/system/address_lock.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Calls `look` while another thread is in the middle of a slow write, which sets a number to 1 and
// then to 2.
template <class Look>
void DuringAWrite(Look look) {
  std::atomic<int> number{0};
  const std::jthread writer([&](const std::stop_token& stop) {
    {
      const AddressWriteLock lock(LockOfAddress(&number));
      EXPECT_TRUE(lock.is_held());
      number = 1;
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      number = 2;
    }
    // In a forked child, TSan takes a thread that had ended for a leak.
    while (!stop.stop_requested()) std::this_thread::yield();
  });
  while (number == 0) std::this_thread::yield();
  look(number);
}

TEST(AddressLock, AWriterGivesWayToReadersUntilTheLastHasGone) {
  const int object = 0;
  {
    AddressReadLock first;
    first.MoveTo(LockOfAddress(&object));
    {
      AddressReadLock second;
      second.MoveTo(LockOfAddress(&object));
    }
    EXPECT_FALSE(AddressWriteLock(LockOfAddress(&object)).is_held());
  }
  EXPECT_TRUE(AddressWriteLock(LockOfAddress(&object)).is_held());
}

TEST(AddressLock, ReadersAndWritersWaitForAWriter) {
  DuringAWrite([](const std::atomic<int>& number) {
    AddressReadLock lock;
    lock.MoveTo(LockOfAddress(&number));
    EXPECT_EQ(number, 2);
  });
  DuringAWrite([](const std::atomic<int>& number) {
    const AddressWriteLock lock(LockOfAddress(&number));
    EXPECT_TRUE(lock.is_held());
    EXPECT_EQ(number, 2);
  });
}

TEST(AddressLock, AForkedChildFindsNoWriteHalfDone) {
  DuringAWrite([](const std::atomic<int>& number) {
    const pid_t child = fork();
    if (child == 0)
      _exit(number == 2 && AddressWriteLock(LockOfAddress(&number)).is_held() ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_TRUE(AddressWriteLock(LockOfAddress(&number)).is_held());
  });
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::wire
