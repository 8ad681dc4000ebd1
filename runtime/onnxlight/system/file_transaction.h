#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

class SaveMethod;

// Gives a file, and the data files that go with it, new content: all or nothing. Without a Commit
// that succeeds, each path has what it had before.
//
// Each file is written under a temporary name beside its target, and takes over its owner, rights
// and attributes. A target that is a link is replaced; what it points to is never written.
// `in_place` writes into the targets themselves, which a kill then leaves broken.
class ONNX_LIGHT_PROTO_API FileTransaction {
 public:
  // A file that is still to be written.
  struct Staged {
    std::string target;
    std::string location;  // Relative to the main file's folder.
    // Where it is written; the target itself in place, and empty for a pipe or device.
    std::string temporary;
    // The file whose owner and rights it gets, if there is one.
    std::string precedent;
  };

  FileTransaction(const std::string& path, bool sync, bool in_place = false);
  FileTransaction(const FileTransaction&) = delete;
  FileTransaction& operator=(const FileTransaction&) = delete;
  ~FileTransaction();

  // Also true for a path such as /dev/fd/3. No data file can lie beside any of these.
  static bool IsPipeOrDevice(const std::string& path);

  const Staged& main() const { return main_; }
  // Creates the folders of `location`, which is relative and has no "..". A file that names others
  // is added after them, so that a Snapshot of it is sound.
  Staged AddDataFile(const std::string& location);
  // Open gives an empty file, and Seal closes it once it is complete. Threads may call these at
  // once for different data files.
  os::File Open(const Staged& staged) const;
  void Seal(const Staged& staged, os::File& file) const;
  // No moment has an old main file with new data, or the reverse.
  void Commit();

 private:
  std::string folder_;
  bool sync_;
  Staged main_;
  std::string precedent_;  // For data files that are new.
  std::vector<std::string> new_folders_;
  std::unique_ptr<SaveMethod> method_;  // Null for a pipe or device.
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
