// Reads a main file and the files that it names as one version, while others may save over them.
//
// A FileTransaction takes the main file away before it touches another, and puts the new one there
// last. So files that were opened while the main file stayed at its path belong to it. A reader
// takes no lock and delays no save: where one came between, it starts again.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "onnxlight/system/function_ref.h"
#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

class ONNX_LIGHT_PROTO_API Snapshot {
 public:
  struct Member {
    std::string path;
    os::FileInfo info;
    std::shared_ptr<const os::File> file;  // Null for those past the first few.
  };

  // Calls `read`, and again for as long as a save has come between. Waits for a save that is
  // renaming. The main file may be a pipe, unless `only_regular` is set.
  static void Read(const std::string& path, utils::FunctionRef<void(Snapshot&)> read,
                   bool only_regular = false);

  // The same, for files that are all added as members.
  static void Read(utils::FunctionRef<void(Snapshot&)> read);

  // Without a main file. It still notices a member that changes.
  Snapshot() = default;
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  const os::File& main() const { return main_; }
  const os::FileInfo& main_info() const { return main_info_; }

  // The file that is known as `name`, an absolute path. The first time, `locate` gives the path to
  // open, or throws. The member may be missing, or no regular file. One that `names_others`, as an
  // index does, is watched as the main file is.
  const Member& Add(const std::string& name, utils::FunctionRef<std::string()> locate,
                    bool names_others = false);
  // Throws unless it is a regular file, and the one that Add found.
  std::shared_ptr<const os::File> Open(const Member& member);
  // For a reader that opens files on its own: makes the next Confirm look at the main file.
  void NoteOtherFiles() { is_confirmed_ = false; }
  // Throws unless all that was opened so far belongs together. Read ends with this too; an earlier
  // call spares work.
  void Confirm();

 private:
  // `open` gives the main file, if there is one.
  static void Repeat(utils::FunctionRef<os::File()> open, utils::FunctionRef<void(Snapshot&)> read);
  // Opens the files that an earlier attempt needed, in far less time than any save takes.
  void OpenAhead(const std::map<std::string, Member>& earlier);
  std::string Locate(const std::string& name, utils::FunctionRef<std::string()> locate);
  bool IsOneVersion();
  [[noreturn]] void FailAsChanged(const std::string& path);

  os::File main_;
  os::FileInfo main_info_;
  std::map<std::string, Member> members_;  // By name.
  std::string missed_;                     // The name of the last member that was not found.
  size_t open_files_ = 0;
  bool is_confirmed_ = true;
  bool is_mixed_ = false;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
