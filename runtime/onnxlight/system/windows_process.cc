#include "onnxlight/system/process.h"
#include "onnxlight/system/win32.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

// CreateProcess would look in the current folder first, which may have come with the model.
std::wstring FindProgram(const std::string& name) {
  // The semicolon keeps an empty list from meaning the default one.
  const std::wstring folders = WideResult([](wchar_t* buffer, DWORD size) {
                                 return GetEnvironmentVariableW(L"PATH", buffer, size);
                               }) +
                               L";";
  const std::wstring wide = Widen(name);
  return WideResult([&](wchar_t* buffer, DWORD size) {
    return SearchPathW(folders.c_str(), wide.c_str(), L".exe", size, buffer, nullptr);
  });
}

// Quotes each word as the C library expects: backslashes count only before a quote.
std::wstring CommandLine(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    line += line.empty() ? "\"" : " \"";
    size_t backslashes = 0;
    for (const char c : word) {
      if (c == '"') line.append(backslashes + 1, '\\');
      backslashes = c == '\\' ? backslashes + 1 : 0;
      line += c;
    }
    line.append(backslashes, '\\') += '"';
  }
  return Widen(line);
}

// Null for a standard stream that the process lacks.
Handle Inheritable(HANDLE handle) {
  HANDLE self = GetCurrentProcess();
  HANDLE copy = nullptr;
  DuplicateHandle(self, handle, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
  return Own(copy);
}

Handle Start(const std::vector<std::string>& command, const File& source, const File& sink) {
  const std::wstring program = FindProgram(command[0]);
  if (program.empty()) FailWithLastError("run", command[0]);
  const Handle input = Inheritable(HandleOf(source));
  const Handle output = Inheritable(HandleOf(sink));
  const Handle errors = Inheritable(GetStdHandle(STD_ERROR_HANDLE));
  STARTUPINFOW start{};
  start.cb = sizeof start;
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdInput = input.get();
  start.hStdOutput = output.get();
  start.hStdError = errors.get();
  std::wstring line = CommandLine(command);
  PROCESS_INFORMATION child{};
  if (CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr,
                     &start, &child) == 0) {
    FailWithLastError("run", command[0]);
  }
  CloseHandle(child.hThread);
  return Own(child.hProcess);
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): POSIX needs words that it may write.
std::optional<std::string> RunFilter(std::vector<std::string> command, std::string_view input) {
  // Files and not pipes, so that neither side can wait for the other.
  const File source = File::CreateScratch();
  const File sink = File::CreateScratch();
  source.WriteAt(0, input.data(), input.size());
  SetFilePointerEx(HandleOf(source), {}, nullptr, FILE_BEGIN);  // Here WriteAt has moved it.
  const Handle child = Start(command, source, sink);
  DWORD status = 1;
  WaitForSingleObject(child.get(), INFINITE);
  GetExitCodeProcess(child.get(), &status);
  if (status != 0) return std::nullopt;
  std::string output(static_cast<size_t>(sink.Info().size), '\0');
  sink.ReadAt(0, output.data(), output.size());
  return output;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
