// The result of protobuf's JSON functions. It serves code that was written for util::Status, up to
// protobuf 21, and code that was written for absl::Status.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

// With gRPC's numbers, which protobuf and Abseil share.
enum class StatusCode : int {
  kOk,
  kCancelled,
  kUnknown,
  kInvalidArgument,
  kDeadlineExceeded,
  kNotFound,
  kAlreadyExists,
  kPermissionDenied,
  kResourceExhausted,
  kFailedPrecondition,
  kAborted,
  kOutOfRange,
  kUnimplemented,
  kInternal,
  kUnavailable,
  kDataLoss,
  kUnauthenticated,
};

// These compare with absl::StatusCode.
template <class Code, class = decltype(Code::kInvalidArgument)>
constexpr bool operator==(StatusCode a, Code b) {
  return static_cast<int>(a) == static_cast<int>(b);
}
template <class Code, class = decltype(Code::kInvalidArgument)>
constexpr bool operator!=(StatusCode a, Code b) {
  return static_cast<int>(a) != static_cast<int>(b);
}

class ONNX_LIGHT_PROTO_API Status {
 public:
  // A string, with the two members by which old code made one of a StringPiece.
  struct Text : std::string {
    std::string as_string() const { return *this; }
    std::string ToString() const { return *this; }
  };

  Status() = default;
  Status(StatusCode code, std::string_view message) : code_(code) {
    if (!ok()) message_.assign(message);
  }

  bool ok() const { return code_ == StatusCode::kOk; }
  StatusCode code() const { return code_; }
  int raw_code() const { return static_cast<int>(code_); }
  int error_code() const { return raw_code(); }
  const Text& message() const { return message_; }
  const Text& error_message() const { return message_; }
  // "OK", or such as "INVALID_ARGUMENT: 3:7: ...".
  std::string ToString() const;
  void IgnoreError() const {}

  // To absl::Status and its look-alikes, which need not be declared here.
  template <class Other, class Code = decltype(std::declval<const Other&>().code()),
            class = decltype(Code::kInvalidArgument),
            class = std::enable_if_t<!std::is_same_v<Code, StatusCode> &&
                                     std::is_constructible_v<Other, Code, const std::string&>>>
  operator Other() const {
    return Other(static_cast<Code>(code_), static_cast<const std::string&>(message_));
  }

  friend bool operator==(const Status& a, const Status& b) {
    return a.code_ == b.code_ && a.message_.compare(b.message_) == 0;
  }
  friend bool operator!=(const Status& a, const Status& b) { return !(a == b); }
  template <class Traits>
  friend auto& operator<<(std::basic_ostream<char, Traits>& out, const Status& status) {
    return out << status.ToString();
  }

 private:
  StatusCode code_ = StatusCode::kOk;
  Text message_;
};

inline Status OkStatus() { return {}; }
inline Status InvalidArgumentError(std::string_view message) {
  return {StatusCode::kInvalidArgument, message};
}
inline bool IsInvalidArgument(const Status& status) {
  return status.code() == StatusCode::kInvalidArgument;
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
