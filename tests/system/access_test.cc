// A save changes only the content: not who may use a file, nor what is noted on it.
#include <grp.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

namespace fs = std::filesystem;
constexpr uid_t kNobody = 65534;
constexpr gid_t kOtherGroup = 100;
constexpr const char* kAccessList = "system.posix_acl_access";

// As "OWNER:GROUP MODE".
std::string AccessOf(const fs::path& path) {
  const wire::os::FileInfo info = wire::os::StatLink(path);
  std::ostringstream text;
  text << info.owner << ':' << info.group << ' ' << std::oct << info.permissions;
  return text.str();
}
uint32_t ModeOf(const fs::path& path) { return wire::os::StatLink(path).permissions; }

std::string AttributeOf(const fs::path& path, const char* name) {
  char value[200];
  const ssize_t size = getxattr(path.c_str(), name, value, sizeof value);
  return size < 0 ? "absent" : std::string(value, static_cast<size_t>(size));
}
bool SetAttribute(const fs::path& path, const char* name, const std::string& value) {
  return setxattr(path.c_str(), name, value.data(), value.size(), 0) == 0;
}

// The owner may write, the user 4321 may read, and the owning group has `group_rights`.
std::string AccessListWith(uint32_t group_rights) {
  constexpr uint32_t kNoId = UINT32_MAX;
  const uint32_t words[] = {2,     1 | 6 << 16,  kNoId, 2 | 4 << 16, 4321, 4 | group_rights << 16,
                            kNoId, 16 | 4 << 16, kNoId, 32,          kNoId};
  return {reinterpret_cast<const char*>(words), sizeof words};
}

// Runs `action` in a child that has no privileges, and returns its error.
std::string AsPlainUser(const std::function<void()>& action) {
  int ends[2];
  if (pipe(ends) != 0) return "no pipe";
  const pid_t child = fork();
  if (child == 0) {
    if (geteuid() == 0 && (setgroups(0, nullptr) | setgid(kNobody) | setuid(kNobody)) != 0)
      _exit(1);
    const std::string error = test::ErrorOf(action);
    _exit(write(ends[1], error.data(), error.size()) > 0 ? 0 : 1);
  }
  close(ends[1]);
  char error[1000] = {};
  EXPECT_GT(read(ends[0], error, sizeof error - 1), 0);
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return error;
}

class Access : public testing::Test {
 protected:
  Access() { SaveModel(test::ModelWith({100, 200}), path_, {}, "d"); }
  ~Access() override { umask(umask_); }

  void Save(const char* location = "d", const SerializeOptions& options = {}) const {
    SaveModel(new_, path_, options, location);
  }

  const mode_t umask_ = umask(022);
  const test::TempDir dir_;
  const test::Path path_ = dir_ / "m.onnx";
  const fs::path data_ = dir_ / "d";
  const ModelProto new_ = test::ModelWith({300, 400}, 1);
};

TEST_F(Access, EachFileKeepsItsOwnerGroupAndMode) {
  if (geteuid() != 0) GTEST_SKIP() << "only root may give files away";
  ASSERT_EQ(chown(path_.c_str(), kNobody, kOtherGroup) | chown(data_.c_str(), 7, 8), 0);
  ASSERT_EQ(chmod(path_.c_str(), 02750) | chmod(data_.c_str(), 0444), 0);
  Save();
  EXPECT_EQ(AccessOf(path_), "65534:100 2750");
  EXPECT_EQ(AccessOf(data_), "7:8 444");
}

TEST_F(Access, TheOwnerCanUseTheDataThatRootAdds) {
  if (geteuid() != 0) GTEST_SKIP() << "only root may give files away";
  for (const fs::path& path : {dir_.path(), path_}) {
    ASSERT_EQ(chown(path.c_str(), kNobody, kNobody), 0);
  }
  chmod(path_.c_str(), 0600);
  umask(077);
  Save("sub/new");
  EXPECT_EQ(AccessOf(dir_ / "sub/new"), "65534:65534 600");
  EXPECT_EQ(AsPlainUser([&] { SaveModel(LoadModel(path_), path_); }), "no error");
}

