#include <fcntl.h>
#include <io.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "onnxlight/system/program.h"
#include "onnxlight/system/win32.h"
// It needs windows.h first.
#include <shellapi.h>

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

// The console is the shell's too, so it gets its code page back.
class Utf8Console {
 public:
  Utf8Console() { SetConsoleOutputCP(CP_UTF8); }
  Utf8Console(const Utf8Console&) = delete;
  Utf8Console& operator=(const Utf8Console&) = delete;
  ~Utf8Console() {
    static_cast<void>(std::fflush(nullptr));
    SetConsoleOutputCP(old_page_);
  }

 private:
  UINT old_page_ = GetConsoleOutputCP();
};

}  // namespace

// Those of `argv` are in the user's code page, which lacks most characters.
std::vector<std::string> StartProgram(int /*argc*/, char** /*argv*/) {
  static const Utf8Console console;
  for (FILE* stream : {stdin, stdout, stderr}) {
    if (_fileno(stream) >= 0) _setmode(_fileno(stream), _O_BINARY);
  }
  int count = 0;
  const std::unique_ptr<wchar_t*, decltype(&LocalFree)> wide(
      CommandLineToArgvW(GetCommandLineW(), &count), LocalFree);
  if (!wide) throw std::bad_alloc();
  std::vector<std::string> words;
  for (int i = 1; i < count; ++i) words.push_back(Narrow(wide.get()[i]));
  return words;
}

bool ErrorsGoToTerminal() {
  HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  return GetConsoleMode(errors, &mode) != 0 &&
         SetConsoleMode(errors, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

std::vector<int> StopSignals() { return {SIGINT, SIGTERM, SIGBREAK}; }

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
