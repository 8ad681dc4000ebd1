// The verbs of the command. Each returns the exit status, or throws for bad input.
#pragma once

#include <cstdint>
#include <string>

#include "onnxlight/wire/options.h"

namespace ONNX_LIGHT_NAMESPACE::command {

enum ExitStatus : uint8_t { kFine, kBadInput, kWrongUsage };

// The model that a verb reads, and how.
struct Input {
  std::string path;
  int threads = 1;
  int max_depth = ParseOptions().max_recursion_depth;
  int64_t max_memory = 0;
};

struct ConvertSettings {
  std::string output;
  bool make_inline = false;
  std::string external_data;
  SerializeOptions save;
};

struct DrawSettings {
  std::string output;
  std::string match;
  std::string around;
  int radius = 4;
  int first = 0;
  int count = 0;  // 0 for all.
  int max_nodes = 2000;
};

ExitStatus Info(const Input& input, bool as_json);
ExitStatus Dump(const Input& input, bool full);
ExitStatus Check(const Input& input);
ExitStatus Convert(const Input& input, const ConvertSettings& settings);
ExitStatus Diff(const Input& input, const std::string& other_path, bool all);
ExitStatus Draw(const Input& input, const DrawSettings& settings);

}  // namespace ONNX_LIGHT_NAMESPACE::command
