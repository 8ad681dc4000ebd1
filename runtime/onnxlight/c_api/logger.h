#pragma once

#include <string>

#include "onnxlight/c_api/abi.h"

struct OrtLogger {
  // Does nothing below the logger's level.
  void Log(OrtLoggingLevel severity, const char* message, const char* location = "") const noexcept;

  OrtLoggingFunction function = nullptr;  // Null for standard error.
  void* parameter = nullptr;
  OrtLoggingLevel level = ORT_LOGGING_LEVEL_WARNING;
  std::string id;
};

namespace ONNX_LIGHT_NAMESPACE::c_api {

// Refuses a number that is no level.
OrtLoggingLevel LoggingLevelOf(int number);
// To the environment's logger, or to standard error while there is none.
void LogForProcess(OrtLoggingLevel severity, const char* message,
                   const char* location = "") noexcept;

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
