// The verbs of the command. Each returns the exit status, or throws for bad input.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxlight/analysis/check.h"
#include "onnxlight/analysis/draw.h"
#include "onnxlight/analysis/input_sizes.h"
#include "onnxlight/wire/options.h"
#include "onnxlight/workbench/value_gap.h"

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

// The inputs of a run: --input, and for those that are made up --dim and --shape.
struct InputSettings {
  std::vector<std::string> inputs;
  analysis::InputSizes sizes;
};

struct InfoSettings {
  analysis::InputSizes sizes;
  bool as_json = false;
};

struct CheckSettings : analysis::CheckOptions {
  std::vector<std::string> paths;
  bool runnable = false;
};

struct ConvertSettings : InputSettings {
  std::string output;
  bool make_inline = false;
  std::string external_data;
  SerializeOptions save;
  bool via_ir = false;
  bool infer_shapes = false;
  bool optimize = false;
  bool freeze_defaults = false;
  bool float16 = false;
  std::vector<std::string> keep_float;
  std::map<std::string, std::string> new_names;
  std::vector<std::pair<std::string, std::string>> metadata;
  bool verify = false;
  workbench::Closeness closeness;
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

struct RunSettings : KernelSettings, InputSettings {
  std::string weights;
  std::vector<std::string> outputs;
  std::string output_dir;
  std::string output_file;
  bool report = false;
};

struct BenchSettings : RunSettings {
  int runs = 0;  // As many as fit in a second.
  bool as_json = false;
  bool profile = false;
  bool lists_nodes = false;
  std::string trace;
};

struct CompareSettings : KernelSettings, InputSettings {
  std::string other;  // A model, saved values, or nothing.
  std::vector<std::string> expected;
  std::string weights;
  workbench::Closeness closeness;
  bool outputs_only = false;
};

struct DrawSettings : analysis::DrawOptions {
  std::string output;
  int max_nodes = 2000;
};

ExitStatus Info(const Input& input, const InfoSettings& settings);
ExitStatus Dump(const Input& input, bool full);
ExitStatus Check(const Input& input, const CheckSettings& settings);
ExitStatus Convert(const Input& input, const ConvertSettings& settings);
ExitStatus Diff(const Input& input, const std::string& other_path, bool all);
ExitStatus Draw(const Input& input, const DrawSettings& settings);
ExitStatus Extract(const Input& input, const ExtractSettings& settings);
ExitStatus Externalize(const Input& input, const ExternalizeSettings& settings);
ExitStatus Run(const Input& input, const RunSettings& settings);
ExitStatus Compare(const Input& input, const CompareSettings& settings);
ExitStatus Test(const Input& input, const std::vector<std::string>& paths,
                const KernelSettings& kernels);
ExitStatus Bench(const Input& input, const BenchSettings& settings);

}  // namespace ONNX_LIGHT_NAMESPACE::command
