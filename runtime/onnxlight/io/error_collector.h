#pragma once

#include <string>
#include <string_view>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::io {

using ColumnNumber = int;

// Hears what the text parser finds, with the API of protobuf's class of this name. Override the
// Record methods, or the Add methods, as protobuf called them before version 22. Lines and columns
// count from 0, and a tab advances the column to a multiple of 8.
class ONNX_LIGHT_PROTO_API ErrorCollector {
 public:
  ErrorCollector() = default;
  ErrorCollector(const ErrorCollector&) = delete;
  ErrorCollector& operator=(const ErrorCollector&) = delete;
  virtual ~ErrorCollector() = default;

  virtual void RecordError(int line, ColumnNumber column, std::string_view message) {
    AddError(line, column, std::string(message));
  }
  virtual void RecordWarning(int line, ColumnNumber column, std::string_view message) {
    AddWarning(line, column, std::string(message));
  }
  virtual void AddError(int /*line*/, ColumnNumber /*column*/, const std::string& /*message*/) {}
  virtual void AddWarning(int /*line*/, ColumnNumber /*column*/, const std::string& /*message*/) {}
};

}  // namespace ONNX_LIGHT_NAMESPACE::io
