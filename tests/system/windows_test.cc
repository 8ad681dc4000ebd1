// What only Windows has.
#include <windows.h>

#include <thread>

#include "onnxlight/model/location.h"
#include "onnxlight/system/process.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

namespace fs = std::filesystem;
namespace os = wire::os;

class Windows : public testing::Test {
 protected:
  // Opens a file as most programs do, which lets nobody rename or remove it.
  static auto Hold(const fs::path& path) {
    HANDLE file = CreateFileW(path.c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING,
                              0, nullptr);
    return std::unique_ptr<void, decltype(&CloseHandle)>(file, CloseHandle);
  }
  static bool IsMapped(const ModelProto& model) {
    MEMORY_BASIC_INFORMATION memory{};
    VirtualQuery(test::Weight(model, 0).raw_data().data(), &memory, sizeof memory);
    return memory.Type == MEM_MAPPED;
  }

  const test::TempDir dir_;
  const test::Path path_ = dir_ / "m.onnx";
  const ModelProto old_ = test::ModelWith({70000, 90000}, 0);
  const ModelProto new_ = test::ModelWith({100, 200}, 5);
};

TEST_F(Windows, APathSplitsAtEitherSlashButNotInsideItsVolume) {
  const struct {
    const char *path, *folder, *name;
  } cases[] = {{"m", ".", "m"},
               {R"(a\b/c\m)", R"(a\b/c)", "m"},
               {R"(\m)", R"(\)", "m"},
               {R"(C:\m)", R"(C:\)", "m"},
               {"C:m", "C:.", "m"},
               {R"(C:a\m)", "C:a", "m"},
               {R"(\\host\share\m)", R"(\\host\share\)", "m"},
               {R"(\\host\share)", R"(\\host\share/)", ""},
               {R"(\\?\C:\m)", R"(\\?\C:\)", "m"},
               {R"(\\?\UNC\host\share\a\m)", R"(\\?\UNC\host\share\a)", "m"},
               {R"(\\?\UNC\host\share)", R"(\\?\UNC\host\share/)", ""}};
  for (const auto& c : cases) {
    EXPECT_EQ(os::FolderOf(c.path), c.folder);
    EXPECT_EQ(os::NameOf(c.path), c.name);
  }
}

TEST_F(Windows, EachSpellingOfAPathReachesTheSameFiles) {
  const std::wstring plain = fs::path(path_).make_preferred();
  const std::wstring drive = plain.substr(0, 2);
  const fs::path start = fs::current_path();
  fs::current_path(dir_.path());
  for (const std::wstring& path : {plain, LR"(\\?\)" + plain, LR"(\\.\)" + plain, drive + L"m.onnx",
                                   plain.substr(2), std::wstring(LR"(none\..\m.onnx)")}) {
    SaveModel(old_, path_, {}, "sub/d");
    EXPECT_TRUE(test::LoadInline(path) == old_);
    SaveModel(new_, path, {}, "sub\\d");
    EXPECT_TRUE(test::LoadInline(path_) == new_);
    EXPECT_EQ(dir_.Names(), "m.onnx sub sub/d");
  }
  fs::current_path(start);
}

TEST_F(Windows, PathsAreUnicodeAndMayPass260Characters) {
  std::vector<std::string> folders = {dir_.path()};
  while (folders.back().size() < 600) {
    folders.push_back(folders.back() + "/\xE6\xA8\xA1\xE5\x9E\x8B " + std::string(50, 'x'));
    os::MakeFolder(folders.back());
  }
  // A backup's name has its first 200 bytes, which end inside a character.
  const std::string path = folders.back() + "/" + std::string(199, 'm') + "\xF0\x9F\x93\xA6.onnx";
  SaveModel(old_, path, {},
            "donn\xC3\xA9"
            "es");
  SaveModel(new_, test::Path(path).wstring(), {},
            "donn\xC3\xA9"
            "es");
  EXPECT_TRUE(test::LoadInline(test::Path(path)) == new_);
  EXPECT_TRUE(fs::exists(dir_.path() / (L"\u6A21\u578B " + std::wstring(50, L'x'))));
  EXPECT_ERROR(SaveModel(new_, folders[0] + "/mod\xE8le.onnx"), "not UTF-8");
  // The standard library stops at 260.
  os::Remove(path);
  os::Remove(folders.back() +
             "/donn\xC3\xA9"
             "es");
  for (; folders.size() > 1; folders.pop_back()) os::Remove(folders.back());
  EXPECT_EQ(dir_.Names(), "");
}

