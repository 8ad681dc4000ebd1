// onnxruntime's options of sessions and runs, as far as they mean something here. A front keeps
// the others, which only tune onnxruntime, for its callers to read back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/core/backend.h"
#include "onnxlight/workbench/hosted/terminator.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// The release of onnxruntime that the fronts stand in for, and the one provider that they have.
inline constexpr char kOnnxruntimeVersion[] = "1.32.0";
inline constexpr char kCpuProvider[] = "CPUExecutionProvider";

using ConfigEntries = std::map<std::string, std::string, std::less<>>;
using NamedTensors = std::map<std::string, core::runtime::Tensor, std::less<>>;

// Refuses an empty key, and a key or value that is too long for onnxruntime.
ONNX_LIGHT_WORKBENCH_API void AddConfigEntry(ConfigEntries& entries, std::string_view key,
                                             std::string_view value);
// Empty if the key is absent.
ONNX_LIGHT_WORKBENCH_API std::string_view ConfigValue(const ConfigEntries& entries,
                                                      std::string_view key);
// Refuses a name that is there already.
ONNX_LIGHT_WORKBENCH_API void AddInitializer(NamedTensors& initializers, std::string_view name,
                                             core::runtime::Tensor tensor);

// Fixes the axes of the model's inputs that have this name or denotation.
struct DimensionOverride {
  std::string key;
  bool is_denotation = false;
  int64_t size = 0;
};

struct SessionSettings {
  int threads = 0;                                 // Below 1: one for each CPU.
  std::shared_ptr<utils::ThreadPool> thread_pool;  // In place of threads of its own.
  size_t memory_limit = 0;                         // Of each run; 0 for the machine's.
  int optimization_level = 99;
  bool is_profiled = false;
  std::string profile_prefix = "onnxruntime_profile_";
  std::string optimized_model_path;
  // A key that would change results is honoured, or refused when the session is made.
  ConfigEntries config;
  std::vector<DimensionOverride> dimensions;
  // Each replaces the initializer of its name, if there is one, and is not copied.
  NamedTensors shared_initializers;
  // Each replaces an initializer with external data, and is copied.
  NamedTensors external_initializers;
  // The content of each data file, by its location. What is used of it is copied.
  std::map<std::string, std::string_view, std::less<>> external_files;
  // Returns a backend that is asked first. It may mark the model's nodes for its factories.
  std::function<std::shared_ptr<const core::runtime::Backend>(ModelProto&)> make_custom_backend;
  // Stops the making of the session.
  std::shared_ptr<Terminator> load_terminator;
  // Hears of the session's warnings once it is made, and of a profile that cannot be saved when it
  // ends. It must not throw.
  std::function<void(const std::string&)> warn;
};

struct RunSettings {
  Terminator terminator;
  ConfigEntries config;
  // Gives each run a trace file of its own.
  bool is_profiled = false;
  std::string profile_prefix = "onnxruntime_run_profile";
};

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
