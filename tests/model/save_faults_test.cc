// This program defines the system calls of a save itself, to make the nth of them fail or kill.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "tests/support/models.h"

namespace {

enum Trouble : uint8_t { kOneFailure, kFailuresFromThenOn, kKill };

std::atomic<int> calls{0};
std::atomic<int> syncs{0};
int failing_call = -1;
Trouble trouble = kOneFailure;

bool Fails() {
  const int call = calls++;
  if (failing_call < 0 || call < failing_call || (call > failing_call && trouble == kOneFailure))
    return false;
  if (trouble == kKill) static_cast<void>(raise(SIGKILL));
  errno = ENOSPC;
  return true;
}

template <class Function>
Function* Next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

// Writes at most 30,000 bytes at a time, as a real one may.
ssize_t pwrite(int file, const void* data, size_t size, off_t offset) {
  return Fails() ? -1
                 : Next<decltype(pwrite)>("pwrite64")(file, data, std::min<size_t>(size, 30000),
                                                      offset);
}
int fallocate(int file, int mode, off_t offset, off_t size) {
  return Fails() ? -1 : Next<decltype(fallocate)>("fallocate64")(file, mode, offset, size);
}
int fsync(int file) {
  ++syncs;
  return Fails() ? -1 : static_cast<int>(syscall(SYS_fsync, file));
}
int close(int file) {
  const bool written = failing_call >= 0 && (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY;
  const auto result = static_cast<int>(syscall(SYS_close, file));
  return written && Fails() ? -1 : result;
}
int rename(const char* from, const char* to) noexcept {
  return Fails() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
int mkdir(const char* path, mode_t mode) noexcept {
  return Fails() ? -1 : mkdirat(AT_FDCWD, path, mode);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace ONNX_LIGHT_NAMESPACE {
namespace {

namespace fs = std::filesystem;

// The parameter is the location of the data, if there is any.
class SaveFaults : public testing::TestWithParam<const char*> {
 protected:
  static void SaveAs(const ModelProto& model, const test::TempDir& dir, bool sync = false) {
    SaveModel(model, dir / "m.onnx", SAVING(o.max_external_file_size = 1; o.fsync = sync),
              GetParam());
  }
  // Returns the error.
  std::string SaveWith(Trouble kind, int call, const test::TempDir& dir) const {
    calls = 0;
    trouble = kind;
    failing_call = call;
    std::string error = test::ErrorOf([&] { SaveAs(new_, dir, true); });
    failing_call = -1;
    return error;
  }
  // One of the two models, or else a refusal that leads to the old one.
  void ExpectNothingLost(const test::TempDir& dir) const {
    if (fs::exists(dir / "m.onnx")) {
      const ModelProto found = test::LoadInline(dir / "m.onnx");
      EXPECT_TRUE(found == old_ || found == new_);
      return;
    }
    const std::string error = test::ErrorOf([&] { LoadModel(dir / "m.onnx"); });
    const size_t start = error.find(dir / "m.onnx.backup-");
    ASSERT_NE(start, std::string::npos) << error;
    fs::copy(error.substr(start, error.find(';') - start), dir.path(),
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    EXPECT_TRUE(test::LoadInline(dir / "m.onnx") == old_);
  }

  // Alike but for their weights, so that a mix of the two would load.
  const ModelProto old_ = test::ModelWith({70000, 100}, 0);
  const ModelProto new_ = test::ModelWith({70000, 100}, 10);
};

TEST_P(SaveFaults, AFailureAtAnyCallIsReportedAndUndone) {
  for (const bool replacing : {true, false}) {
    for (int call = 0;; ++call) {
      const test::TempDir dir;
      if (replacing) SaveAs(old_, dir);
      const auto before = dir.Snapshot();
      const std::string error = SaveWith(kOneFailure, call, dir);
      if (calls <= call) {
        EXPECT_EQ(error, "no error");
        EXPECT_GT(call, 6);
        break;
      }
      EXPECT_NE(error.find("No space left"), std::string::npos) << call << ": " << error;
      // Only the very last step, to sync the folder, comes too late to undo.
      EXPECT_TRUE(dir.Snapshot() == before || (error.find("cannot sync") != std::string::npos &&
                                               test::LoadInline(dir / "m.onnx") == new_))
          << call << ": " << dir.Names();
    }
  }
}

TEST_P(SaveFaults, FailuresThatAlsoStopTheUndoingLoseNothing) {
  for (int call = 0;; ++call) {
    const test::TempDir dir;
    SaveAs(old_, dir);
    const bool saved = SaveWith(kFailuresFromThenOn, call, dir) == "no error";
    ExpectNothingLost(dir);
    if (saved) break;
  }
}

TEST_P(SaveFaults, AKillAtAnyCallLosesNothing) {
  for (int call = 0, status = 1; status != 0; ++call) {
    const test::TempDir dir;
    SaveAs(old_, dir);
    const pid_t child = fork();
    if (child == 0) _exit(SaveWith(kKill, call, dir) == "no error" ? 0 : 1);
    waitpid(child, &status, 0);
    ASSERT_TRUE(status == 0 || WTERMSIG(status) == SIGKILL);
    ExpectNothingLost(dir);
    SaveAs(new_, dir);
    EXPECT_TRUE(test::LoadInline(dir / "m.onnx") == new_);
  }
}

TEST_P(SaveFaults, SyncingIsAnOption) {
  const test::TempDir dir;
  syncs = 0;
  SaveAs(old_, dir);
  EXPECT_EQ(syncs, 0);
  SaveAs(old_, dir, true);
  EXPECT_GE(syncs, 2);
}

INSTANTIATE_TEST_SUITE_P(, SaveFaults, testing::Values("", "data", "sub/data"));

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
