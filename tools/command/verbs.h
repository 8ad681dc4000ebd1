// The verbs of the command. Each returns the exit status, or throws for bad input.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "onnxlight/analysis/check.h"
#include "onnxlight/analysis/draw.h"
#include "onnxlight/wire/options.h"

namespace ONNX_LIGHT_NAMESPACE::command {

enum ExitStatus : uint8_t { kFine, kBadInput, kWrongUsage };

// The model that a verb reads, and how.
struct Input {
  std::string path;
  int threads = 1;
  int max_depth = 100;  // As in protobuf, so that what other tools read is read.
  int64_t max_memory = 0;
  bool in_place = false;  // For whatever the verb writes.
};

struct CheckSettings : analysis::CheckOptions {
  std::vector<std::string> paths;
  bool runnable = false;
};

struct ConvertSettings {
  std::string output;
  bool make_inline = false;
  std::string external_data;
  SerializeOptions save;
  bool via_ir = false;
  bool infer_shapes = false;
  bool optimize = false;
  bool freeze_defaults = false;
};

struct ExtractSettings {
  std::string output;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

struct ExternalizeSettings {
  std::string folder;
  int64_t min_size = -1;  // Not given.
  std::vector<std::string> patterns;
  int64_t max_shard_size = 0;
};

struct KernelSettings {
  bool reference = false;
  std::string precision = "float";
  bool float_activations = false;
};

struct RunSettings : KernelSettings {
  std::vector<std::string> inputs;  // Each is NAME=FILE.
  std::string weights;
  std::string output_dir;
  bool report = false;
};

struct BenchSettings : RunSettings {
  std::map<std::string, int64_t> dims;
  int runs = 0;  // As many as fit in a second.
  bool as_json = false;
  bool profile = false;
};

struct DrawSettings : analysis::DrawOptions {
  std::string output;
  int max_nodes = 2000;
};

ExitStatus Info(const Input& input, bool as_json);
ExitStatus Dump(const Input& input, bool full);
ExitStatus Check(const Input& input, const CheckSettings& settings);
ExitStatus Convert(const Input& input, const ConvertSettings& settings);
ExitStatus Diff(const Input& input, const std::string& other_path, bool all);
ExitStatus Draw(const Input& input, const DrawSettings& settings);
ExitStatus Extract(const Input& input, const ExtractSettings& settings);
ExitStatus Externalize(const Input& input, const ExternalizeSettings& settings);
ExitStatus Run(const Input& input, const RunSettings& settings);
ExitStatus Test(const Input& input, const std::vector<std::string>& paths,
                const KernelSettings& kernels);
ExitStatus Bench(const Input& input, const BenchSettings& settings);

}  // namespace ONNX_LIGHT_NAMESPACE::command
