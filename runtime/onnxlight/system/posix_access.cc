// Owners and modes on POSIX systems. What the caller or the file system may not set is left: that
// is no reason to lose a save.
#include <sys/stat.h>
#include <unistd.h>

#include "onnxlight/system/posix.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

constexpr auto kSameOwner = static_cast<uid_t>(-1);
constexpr auto kSameGroup = static_cast<gid_t>(-1);
constexpr mode_t kSetIds = S_ISUID | S_ISGID;

}  // namespace

void CopyAccess(const std::string& model, const File& file, bool replaces) {
  const FileInfo old = Stat(model);
  if (old.kind != FileInfo::kRegular) return;
  const FileInfo now = file.Info();
  const int descriptor = file.descriptor();
  // These need a file that is still ours, and writable.
  if (replaces) CopyExtendedAttributes(model, file);

  // The group comes before the rights, which would otherwise go to the caller's group.
  const bool same_group = now.group == old.group || fchown(descriptor, kSameOwner, old.group) == 0;
  const mode_t others = old.permissions & S_IRWXO;
  const AccessList list = CopyAccessList(model, file, same_group, others);
  mode_t mode = old.permissions & 0777;
  // With a list, the group's bits are the most that any entry gives, and not the group's own.
  if (list == AccessList::kLost) mode &= ~mode_t{S_IRWXG};
  if (list == AccessList::kNone && !same_group) mode &= ~mode_t{S_IRWXG} | others << 3;
  fchmod(descriptor, mode);

  // The owner comes last, since the rest is the owner's to set.
  const bool same_owner = now.owner == old.owner || fchown(descriptor, old.owner, kSameGroup) == 0;
  const mode_t special = StatLink(model).permissions & (kSetIds | S_ISVTX);
  if (special != 0 && replaces && same_owner && same_group) fchmod(descriptor, mode | special);
}

void MakeFolderFor(const std::string& path, const FileInfo& model) {
  if (model.kind != FileInfo::kRegular) return MakeFolder(path);
  if (mkdir(path.c_str(), S_IRWXU) != 0) FailWithErrno("create the folder", path);
  // Through a descriptor, and only if that is no link which another user has put there since.
  const File folder = File::OpenToRead(path);
  const FileInfo made = folder.Info();
  if (!made.IsSameFile(StatLink(path))) return;
  // Nobody gets to write here who may not write the folder around it.
  const FileInfo parent = Stat(FolderOf(path));
  const bool changes_owner = made.owner != model.owner && parent.owner == model.owner;
  const bool is_private = (model.permissions & (S_IRWXG | S_IRWXO)) == 0;
  mode_t mode = S_IRWXU | (made.permissions & S_ISGID);
  // The files in it guard themselves.
  if (!is_private || (made.owner != model.owner && !changes_owner)) mode |= 0055;
  if (parent.group == model.group && fchown(folder.descriptor(), kSameOwner, model.group) == 0) {
    mode |= model.permissions & parent.permissions & S_IWGRP;
  }
  fchmod(folder.descriptor(), mode);
  if (changes_owner && fchown(folder.descriptor(), model.owner, kSameGroup) != 0) {
    fchmod(folder.descriptor(), mode | 0055);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
