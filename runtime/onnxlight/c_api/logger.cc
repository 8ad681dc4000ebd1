#include "onnxlight/c_api/logger.h"

#include <algorithm>
#include <cstdio>
#include <new>

#include "onnxlight/c_api/environment.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/system/os.h"

void OrtLogger::Log(OrtLoggingLevel severity, const char* message,
                    const char* location) const noexcept {
  if (severity < level) return;
  if (function != nullptr)
    return function(parameter, severity, "onnxruntime", id.c_str(), location, message);
  constexpr char kLetters[] = "VIWEF";
  const char letter =
      kLetters[std::clamp(severity, ORT_LOGGING_LEVEL_VERBOSE, ORT_LOGGING_LEVEL_FATAL)];
  std::fprintf(stderr, "[%c:onnxlight:%s%s%s] %s\n", letter, id.c_str(),
               *location != '\0' ? ", " : "", location, message);
}

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

void Logger_LogMessage(const OrtLogger& logger, OrtLoggingLevel severity, std::string_view message,
                       const utils::PathRef& file, int line, std::string_view function) {
  if (severity < logger.level) return;
  const std::string location =
      wire::Concat({wire::os::NameOf(file.str()), ":", line, " ", function});
  logger.Log(severity, std::string(message).c_str(), location.c_str());
}

OrtLoggingLevel Logger_GetLoggingSeverityLevel(const OrtLogger& logger) { return logger.level; }

}  // namespace

OrtLoggingLevel LoggingLevelOf(int number) {
  if (number < ORT_LOGGING_LEVEL_VERBOSE || number > ORT_LOGGING_LEVEL_FATAL) {
    Refuse(ErrorClass::kFail, {"a level of logging is 0 to 4, not ", number});
  }
  return static_cast<OrtLoggingLevel>(number);
}

void LogForProcess(OrtLoggingLevel severity, const char* message, const char* location) noexcept {
  try {
    LoggerOfProcess().Log(severity, message, location);
  } catch (const std::bad_alloc&) {
    OrtLogger().Log(severity, message, location);
  }
}

void ServeLoggers(OrtApi& api) {
  SERVE(Logger_LogMessage);
  SERVE(Logger_GetLoggingSeverityLevel);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
