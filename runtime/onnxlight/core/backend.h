// Backends: kernels, a rewrite and a matrix product that a session takes as a whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "onnxlight/core/registry.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Asks for a (m by k) times b (k by n) to be added to c. No size is 0.
struct ProductRequest {
  // Element (i, j) is at data[i * row_stride + j * column_stride].
  struct Factor {
    const float* data;
    int64_t row_stride;
    int64_t column_stride;
  };

  int64_t m;
  int64_t n;
  int64_t k;
  Factor a;
  Factor b;
  float* c;
  int64_t c_row_stride;
};

// Each part but the name may be empty. Sessions share a backend, and call it from any thread.
struct Backend {
  std::string name;
  // By KernelKey. A factory leaves its node to the next backend, and at last to the table, by
  // returning Decline.
  std::unordered_map<std::string, NodeKernelFn> kernels = {};
  // Gets the model as the backends before this one left it. If it throws, or if its result cannot
  // be planned, the session goes on without it and has a warning.
  ModelRewriteFn rewrite = {};
  // Serves the plain kernels that multiply float matrices, or declines by returning false.
  std::function<bool(RuntimeContext&, const ProductRequest&)> add_product = {};
};

// In the order in which they are asked.
using Backends = std::vector<std::shared_ptr<const Backend>>;

enum class Precedence : uint8_t { kFirst, kLast };

// The defaults serve the sessions that are prepared from now on, and were given no backends. A
// default of the same name is replaced.
ONNX_LIGHT_CORE_API void AddDefaultBackend(std::shared_ptr<const Backend> backend,
                                           Precedence precedence = Precedence::kFirst);
// Returns whether there was one.
ONNX_LIGHT_CORE_API bool RemoveDefaultBackend(std::string_view name);
ONNX_LIGHT_CORE_API Backends DefaultBackends();

// Where one session finds its kernels, in this order. It is fixed when the session is prepared.
struct KernelSources {
  CustomKernelMap custom_kernels;
  Backends backends;
  std::shared_ptr<const std::unordered_map<std::string, NodeKernelFn>> table;
  SequenceMapPackFn pack;
};

// The rest is for rewrites, factories and kernels.

// Those of the session that this context is preparing or running. Outside of one they are the
// process's, and the reference lasts until something is next registered.
ONNX_LIGHT_CORE_API const KernelSources& KernelSourcesOf(const RuntimeContext& rt);
// The model whose nodes the session runs, after any rewrite. Null outside of a session.
ONNX_LIGHT_CORE_API const ModelProto* PlannedModel(const RuntimeContext& rt);
// What a backend's factory returns for a node that it does not take. The report gives the reason.
ONNX_LIGHT_CORE_API std::nullptr_t Decline(RuntimeContext& rt, std::string_view reason);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
