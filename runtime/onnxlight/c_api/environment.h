// The one environment of the process. A session copies what it needs, and may outlive it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "onnxlight/c_api/logger.h"
#include "onnxlight/system/thread_pool.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {

// What sessions get where they set session.use_env_allocators.
struct SharedAllocator {
  OrtAllocator* allocator;
  size_t memory_limit = 0;
};

struct Environment {
  OrtLogger logger;
  std::shared_ptr<utils::ThreadPool> threads;  // Null unless it was made with global ones.
  bool flushes_denormals = false;
  std::optional<SharedAllocator> shared_allocator;
};

// Copies, since another thread may change the environment.
Environment SettingsOf(const OrtEnv& env);
OrtLogger LoggerOfProcess();

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
