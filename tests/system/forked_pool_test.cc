#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "onnxlight/system/thread_pool.h"
#include "tests/support/meeting.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

// ThreadSanitizer, and qemu on another architecture, end a forked child that starts a thread.
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define NO_THREADS_AFTER_FORK
#endif
#endif
#if defined(NO_THREADS_AFTER_FORK) || defined(__SANITIZE_THREAD__) || !defined(__x86_64__)
constexpr bool kThreadsStartAfterFork = false;
#else
constexpr bool kThreadsStartAfterFork = true;
#endif

TEST(ThreadPool, AForkedChildUsesOrDropsThePoolsThatItInherits) {
  const auto count_threads = [](utils::ThreadPool& pool) {
    test::Meeting meeting(2);
    pool.ParallelFor(2, [&](size_t, int) { meeting.Arrive(); });
    return meeting.count();
  };
  auto used = std::make_unique<utils::ThreadPool>(2);
  auto dropped = std::make_unique<utils::ThreadPool>(2);
  ASSERT_EQ(count_threads(*used) + count_threads(*dropped), 4U);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // Ends a child that hangs.
    dropped.reset();
    const bool works = !kThreadsStartAfterFork || count_threads(*used) == 2;
    used.reset();
    _exit(works ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(count_threads(*used), 2U);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
