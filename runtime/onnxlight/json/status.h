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

// The kind of a failure, with gRPC's numbers, which protobuf and Abseil share. onnxlight itself
// returns only kOk, kInvalidArgument, kNotFound and kInternal.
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

// These compare a code with an absl::StatusCode, by its number.
template <class Code, class = decltype(Code::kInvalidArgument)>
constexpr bool operator==(StatusCode a, Code b) {
  return static_cast<int>(a) == static_cast<int>(b);
}
template <class Code, class = decltype(Code::kInvalidArgument)>
constexpr bool operator!=(StatusCode a, Code b) {
  return static_cast<int>(a) != static_cast<int>(b);
}

// Success, or a code and a message that describe a failure. It owns its message, and can be copied
// freely.
class ONNX_LIGHT_PROTO_API Status {
 public:
  // The message of a Status. It is a std::string, with two more methods for code that expects
  // protobuf's StringPiece.
  struct Text : std::string {
    // Both return a copy of the string.
    std::string as_string() const { return *this; }
    std::string ToString() const { return *this; }
  };

  // The default is success. With the code kOk, the message is dropped.
  Status() = default;
  Status(StatusCode code, std::string_view message) : code_(code) {
    if (!ok()) message_.assign(message);
  }

  // Returns whether it stands for success.
  bool ok() const { return code_ == StatusCode::kOk; }
  // These return the code, as an enum or as its number.
  StatusCode code() const { return code_; }
  int raw_code() const { return static_cast<int>(code_); }
  int error_code() const { return raw_code(); }
  // These return the description of the failure, which lives as long as the Status. It is empty on
  // success.
  const Text& message() const { return message_; }
  const Text& error_message() const { return message_; }
  // Returns "OK", or the code and the message, such as "INVALID_ARGUMENT: 3:7: ...".
  std::string ToString() const;
  // Does nothing. Calling it shows that you drop the result on purpose.
  void IgnoreError() const {}

  // Converts to absl::Status, or to any class like it. This header does not need Abseil for that.
  template <class Other, class Code = decltype(std::declval<const Other&>().code()),
            class = decltype(Code::kInvalidArgument),
            class = std::enable_if_t<!std::is_same_v<Code, StatusCode> &&
                                     std::is_constructible_v<Other, Code, const std::string&>>>
  operator Other() const {
    return Other(static_cast<Code>(code_), static_cast<const std::string&>(message_));
  }

  // Two are equal if both their codes and their messages are.
  friend bool operator==(const Status& a, const Status& b) {
    return a.code_ == b.code_ && a.message_.compare(b.message_) == 0;
  }
  friend bool operator!=(const Status& a, const Status& b) { return !(a == b); }
  // Writes the text of ToString.
  template <class Traits>
  friend auto& operator<<(std::basic_ostream<char, Traits>& out, const Status& status) {
    return out << status.ToString();
  }

 private:
  StatusCode code_ = StatusCode::kOk;
  Text message_;
};

// Returns success.
inline Status OkStatus() { return {}; }
// These make and recognise a failure with the code kInvalidArgument.
inline Status InvalidArgumentError(std::string_view message) {
  return {StatusCode::kInvalidArgument, message};
}
inline bool IsInvalidArgument(const Status& status) {
  return status.code() == StatusCode::kInvalidArgument;
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
