// Stands in for protobuf's stubs/logging.h: its log handler, and the macros that write to it.
#pragma once

#include <sstream>

#include "onnxlight/io/log.h"

namespace ONNX_LIGHT_NAMESPACE::compat {

// Internal. Gathers the message of one GOOGLE_LOG or GOOGLE_CHECK.
class LogLine {
 public:
  LogLine(wire::logging::LogLevel level, const char* file, int line)
      : level_(level), file_(file), line_(line) {}
  template <class T>
  LogLine& operator<<(const T& value) {
    text_ << value;
    return *this;
  }

  // `Sender() & line << a << b` sends the line, and is void, as a branch of ?: must be.
  struct Sender {
    void operator&(const LogLine& line) const {
      wire::logging::Log(line.level_, line.file_, line.line_, line.text_.str());
    }
  };

 private:
  wire::logging::LogLevel level_;
  const char* file_;
  int line_;
  std::ostringstream text_;
};

// Internal. The function behind GOOGLE_CHECK_NOTNULL.
template <class T>
T* CheckNotNull(T* pointer, const char* file, int line, const char* complaint) {
  if (pointer == nullptr) wire::logging::Log(wire::logging::LOGLEVEL_FATAL, file, line, complaint);
  return pointer;
}

}  // namespace ONNX_LIGHT_NAMESPACE::compat

// Internal. Whether the macros for debug builds do anything.
#ifdef NDEBUG
#define ONNX_LIGHT_DEBUG_CHECKS false
#else
#define ONNX_LIGHT_DEBUG_CHECKS true
#endif

namespace ONNX_LIGHT_NAMESPACE::compat {
// A level that is fatal unless NDEBUG is defined, and else an error. It is not inline, since it
// differs from file to file.
constexpr wire::logging::LogLevel LOGLEVEL_DFATAL =
    ONNX_LIGHT_DEBUG_CHECKS ? wire::logging::LOGLEVEL_FATAL : wire::logging::LOGLEVEL_ERROR;
}  // namespace ONNX_LIGHT_NAMESPACE::compat

// NOLINTBEGIN(misc-unused-using-decls)
namespace google::protobuf {

using ::ONNX_LIGHT_NAMESPACE::compat::LOGLEVEL_DFATAL;
using ::ONNX_LIGHT_NAMESPACE::wire::logging::LogHandler;
using ::ONNX_LIGHT_NAMESPACE::wire::logging::LogLevel;
using ::ONNX_LIGHT_NAMESPACE::wire::logging::LOGLEVEL_ERROR;
using ::ONNX_LIGHT_NAMESPACE::wire::logging::LOGLEVEL_FATAL;
using ::ONNX_LIGHT_NAMESPACE::wire::logging::LOGLEVEL_INFO;
using ::ONNX_LIGHT_NAMESPACE::wire::logging::LOGLEVEL_WARNING;
using ::ONNX_LIGHT_NAMESPACE::wire::logging::LogSilencer;
using ::ONNX_LIGHT_NAMESPACE::wire::logging::SetLogHandler;

}  // namespace google::protobuf
// NOLINTEND(misc-unused-using-decls)

// A program that has a GOOGLE_CHECK of its own keeps it.
#if !defined(GOOGLE_LOG) && !defined(GOOGLE_CHECK)

// The callers paste the level's name, since windows.h makes ERROR a macro.
// NOLINTBEGIN(bugprone-macro-parentheses): the caller's << must join the last operand
#define ONNX_LIGHT_LOG_IF(level, condition)                 \
  !(condition)                                              \
      ? static_cast<void>(0)                                \
      : ::ONNX_LIGHT_NAMESPACE::compat::LogLine::Sender() & \
            ::ONNX_LIGHT_NAMESPACE::compat::LogLine(::google::protobuf::level, __FILE__, __LINE__)
// NOLINTEND(bugprone-macro-parentheses)
#define ONNX_LIGHT_CHECK(enabled, condition) \
  ONNX_LIGHT_LOG_IF(LOGLEVEL_FATAL, (enabled) && !(condition)) << "CHECK failed: " #condition ": "

// These send what you stream into them with << to the log handler. `level` is INFO, WARNING, ERROR,
// FATAL or DFATAL, and a fatal message aborts the program. GOOGLE_DLOG does nothing under NDEBUG.
#define GOOGLE_LOG(level) ONNX_LIGHT_LOG_IF(LOGLEVEL_##level, true)
#define GOOGLE_LOG_IF(level, condition) ONNX_LIGHT_LOG_IF(LOGLEVEL_##level, condition)
#define GOOGLE_DLOG(level) ONNX_LIGHT_LOG_IF(LOGLEVEL_##level, ONNX_LIGHT_DEBUG_CHECKS)

// These log a fatal message, and so abort, unless the condition holds. You can add to the message
// with <<, except for GOOGLE_CHECK_NOTNULL, which returns its pointer.
#define GOOGLE_CHECK(condition) ONNX_LIGHT_CHECK(true, condition)
#define GOOGLE_CHECK_EQ(a, b) GOOGLE_CHECK((a) == (b))
#define GOOGLE_CHECK_NE(a, b) GOOGLE_CHECK((a) != (b))
#define GOOGLE_CHECK_LT(a, b) GOOGLE_CHECK((a) < (b))
#define GOOGLE_CHECK_LE(a, b) GOOGLE_CHECK((a) <= (b))
#define GOOGLE_CHECK_GT(a, b) GOOGLE_CHECK((a) > (b))
#define GOOGLE_CHECK_GE(a, b) GOOGLE_CHECK((a) >= (b))
#define GOOGLE_CHECK_NOTNULL(pointer) \
  ::ONNX_LIGHT_NAMESPACE::compat::CheckNotNull((pointer), __FILE__, __LINE__, #pointer " is null")

// These are the same checks, but under NDEBUG their conditions are not evaluated.
#define GOOGLE_DCHECK(condition) ONNX_LIGHT_CHECK(ONNX_LIGHT_DEBUG_CHECKS, condition)
#define GOOGLE_DCHECK_EQ(a, b) GOOGLE_DCHECK((a) == (b))
#define GOOGLE_DCHECK_NE(a, b) GOOGLE_DCHECK((a) != (b))
#define GOOGLE_DCHECK_LT(a, b) GOOGLE_DCHECK((a) < (b))
#define GOOGLE_DCHECK_LE(a, b) GOOGLE_DCHECK((a) <= (b))
#define GOOGLE_DCHECK_GT(a, b) GOOGLE_DCHECK((a) > (b))
#define GOOGLE_DCHECK_GE(a, b) GOOGLE_DCHECK((a) >= (b))

#endif
