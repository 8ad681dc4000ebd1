#include <process.h>
#include <windows.h>

#include <cerrno>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include "tools/protoc/host.h"

namespace onnxlight::protoc {

Arguments CommandLine(int /*argc*/, char** /*argv*/) {
  constexpr DWORD kLongestPath = 32768;
  std::wstring self(kLongestPath, L'\0');
  self.resize(GetModuleFileNameW(nullptr, self.data(), kLongestPath));
  Arguments words = {ToText(self)};
  int count = 0;
  wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
  for (int i = 1; i < count; ++i) words.push_back(ToText(wide[i]));
  LocalFree(wide);
  return words;
}

std::vector<std::filesystem::path> ProgramFolders() {
  const wchar_t* variable = _wgetenv(L"PATH");
  std::wistringstream list(variable != nullptr ? variable : L"");
  std::vector<std::filesystem::path> folders;
  for (std::wstring folder; std::getline(list, folder, L';');) folders.emplace_back(folder);
  return folders;
}

// A command line is short here, and needs quoting. A file of arguments has neither trouble.
int RunProtoc(const std::filesystem::path& protoc, const Arguments& arguments) {
  const std::filesystem::path list = std::filesystem::temp_directory_path() /
                                     ("onnxlight-protoc-" + std::to_string(GetCurrentProcessId()));
  std::ofstream file(list);
  for (const std::string& argument : arguments) file << argument << '\n';
  file.close();
  if (!file) throw std::runtime_error("cannot write " + ToText(list));

  const std::wstring name = L"\"" + protoc.native() + L"\"";
  const std::wstring option = L"\"@" + list.native() + L"\"";
  const std::intptr_t status =
      _wspawnl(_P_WAIT, protoc.c_str(), name.c_str(), option.c_str(), nullptr);
  const int cause = errno;
  std::filesystem::remove(list);
  if (status == -1) {
    throw std::system_error(cause, std::generic_category(), "cannot run " + ToText(protoc));
  }
  return static_cast<int>(status);
}

}  // namespace onnxlight::protoc
