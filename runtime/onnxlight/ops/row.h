// Reads the rows of table.inc. Internal.
#pragma once

#include <string_view>

#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

// What the rows are sorted by.
struct RowKey {
  std::string_view name;
  std::string_view domain;  // Normal.
  int since_version = 0;
};

// The results point into the row.
RowKey KeyOfRow(std::string_view row);
Operator ParseRow(std::string_view row);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
