// The log in which the methods with protobuf's API report what they cannot return. It has the API
// that protobuf had for this up to version 21. The namespace keeps these names out of `using
// namespace onnx`; programs find them in google::protobuf.
#pragma once

#include <string>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire::logging {

// How serious a message is. The program aborts after a fatal one.
enum LogLevel {
  LOGLEVEL_INFO,
  LOGLEVEL_WARNING,
  LOGLEVEL_ERROR,
  LOGLEVEL_FATAL,
};

// A function that receives log messages. It runs on the thread that logs, so it may be called by
// several at once.
using LogHandler = void(LogLevel level, const char* file, int line, const std::string& message);

// Makes `handler` receive all messages, and returns the handler that it replaces. Null drops all
// messages. The initial handler writes to standard error. Any thread may call this.
ONNX_LIGHT_PROTO_API LogHandler* SetLogHandler(LogHandler* handler);

// While an object of this class exists, only fatal messages reach the handler, whichever thread
// logs.
class ONNX_LIGHT_PROTO_API LogSilencer {
 public:
  LogSilencer();
  LogSilencer(const LogSilencer&) = delete;
  LogSilencer& operator=(const LogSilencer&) = delete;
  ~LogSilencer();
};

// Passes a message to the handler, and then aborts if it is fatal. onnxlight's own messages have
// the file "onnxlight" and the line 0.
ONNX_LIGHT_PROTO_API void Log(LogLevel level, const char* file, int line,
                              const std::string& message);

}  // namespace ONNX_LIGHT_NAMESPACE::wire::logging
