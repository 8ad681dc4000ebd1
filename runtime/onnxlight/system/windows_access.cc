// Owners, access lists and attributes on Windows. What the caller or the file system may not set is
// left: that is no reason to lose a save.
#include "onnxlight/system/win32.h"
// It needs windows.h first.
#include <aclapi.h>

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

// Each change gets a handle of its own, since a right that is refused must not stop the others.
Handle Reopen(const File& file, DWORD access) {
  return Own(ReOpenFile(HandleOf(file), access, kShareAll, 0));
}

void CopySecurity(HANDLE model, const File& file) {
  PSID owner = nullptr;
  PACL list = nullptr;
  PSECURITY_DESCRIPTOR security = nullptr;
  if (GetSecurityInfo(model, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                      &owner, nullptr, &list, nullptr, &security) != ERROR_SUCCESS) {
    return;
  }
  const std::unique_ptr<void, decltype(&LocalFree)> holder(security, LocalFree);
  SECURITY_DESCRIPTOR_CONTROL control = 0;
  DWORD revision = 0;
  GetSecurityDescriptorControl(security, &control, &revision);
  const DWORD inheritance = (control & SE_DACL_PROTECTED) != 0
                                ? PROTECTED_DACL_SECURITY_INFORMATION
                                : UNPROTECTED_DACL_SECURITY_INFORMATION;
  // Opened first, since the new list may not give us this right.
  const Handle for_owner = Reopen(file, WRITE_OWNER);
  if (const Handle for_list = Reopen(file, READ_CONTROL | WRITE_DAC)) {
    SetSecurityInfo(for_list.get(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION | inheritance,
                    nullptr, nullptr, list, nullptr);
  }
  if (for_owner) {
    SetSecurityInfo(for_owner.get(), SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, owner, nullptr,
                    nullptr, nullptr);
  }
}

void CopyAttributes(HANDLE model, const File& file, bool replaces) {
  constexpr DWORD kOfTheEntry =
      FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED;
  FILE_BASIC_INFO old;
  if (GetFileInformationByHandleEx(model, FileBasicInfo, &old, sizeof old) == 0) return;
  FILE_BASIC_INFO wanted{};  // A time of 0 changes nothing.
  const DWORD kept = FILE_ATTRIBUTE_READONLY | (replaces ? kOfTheEntry : 0);
  wanted.FileAttributes = FILE_ATTRIBUTE_ARCHIVE | (old.FileAttributes & kept);
  SetFileInformationByHandle(HandleOf(file), FileBasicInfo, &wanted, sizeof wanted);
}

}  // namespace

void CopyAccess(const std::string& model, const File& file, bool replaces) {
  if (Stat(model).kind != FileInfo::kRegular) return;
  const Handle old = OpenPath(model, READ_CONTROL | FILE_READ_ATTRIBUTES);
  if (!old) return;
  CopySecurity(old.get(), file);
  CopyAttributes(old.get(), file, replaces);
}

// A folder guards nothing here: a path is open to whoever may use the file at its end.
void MakeFolderFor(const std::string& path, const FileInfo& /*model*/) { MakeFolder(path); }

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
