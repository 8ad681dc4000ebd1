// Backends, which bring kernels, a rewrite of the model and a matrix product to a session. See
// docs/custom-kernels.md.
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

// Asks for the product of a (m by k) and b (k by n) to be added to c. No size is 0. The pointers
// are valid only during the call.
struct ProductRequest {
  // A matrix whose element (i, j) is at data[i * row_stride + j * column_stride].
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

// A set of kernels that take the place of the dispatch table's. Each part but the name may be
// empty. Sessions share a backend and call it from any thread, so do not change it once it is in
// use.
struct Backend {
  std::string name;
  // The factories, by KernelKey. One that returns Decline leaves its node to the next backend, and
  // finally to the dispatch table.
  std::unordered_map<std::string, NodeKernelFn> kernels = {};
  // It gets the model as the backends before this one left it. If it throws, or if its result
  // cannot be prepared, the session goes on without it and records a warning.
  ModelRewriteFn rewrite = {};
  // Multiplies float matrices for the built-in kernels. To decline, it leaves c as it is and
  // returns false.
  std::function<bool(RuntimeContext&, const ProductRequest&)> add_product = {};
};

// A list of backends, in the order in which they are asked for a kernel.
using Backends = std::vector<std::shared_ptr<const Backend>>;

// Whether a new default backend comes before or after the existing ones.
enum class Precedence : uint8_t { kFirst, kLast };

// Adds a backend to the defaults of the process, in place of any of the same name. The defaults
// serve each session that is prepared later and has not called SetBackends. Throws a BadInputError
// for null. Any thread may call this and the next two functions.
ONNX_LIGHT_CORE_API void AddDefaultBackend(std::shared_ptr<const Backend> backend,
                                           Precedence precedence = Precedence::kFirst);
// Removes a default backend, and returns whether there was one. Prepared sessions keep it.
ONNX_LIGHT_CORE_API bool RemoveDefaultBackend(std::string_view name);
// Returns a copy of the list of default backends.
ONNX_LIGHT_CORE_API Backends DefaultBackends();

// The places in which a session looks for its kernels, in that order. They are fixed when the
// session is prepared.
struct KernelSources {
  CustomKernelMap custom_kernels;  // The global ones; a context's own are not here.
  Backends backends;
  std::shared_ptr<const std::unordered_map<std::string, NodeKernelFn>> table;
  SequenceMapPackFn pack;
};

// The rest is for rewrites, factories and kernels.

// Returns the sources of the session that the context is preparing or running. Outside of a session
// it returns those of the process, and the reference lasts only until something is next registered.
ONNX_LIGHT_CORE_API const KernelSources& KernelSourcesOf(const RuntimeContext& rt);
// Returns the model that the context is preparing or running, after any rewrite. The session owns
// it. Outside of a session it returns null.
ONNX_LIGHT_CORE_API const ModelProto* PlannedModel(const RuntimeContext& rt);
// A backend's factory returns this for a node that it does not take. The report shows the reason. A
// factory in the dispatch table may not decline.
ONNX_LIGHT_CORE_API std::nullptr_t Decline(RuntimeContext& rt, std::string_view reason);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
