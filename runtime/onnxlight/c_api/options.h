#pragma once

#include <memory>
#include <string>
#include <vector>

#include "onnxlight/c_api/abi.h"
#include "onnxlight/workbench/hosted/settings.h"

struct OrtSessionOptions {
  // The libraries of custom operators that stay loaded for these options, and for their sessions.
  std::vector<std::shared_ptr<void>> libraries;
  std::vector<const OrtCustomOpDomain*> domains;
  ONNX_LIGHT_NAMESPACE::workbench::SessionSettings settings;
  bool has_own_threads = true;
  std::string log_id;
  int log_level = -1;  // The environment's.
  OrtLoggingFunction logging_function = nullptr;
  void* logging_parameter = nullptr;
  // Only to be read back.
  ExecutionMode execution_mode = ORT_SEQUENTIAL;
  bool has_memory_pattern = true;
};

struct OrtRunOptions {
  ONNX_LIGHT_NAMESPACE::workbench::RunSettings settings;
  std::string tag;
  int log_level = -1;  // The session's.
  int log_verbosity = 0;
};