TEST_F(Access, AGroupThatCannotBeKeptPassesItsRightsToNoOther) {
  if (geteuid() != 0) GTEST_SKIP() << "needs a file of a group that the user is not in";
  chmod(dir_.path().c_str(), 0777);
  chmod(path_.c_str(), 0664);
  const bool has_lists = SetAttribute(data_, kAccessList, AccessListWith(4));
  EXPECT_EQ(AsPlainUser([&] { Save(); }), "no error");
  EXPECT_EQ(AccessOf(path_), "65534:65534 644");
  if (has_lists) {
    EXPECT_EQ(AttributeOf(data_, kAccessList), AccessListWith(0));
  }
}

TEST_F(Access, AttributesAndAccessListsStay) {
  if (!SetAttribute(path_, "user.origin", "nightly") || !SetAttribute(data_, "user.empty", "") ||
      !SetAttribute(path_, kAccessList, AccessListWith(0))) {
    GTEST_SKIP() << "the file system has no extended attributes";
  }
  // New files inherit this list, which the data file did not have.
  ASSERT_TRUE(SetAttribute(dir_.path(), "system.posix_acl_default", AccessListWith(4)));
  Save("d", SAVING(o.max_external_file_size = 1));
  EXPECT_EQ(AttributeOf(path_, "user.origin"), "nightly");
  EXPECT_EQ(AttributeOf(path_, kAccessList), AccessListWith(0));
  EXPECT_EQ(AttributeOf(data_, "user.empty"), "");
  EXPECT_EQ(AttributeOf(data_, kAccessList), "absent");
  EXPECT_EQ(AttributeOf(dir_ / "d.1", kAccessList), AccessListWith(0));
  EXPECT_EQ(AttributeOf(dir_ / "d.1", "user.origin"), "absent");
}

TEST_F(Access, APrivateModelHasPrivateTemporariesAndNewFiles) {
  chmod(path_.c_str(), 0600);
  int temporaries = 0;
  const auto look = [&](uint64_t, uint64_t) {
    for (const fs::path& file : fs::recursive_directory_iterator(dir_.path())) {
      if (file.extension() != ".tmp") continue;
      ++temporaries;
      EXPECT_EQ(ModeOf(file), 0600U);
    }
  };
  Save("sub/new", SAVING(o.progress_callback = look));
  EXPECT_GT(temporaries, 1);
  EXPECT_EQ(ModeOf(dir_ / "sub"), 0700U);
  EXPECT_EQ(ModeOf(dir_ / "sub/new"), 0600U);
}

TEST_F(Access, PrivateDataStaysSoWhenItGrowsIntoAnotherFile) {
  chmod(data_.c_str(), 0600);
  Save("d", SAVING(o.max_external_file_size = 1));
  EXPECT_EQ(ModeOf(dir_ / "d.1"), 0600U);
  EXPECT_EQ(ModeOf(path_), 0644U);
}

TEST_F(Access, ALinkIsReplacedByAFileLikeItsTarget) {
  chmod(path_.c_str(), 04600);
  fs::create_symlink(path_, dir_ / "link");
  SaveModel(new_, dir_ / "link");
  EXPECT_EQ(ModeOf(dir_ / "link"), 0600U);
}

TEST_F(Access, ANewModelFollowsTheUmask) {
  umask(027);
  SaveModel(new_, dir_ / "new", {}, "sub/new");
  EXPECT_EQ(ModeOf(dir_ / "new"), 0640U);
  EXPECT_EQ(ModeOf(dir_ / "sub/new"), 0640U);
}

TEST_F(Access, AReadOnlyFolderNamesTheWayOut) {
  ASSERT_EQ(chmod(path_.c_str(), 0666) | chmod(data_.c_str(), 0666), 0);
  chmod(dir_.path().c_str(), 0555);
  const auto before = dir_.Snapshot();
  const SerializeOptions in_place = SAVING(o.in_place = true);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "--in-place, or in_place",
                      AsPlainUser([&] { Save(); }));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "new: cannot create: Permission denied",
                      AsPlainUser([&] { Save("new", in_place); }));
  EXPECT_TRUE(dir_.Snapshot() == before);
  EXPECT_EQ(AsPlainUser([&] { Save("d", in_place); }), "no error");
  EXPECT_EQ(test::LoadInline(path_), new_);
  chmod(dir_.path().c_str(), 0755);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
