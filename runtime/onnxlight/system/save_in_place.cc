// A save that writes into the files themselves. Their old content first goes to a scratch file,
// which undoes a failure, and from which tensors that were mapped from them go on reading.
#include <algorithm>

#include "onnxlight/system/file_error.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/system/platform.h"
#include "onnxlight/system/save_method.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

void CopyRange(const os::File& from, uint64_t from_offset, const os::File& to, uint64_t to_offset,
               uint64_t size) {
  constexpr uint64_t kStep = 256 << 10;
  std::string buffer(static_cast<size_t>(std::min(size, kStep)), '\0');
  for (uint64_t done = 0; done < size; done += kStep) {
    const auto count = static_cast<size_t>(std::min(size - done, kStep));
    from.ReadAt(from_offset + done, buffer.data(), count);
    to.WriteAt(to_offset + done, buffer.data(), count);
  }
}

class InPlace final : public SaveMethod {
 public:
  explicit InPlace(bool sync) : sync_(sync) {}
  ~InPlace() override {
    try {
      Undo();
    } catch (const std::exception&) {
      // The main file comes last and so stays empty, which no load takes for a model.
    }
  }

  void Add(Staged& file) override {
    file.temporary = file.target;
    const bool is_link = os::StatLink(file.target).kind == os::FileInfo::kLink;
    if (is_link && !os::NamesDescriptor(file.target)) {
      FailInFile(file.target, {"cannot write in place: it is a link, and a save ",
                               "never writes through one; give the path of the real file"});
    }
    targets_.push_back({file.target, file.precedent != file.target});
    if (targets_.size() == 1) return;
    // The main file first, so that it never goes with new data.
    Empty(targets_.front());
    Empty(targets_.back());
  }

  os::File Open(const Staged& file) override {
    if (Creates(file)) return os::File::Create(file.target, file.target, !file.precedent.empty());
    if (file.target == targets_.front().path) Empty(targets_.front());
    return os::File::OpenToUpdate(file.target);
  }

  bool Creates(const Staged& file) const override { return file.precedent != file.target; }

  void Commit() override {
    for (const Target& target : targets_) {
      if (sync_ && target.is_new) os::SyncFolder(os::FolderOf(target.path));
    }
    targets_.clear();
  }

 private:
  struct Target {
    std::string path;
    bool is_new;
    bool was_emptied = false;
    // Of its old content, in the scratch file.
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  void Empty(Target& target) {
    if (target.is_new || target.was_emptied) return;
    os::File file = os::File::OpenToUpdate(target.path);
    const os::FileInfo old = file.Info();
    if (old.size != 0) {
      if (scratch_size_ == 0) scratch_ = os::File::CreateScratch();
      target.offset = scratch_size_;
      target.size = old.size;
      scratch_size_ = AlignUp(scratch_size_ + old.size, os::kMappingGranule);
      CopyRange(file, 0, scratch_, target.offset, target.size);
      if (os::CanOverwriteMappedFiles()) os::MoveMappings(old, scratch_, target.offset);
      file.Truncate(0);
    }
    target.was_emptied = true;
    if (sync_) file.Sync();
  }

  void Undo() {
    // All new content goes first, in case the failure was a full disk.
    for (const Target& target : targets_) {
      if (target.is_new) os::Remove(target.path);
      if (target.was_emptied) os::File::OpenToUpdate(target.path).Truncate(0);
    }
    for (; !targets_.empty(); targets_.pop_back()) {
      const Target& target = targets_.back();
      if (!target.was_emptied) continue;
      os::File file = os::File::OpenToUpdate(target.path);
      CopyRange(scratch_, target.offset, file, 0, target.size);
      if (sync_) file.Sync();
    }
  }

  bool sync_;
  std::vector<Target> targets_;
  os::File scratch_;
  uint64_t scratch_size_ = 0;
};

}  // namespace

std::unique_ptr<SaveMethod> SaveInPlace(bool sync) { return std::make_unique<InPlace>(sync); }

}  // namespace ONNX_LIGHT_NAMESPACE::wire
