// Writes numpy's .npz format, which is a zip archive with one .npy file for each array.
#pragma once

#include <zip.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Nothing is written before Close, and the path keeps what it had unless that succeeds.
class NpzFile {
 public:
  explicit NpzFile(const std::string& path);

  // These two copy no data, which must therefore live until Close. A dtype is such as "<f4".
  void AddArray(const std::string& name, const std::string& dtype,
                const std::vector<int64_t>& shape, std::string_view data);
  void AddFile(const std::string& name, const std::vector<std::string_view>& parts);
  void Close();

 private:
  void Check(bool condition) const;

  std::string path_;
  std::deque<std::string> headers_;  // A deque, because its elements never move.
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
};
