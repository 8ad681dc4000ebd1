#pragma once

#include <mutex>
#include <vector>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// A flag that any thread may set, which cancels the contexts that watch it, now and later.
class ONNX_LIGHT_WORKBENCH_API Terminator {
 public:
  void Set();
  // Runs that it has cancelled stay so.
  void Clear();
  bool is_set() const;

  // While it lives, the flag cancels the context. The terminator may be null.
  class ONNX_LIGHT_WORKBENCH_API Watch {
   public:
    Watch(const Terminator* terminator, core::runtime::RuntimeContext& rt);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    const Terminator* terminator_;
    core::runtime::RuntimeContext& rt_;
  };

 private:
  mutable std::mutex mutex_;
  mutable std::vector<core::runtime::RuntimeContext*> watchers_;
  bool is_set_ = false;
};

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
