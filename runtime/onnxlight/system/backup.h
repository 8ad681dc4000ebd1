// The folder FILE.backup-*, in which a save keeps the old files while it renames the new ones.
// The save holds a lock on it, by which others tell a save that is going on from one that was
// killed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onnxlight/system/platform.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

class Backup {
 public:
  // Returns when no other save of `main_file` is renaming, and keeps further ones waiting.
  explicit Backup(const std::string& main_file);
  Backup(const Backup&) = delete;
  Backup& operator=(const Backup&) = delete;
  // Removes the folder if it is empty.
  ~Backup();

  const std::string& path() const { return path_; }
  // Where the old file of this location goes. Makes its folders.
  std::string PlaceFor(const std::string& location);
  // Waits until the folder, and those in it, are on the disk.
  void Sync() const;
  // Lets other saves go on.
  void Unlock() noexcept;

 private:
  void AwaitTurn(const std::string& main_file);

  std::string path_;
  std::vector<std::string> folders_;
  os::File folder_;
  std::optional<os::FolderLock> lock_;
};

// Waits while `path` is missing because a save has moved it aside, and returns whether it is there.
// If that save was killed, throws an error that says where the old files are.
bool AwaitFile(const std::string& path);

}  // namespace ONNX_LIGHT_NAMESPACE::wire
