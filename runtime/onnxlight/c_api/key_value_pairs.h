#pragma once

#include <vector>

#include "onnxlight/c_api/abi.h"
#include "onnxlight/workbench/hosted/settings.h"

struct OrtKeyValuePairs {
  explicit OrtKeyValuePairs(ONNX_LIGHT_NAMESPACE::workbench::ConfigEntries initial = {});
  OrtKeyValuePairs(const OrtKeyValuePairs&) = delete;
  OrtKeyValuePairs& operator=(const OrtKeyValuePairs&) = delete;

  // Makes `keys` and `values` point to the entries again.
  void Relist();

  ONNX_LIGHT_NAMESPACE::workbench::ConfigEntries entries;
  std::vector<const char*> keys;
  std::vector<const char*> values;
};
