// The interface through which the parser of the text format reports errors and warnings.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::io {

// A column within a line of text, counted from 0.
using ColumnNumber = int;

// Receives the errors and warnings of the text parser, with the API of protobuf's class of this
// name. Derive from it, and override either the Record methods or the Add methods. Lines and
// columns count from 0, and a tab advances the column to a multiple of 8. The parser does not own
// its collector, and calls it on the thread that parses.
class ONNX_LIGHT_PROTO_API ErrorCollector {
 public:
  ErrorCollector() = default;
  ErrorCollector(const ErrorCollector&) = delete;
  ErrorCollector& operator=(const ErrorCollector&) = delete;
  virtual ~ErrorCollector() = default;

  // The parser calls these two, for the error that stops it and for each unknown field that it
  // skips. `message` is valid only during the call. By default they call the Add methods.
  virtual void RecordError(int line, ColumnNumber column, std::string_view message) {
    AddError(line, column, std::string(message));
  }
  virtual void RecordWarning(int line, ColumnNumber column, std::string_view message) {
    AddWarning(line, column, std::string(message));
  }
  // These are the names that protobuf used before version 22. By default they do nothing.
  virtual void AddError(int /*line*/, ColumnNumber /*column*/, const std::string& /*message*/) {}
  virtual void AddWarning(int /*line*/, ColumnNumber /*column*/, const std::string& /*message*/) {}
};

}  // namespace ONNX_LIGHT_NAMESPACE::io
