// A program of its own, as it measures the memory of the process.
#include <fstream>

#include "onnxlight/cpu/cpu.h"
#include "tests/cpu/products.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

// Negative where it cannot be told.
int64_t AnonymousMegabytes() {
  std::ifstream status("/proc/self/status");
  int64_t kilobytes = -1024;
  for (std::string word; status >> word;) {
    if (word == "RssAnon:") status >> kilobytes;
  }
  return kilobytes / 1024;
}

RuntimeSession Prepared(const fs::path& path) {
  RuntimeContext rt;
  RuntimeSession session = RuntimeSession::Load(path);
  session.Prepare(rt);
  return session;
}

TEST(DeadSessions, LeaveNoMemoryBehindTheLiveOnes) {
  const TempDir folder;
  cpu::RegisterBackend();
  SaveModel(Products(1, 128), folder / "small.onnx");
  SaveModel(Products(24, 512), folder / "large.onnx");
  const int64_t at_start = AnonymousMegabytes();
  Prepared(folder / "large.onnx");
  if (at_start < 0 || AnonymousMegabytes() - at_start > 20) {
    GTEST_SKIP() << "freed memory does not leave this process, as under a sanitizer";
  }
  std::vector<RuntimeSession> kept;
  for (int i = 0; i < 40; ++i) {
    const RuntimeSession passing = Prepared(folder / "large.onnx");
    kept.push_back(Prepared(folder / "small.onnx"));
  }
  EXPECT_LT(AnonymousMegabytes() - at_start, 16);  // The weights of those kept take 2.5.
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
