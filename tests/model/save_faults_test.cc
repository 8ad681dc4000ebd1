// This program defines the system calls of a save itself, to watch them, and to make the nth of
// them fail or kill.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <thread>

#include "tests/support/models.h"

// It passes each call on to the shared glibc, which a static program on musl does not have.
#ifdef __GLIBC__

#if defined(__SANITIZE_ADDRESS__)
#define UNDER_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define UNDER_SANITIZER
#endif
#endif

namespace {

enum Trouble : uint8_t { kOneFailure, kFailuresFromThenOn, kKill };

std::atomic<int> calls{0};
std::atomic<int> syncs{0};
int failing_call = -1;
Trouble trouble = kOneFailure;

// Hears of each rename, sync and removal, as "CALL PATH", and may give an errno to fail it with.
std::function<int(const std::string&)> watcher;

bool IsRefused(const char* call, const char* path) {
  const int error = watcher ? watcher(std::string(call) + " " + path) : 0;
  if (error != 0) errno = error;
  return error != 0;
}

std::string PathOf(int file) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), ignored);
}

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
  if (watcher && IsRefused("sync", PathOf(file).c_str())) return -1;
  return Fails() ? -1 : static_cast<int>(syscall(SYS_fsync, file));
}
int close(int file) {
  const bool written = failing_call >= 0 && (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY;
  const auto result = static_cast<int>(syscall(SYS_close, file));
  return written && Fails() ? -1 : result;
}
int rename(const char* from, const char* to) noexcept {
  return IsRefused("rename", to) || Fails() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
int remove(const char* path) noexcept {
  const bool exists = access(path, F_OK) == 0;
  return exists && IsRefused("remove", path) ? -1 : Next<decltype(remove)>("remove")(path);
}
// The sanitizers' own start-up calls this one, before any of ours could run.
#ifndef UNDER_SANITIZER
void* mmap(void* place, size_t size, int protection, int flags, int file, off_t offset) noexcept {
  if (file >= 0 && IsRefused("map", "")) return MAP_FAILED;  // NOLINT(*-no-int-to-ptr)
  return Next<decltype(mmap)>("mmap64")(place, size, protection, flags, file, offset);
}
#endif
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
    // A load gives a backup that has just changed a second to go away.
    for (const fs::path& entry : fs::directory_iterator(dir.path())) {
      fs::last_write_time(entry, fs::file_time_type::clock::now() - std::chrono::hours(1));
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

TEST_P(SaveFaults, AFailureInPlaceIsUndoneToo) {
  for (int call = 0;; ++call) {
    const test::TempDir dir;
    SaveAs(old_, dir);
    const auto before = dir.Snapshot();
    calls = 0;
    trouble = kOneFailure;
    failing_call = call;
    const std::string error = test::ErrorOf(
        [&] { SaveModel(new_, dir / "m.onnx", SAVING(o.in_place = o.fsync = true), GetParam()); });
    failing_call = -1;
    if (error == "no error" && calls <= call) break;
    // The result of closing a file that was only emptied, or the scratch file, does not matter.
    EXPECT_TRUE(error == "no error" ? test::LoadInline(dir / "m.onnx") == new_
                                    : dir.Snapshot() == before)
        << call << ": " << error;
  }
}

INSTANTIATE_TEST_SUITE_P(, SaveFaults, testing::Values("", "data", "sub/data"));

class WatchedSave : public testing::Test {
 protected:
  WatchedSave() { SaveModel(old_, path_, {}, "sub/d"); }
  ~WatchedSave() override { watcher = nullptr; }

  const test::TempDir dir_;
  const std::string root_ = fs::canonical(dir_.path());
  const fs::path path_ = root_ + "/m.onnx";
  const ModelProto old_ = test::ModelWith({70000, 100}, 0);
  const ModelProto new_ = test::ModelWith({70000, 100}, 10);
};

TEST_F(WatchedSave, EachStepIsDurableBeforeTheNextAndAllBeforeTheBackupGoes) {
  std::string steps;
  watcher = [&](std::string call) {
    call.replace(call.find(root_), root_.size(), ".");
    for (const std::string unique : {".backup-", ".onnxlight-"}) {
      const size_t start = call.find(unique);
      if (start == std::string::npos) continue;
      const size_t digits = start + unique.size();
      call.erase(digits, call.find_first_not_of("0123456789-", digits) - digits);
    }
    steps += call + "\n";
    return 0;
  };
  SaveModel(new_, path_, SAVING(o.fsync = true), "sub/d");
  EXPECT_EQ(steps, R"(sync ./sub/.onnxlight-.tmp
sync ./.onnxlight-.tmp
rename ./m.onnx.backup-/m.onnx
rename ./m.onnx.backup-/sub/d
sync ./m.onnx.backup-
sync ./m.onnx.backup-/sub
sync .
sync ./sub
rename ./sub/d
sync ./sub
rename ./m.onnx
sync .
remove ./m.onnx.backup-/m.onnx
remove ./m.onnx.backup-/sub/d
remove ./m.onnx.backup-/sub
remove ./m.onnx.backup-
)");
}

TEST_F(WatchedSave, AFolderThatCannotBeSyncedIsNoError) {
  for (const int refusal : {EINVAL, ENOTSUP}) {
    watcher = [&](const std::string& call) {
      return call.starts_with("sync ") && fs::is_directory(call.substr(5)) ? refusal : 0;
    };
    EXPECT_TRUE(SaveModel(new_, path_, SAVING(o.fsync = true), "sub/d"));
  }
}

TEST_F(WatchedSave, AMountedFileNamesTheWayOut) {
  const auto before = dir_.Snapshot();
  watcher = [](const std::string& call) { return call.starts_with("rename") ? EBUSY : 0; };
  EXPECT_ERROR(SaveModel(new_, path_), "--in-place");
  EXPECT_ERROR(SaveModel(new_, path_, {}, "sub/d"), "--in-place");
  EXPECT_TRUE(dir_.Snapshot() == before);
  SaveModel(new_, path_, SAVING(o.in_place = true), "sub/d");
  EXPECT_TRUE(test::LoadInline(path_) == new_);
}

TEST_F(WatchedSave, ALoadWaitsForRenamesThatTakeLong) {
  std::jthread loader;
  std::atomic<bool> has_loaded{false};
  watcher = [&](const std::string& call) {
    if (call != "rename " + path_.string()) return 0;
    loader = std::jthread([&] {
      EXPECT_ERROR(EXPECT_TRUE(test::LoadInline(path_) == new_), "no error");
      has_loaded = true;
    });
    // Longer than a load waits where it sees no lock.
    std::this_thread::sleep_for(std::chrono::milliseconds(1500));
    EXPECT_FALSE(has_loaded);
    return 0;
  };
  SaveModel(new_, path_, {}, "sub/d");
  loader.join();
}

#ifndef UNDER_SANITIZER
TEST_F(WatchedSave, AFileSystemWithoutMappingsIsRead) {
  new_.SerializeToFile(dir_ / "single");
  int refused = 0;
  watcher = [&](const std::string& call) { return call == "map " && ++refused != 0 ? ENODEV : 0; };
  for (const ParseOptions& options :
       {PARSING(o.no_copy = true), PARSING(o.file_load_mode = FileLoadMode::kMmap)}) {
    EXPECT_TRUE(test::LoadInline(path_, options) == old_);
    EXPECT_TRUE(LoadModel(dir_ / "single", options) == new_);
  }
  // What is read counts, where a mapping would be free.
  EXPECT_ERROR(LoadModel(path_, PARSING(o.no_copy = true; o.max_memory_bytes = 60000)),
               "max_memory_bytes");
  utils::MmapFileWriteStream stream(dir_ / "written");
  new_.SerializeToStream(stream);
  stream.Close();
  const auto file = wire::os::File::OpenRegular(dir_ / "written");
  EXPECT_TRUE(std::string(file.Map(file.Info().size).get(), file.Info().size) ==
              new_.SerializeAsString());
  EXPECT_GE(refused, 8);
}
#endif

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE

#endif  // __GLIBC__
