// Where the methods with protobuf's API report what they cannot return, with the API that protobuf
// had for this up to version 21. The namespace keeps these names out of `using namespace onnx`.
#pragma once

#include <string>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire::logging {

enum LogLevel {
  LOGLEVEL_INFO,
  LOGLEVEL_WARNING,
  LOGLEVEL_ERROR,
  LOGLEVEL_FATAL,
};

using LogHandler = void(LogLevel level, const char* file, int line, const std::string& message);

// Returns the handler before it. Null drops all messages; the first writes to standard error.
ONNX_LIGHT_PROTO_API LogHandler* SetLogHandler(LogHandler* handler);

// While one exists, on any thread, only fatal messages reach the handler.
class ONNX_LIGHT_PROTO_API LogSilencer {
 public:
  LogSilencer();
  LogSilencer(const LogSilencer&) = delete;
  LogSilencer& operator=(const LogSilencer&) = delete;
  ~LogSilencer();
};

// Aborts after a fatal message. Our own messages have the file "onnxlight" and the line 0.
ONNX_LIGHT_PROTO_API void Log(LogLevel level, const char* file, int line,
                              const std::string& message);

}  // namespace ONNX_LIGHT_NAMESPACE::wire::logging
