#include "onnxlight/io/log.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::wire::logging {
namespace {

void WriteToStandardError(LogLevel /*level*/, const char* file, int line,
                          const std::string& message) {
  const std::string place = line != 0 ? Concat({file, ":", line}) : file;
  static_cast<void>(std::fprintf(stderr, "%s: %s\n", place.c_str(), message.c_str()));
}

std::atomic<LogHandler*> current_handler{WriteToStandardError};
std::atomic<int> silencers{0};

}  // namespace

LogHandler* SetLogHandler(LogHandler* handler) { return current_handler.exchange(handler); }

LogSilencer::LogSilencer() { ++silencers; }
LogSilencer::~LogSilencer() { --silencers; }

void Log(LogLevel level, const char* file, int line, const std::string& message) {
  const bool fatal = level == LOGLEVEL_FATAL;
  LogHandler* handler = current_handler;
  if (handler != nullptr && (fatal || silencers == 0)) handler(level, file, line, message);
  if (fatal) std::abort();
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::logging