TEST_F(Windows, ALocationIsNoDeviceStreamOrDrive) {
  const std::pair<const char*, const char*> cases[] = {{"NUL", "device"},
                                                       {"con.data", "device"},
                                                       {"sub/Aux .tar.gz", "device"},
                                                       {"COM1/d", "device"},
                                                       {"lpt\xC2\xB2", "device"},
                                                       {"CONOUT$", "device"},
                                                       {"m.onnx:d", "stream"},
                                                       {"d::$DATA", "stream"},
                                                       {"C:d", "drive"},
                                                       {"m.onnx.", "a dot or a space"},
                                                       {".. /d", "a dot or a space"},
                                                       {"d*", "character"},
                                                       {"d\x1B", "character"},
                                                       {"d\xFF", "UTF-8"}};
  for (const auto& c : cases) {
    EXPECT_ERROR(SaveModel(old_, path_, {}, c.first), c.second);
    EXPECT_EQ(dir_.Names(), "");
    ModelProto marked = new_;
    test::Weight(marked, 0).clear_raw_data();
    test::Mark(test::Weight(marked, 0), {{"location", c.first}});
    EXPECT_ERROR(LoadExternalData(marked, dir_.path()), c.second);
  }
  for (const char* name : {"console", "COM10", "com.data", "d.nul", ".d", "a b"}) {
    EXPECT_EQ(external::NormalLocation(name), name);
  }
}

TEST_F(Windows, NamesThatDifferInCaseAreOneFile) {
  EXPECT_ERROR(SaveModel(old_, path_, {}, "M.ONNX"), "model itself");
  ModelProto marked = old_;
  test::Mark(test::Weight(marked, 0), {{"location", "\xC3\xA9w"}});
  test::Mark(test::Weight(marked, 1), {{"location", "\xC3\x89W"}});
  SaveModel(marked, dir_ / "OTHER.ONNX");
  EXPECT_EQ(dir_.Names(), "OTHER.ONNX \xC3\xA9w");
  EXPECT_ERROR(SaveModel(new_, path_, {}, "\xC3\x89W"), "belongs to");
  EXPECT_TRUE(test::LoadInline(dir_ / "other.onnx") == old_);
  // The model that is replaced is not another one.
  SaveModel(new_, dir_ / "Other.onnx", {}, "\xC3\x89W");
  EXPECT_TRUE(test::LoadInline(dir_ / "other.onnx") == new_);
  EXPECT_EQ(dir_.Snapshot().size(), 2U);
}

TEST_F(Windows, ASaveReplacesTheFilesThatTheModelIsMappedFrom) {
  for (const char* location : {"", "d"}) {
    SaveModel(old_, path_, {}, location);
    const std::string names = dir_.Names();
    ModelProto model = LoadModel(path_, PARSING(o.no_copy = true));
    ASSERT_TRUE(IsMapped(model));
    model.mutable_graph()->mutable_node(0)->set_name("first");
    SaveModel(model, path_);
    InlineExternalData(model);
    EXPECT_TRUE(test::LoadInline(path_) == model);
    SaveModel(new_, path_, {}, location);
    EXPECT_EQ(test::Weight(model, 1), test::Weight(old_, 1));
    EXPECT_EQ(dir_.Names(), names);
  }
  EXPECT_FALSE(IsMapped(LoadModel(path_)));
}

