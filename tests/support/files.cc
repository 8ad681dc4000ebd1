#include "tests/support/files.h"

#include <fstream>
#include <sstream>

namespace ONNX_LIGHT_NAMESPACE::test {

namespace {

Path MakeTemporaryFolder() {
  const std::string parent = wire::os::RealPath(utils::PathRef(fs::temp_directory_path()).str());
  const std::string folder = wire::os::Join(parent, "onnxlight-test-" + wire::os::UniqueSuffix());
  wire::os::MakeFolder(folder);
  return Path(folder);
}

}  // namespace

bool HasLinks() {
  const TempDir dir;
  std::error_code error;
  fs::create_symlink("target", dir / "link", error);
  return !error;
}

TempDir::TempDir() : path_(MakeTemporaryFolder()) {}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::map<std::string, std::string> TempDir::Snapshot() const {
  std::map<std::string, std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path_)) {
    const std::u8string name = entry.path().lexically_relative(path_).generic_u8string();
    files[{name.begin(), name.end()}] = entry.is_regular_file() ? ReadFile(entry) : "";
  }
  return files;
}

std::string TempDir::Names() const {
  std::string names;
  for (const auto& file : Snapshot()) names += (names.empty() ? "" : " ") + file.first;
  return names;
}

std::string ReadFile(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

void WriteFile(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

std::string ErrorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

size_t Trickle::Read(void* buffer, size_t size) {
  const size_t count = bytes_.copy(static_cast<char*>(buffer), std::min(size, step_));
  bytes_.remove_prefix(count);
  return count;
}

}  // namespace ONNX_LIGHT_NAMESPACE::test
