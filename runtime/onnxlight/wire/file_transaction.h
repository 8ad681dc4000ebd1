#pragma once

#include <string>
#include <utility>
#include <vector>

#include "onnxlight/wire/os.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Replaces a file, and the data files that go with it, all or nothing. Each is written under a
// temporary name beside its target. Without a Commit that succeeds, nothing is left of them.
// A target that is a link is replaced; what it points to is never written.
class ONNX_LIGHT_PROTO_API FileTransaction {
 public:
  // A file that is still to be written.
  struct Staged {
    std::string target;
    std::string temporary;  // Empty for a pipe or device, which is simply written.
    std::string location;   // Relative to the main file's folder.

    os::File Open() const;
  };

  FileTransaction(const std::string& path, bool sync);
  FileTransaction(const FileTransaction&) = delete;
  FileTransaction& operator=(const FileTransaction&) = delete;
  ~FileTransaction();

  static bool IsPipeOrDevice(const std::string& path);
  // If `path` is missing because a save was killed, throws an error that says where its backup is.
  static void ThrowIfInterrupted(const std::string& path);

  const Staged& main() const { return main_; }
  // Creates the folders of `location`, which is relative and has no "..".
  Staged AddDataFile(const std::string& location);
  // Closes a staged file that is complete. Threads may call this at once.
  void Seal(os::File& file) const;
  // With data files: moves the old main file aside, then the old data; puts the new data in place,
  // then the new main file. So no moment has an old main file with new data, or the reverse.
  void Commit();

 private:
  Staged Stage(const std::string& target, const std::string& location) const;
  static void MakeFolders(const std::string& base, const std::string& location,
                          std::vector<std::string>& made);
  void Move(const std::string& from, const std::string& to);
  void MoveAside(const Staged& file);
  void RollBack();

  std::string folder_;
  bool sync_;
  Staged main_;
  std::vector<Staged> data_;
  std::vector<std::string> new_folders_;
  std::string backup_;
  std::vector<std::string> backup_folders_;
  std::vector<std::pair<std::string, std::string>> moves_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