TEST_F(Windows, AReplacedFileIsGoneWithItsLastMapping) {
  SaveModel(old_, path_);
  const test::TempDir temporaries;
  const fs::path usual = fs::temp_directory_path();
  SetEnvironmentVariableW(L"TMP", temporaries.path().c_str());
  SaveModel(LoadModel(path_, PARSING(o.no_copy = true)), path_);
  // Then it has to wait beside the model, as it does on another volume.
  SetEnvironmentVariableW(L"TMP", (temporaries / "missing").c_str());
  SaveModel(LoadModel(path_, PARSING(o.no_copy = true)), path_);
  SetEnvironmentVariableW(L"TMP", usual.c_str());
  EXPECT_EQ(temporaries.Names(), "");
  EXPECT_EQ(dir_.Names(), "m.onnx");
}

TEST_F(Windows, AFileThatAnotherProgramHoldsFailsTheSaveAndNothingChanges) {
  SaveModel(old_, path_, {}, "d");
  const auto before = dir_.Snapshot();
  for (const char* name : {"m.onnx", "d"}) {
    const auto held = Hold(dir_ / name);
    EXPECT_ERROR(SaveModel(new_, path_, {}, "d"), "another program has it open");
    EXPECT_TRUE(dir_.Snapshot() == before) << dir_.Names();
  }
}

TEST_F(Windows, ASaveOutwaitsAShortHold) {
  SaveModel(old_, path_, {}, "d");
  const std::jthread scanner([held = Hold(dir_ / "d")]() mutable {
    Sleep(200);
    held.reset();
  });
  SaveModel(new_, path_, SAVING(o.fsync = true), "d");
  EXPECT_TRUE(test::LoadInline(path_) == new_);
}

TEST_F(Windows, ALoadTellsWhereAKilledSaveLeftTheOldFiles) {
  test::WriteFile(dir_ / "m.onnx.backup-1-2-3/m.onnx", old_.SerializeAsString());
  EXPECT_ERROR(LoadModel(path_), "m.onnx.backup-1-2-3; to restore them");
}

TEST_F(Windows, AReadOnlyFileStaysSo) {
  SaveModel(old_, path_);
  SetFileAttributesW(path_.c_str(), FILE_ATTRIBUTE_READONLY);
  SaveModel(new_, path_);
  EXPECT_TRUE(LoadModel(path_) == new_);
  EXPECT_EQ(dir_.Names(), "m.onnx");
  EXPECT_NE(GetFileAttributesW(path_.c_str()) & FILE_ATTRIBUTE_READONLY, 0U);
  SetFileAttributesW(path_.c_str(), FILE_ATTRIBUTE_NORMAL);
}

TEST_F(Windows, NamedPipesWorkBothWays) {
  const std::string name = R"(\\.\pipe\onnxlight-)" + os::UniqueSuffix();
  const std::string bytes = old_.SerializeAsString();
  const auto serve = [&](const std::function<void(HANDLE)>& talk) {
    HANDLE pipe = CreateNamedPipeA(name.c_str(), PIPE_ACCESS_DUPLEX, 0, 1, 4096, 4096, 0, nullptr);
    return std::jthread([=] {
      ConnectNamedPipe(pipe, nullptr);
      talk(pipe);
      CloseHandle(pipe);
    });
  };
  std::string received;
  std::jthread server = serve([&](HANDLE pipe) {
    char buffer[4096];
    for (DWORD count = 0; ::ReadFile(pipe, buffer, sizeof buffer, &count, nullptr) != 0;) {
      received.append(buffer, count);
    }
  });
  SaveModel(old_, name);
  server.join();
  EXPECT_TRUE(received == bytes);
  server = serve([&](HANDLE pipe) {
    DWORD count = 0;
    ::WriteFile(pipe, bytes.data(), static_cast<DWORD>(bytes.size()), &count, nullptr);
    FlushFileBuffers(pipe);
  });
  EXPECT_TRUE(LoadModel(name) == old_);
  EXPECT_TRUE(SaveModel(old_, "NUL"));
}

TEST_F(Windows, AFilterIsFoundOnThePathAndGetsItsInput) {
  const std::string lines = "one\r\ntwo words\r\n";
  EXPECT_EQ(os::RunFilter({"find", "two w"}, lines), "two words\r\n");
  EXPECT_EQ(os::RunFilter({"find", "three"}, lines), std::nullopt);
  EXPECT_ERROR(os::RunFilter({"no-such-program"}, ""), "cannot run");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
