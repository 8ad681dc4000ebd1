// Files and errors, for all C++ tests.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "onnxlight/wire/streams.h"

namespace ONNX_LIGHT_NAMESPACE::test {

namespace fs = std::filesystem;

// A path that is also a string in UTF-8, as on POSIX every one is.
class Path : public fs::path {
 public:
  explicit Path(const std::string& text) : fs::path(std::u8string(text.begin(), text.end())) {}
  operator std::string() const { return utils::PathRef(*this).str(); }
};

// Whether tests can make symbolic links. MinGW's library cannot, and Windows wants a privilege.
bool HasLinks();

// A new folder, which goes with all that is in it.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const Path& path() const { return path_; }
  Path operator/(const std::string& name) const { return Path(std::string(path_) + "/" + name); }
  // Each file at any depth with its content, and each folder with none.
  std::map<std::string, std::string> Snapshot() const;
  // The same, as names that are separated by spaces.
  std::string Names() const;

 private:
  Path path_;
};

std::string ReadFile(const fs::path& path);
void WriteFile(const fs::path& path, std::string_view bytes);

// The message of the std::exception that `action` throws, or "no error".
std::string ErrorOf(const std::function<void()>& action);

// Gives its bytes a few at a time, and does not tell how many there are.
class Trickle final : public utils::BinaryStream {
 public:
  Trickle(std::string_view bytes, size_t step) : bytes_(bytes), step_(step) {}
  size_t Read(void* buffer, size_t size) override;

 private:
  std::string_view bytes_;
  size_t step_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::test

#define EXPECT_ERROR(statement, part) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, test::ErrorOf([&] { statement; }))
