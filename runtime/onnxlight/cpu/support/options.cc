#include "onnxlight/cpu/support/options.h"

#include <utility>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

struct RewriteWithOptions {
  std::unique_ptr<ModelProto> operator()(const ModelProto& model,
                                         core::runtime::RuntimeContext& rt) const {
    return rewrite(model, rt);
  }

  core::runtime::ModelRewriteFn rewrite;
  BackendOptions options;
};

}  // namespace

void SetOptions(core::runtime::Backend& backend, const BackendOptions& options) {
  backend.rewrite = RewriteWithOptions{std::move(backend.rewrite), options};
}

BackendOptions OptionsOf(const core::runtime::RuntimeContext& rt) {
  for (const auto& backend : core::runtime::KernelSourcesOf(rt).backends) {
    if (const auto* rewrite = backend->rewrite.target<RewriteWithOptions>()) {
      return rewrite->options;
    }
  }
  return {};
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
