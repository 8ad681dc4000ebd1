#include "onnxlight/kernels/text/operators.h"

#ifdef ONNXLIGHT_HAS_RE2
#include <re2/re2.h>

#include <string>

#include "onnxlight/kernels/toolkit/toolkit.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::text {

#ifdef ONNXLIGHT_HAS_RE2
namespace {

class RegexFullMatch final : public KernelBase {
 public:
  explicit RegexFullMatch(Attributes& attrs) : pattern_(attrs.String("pattern"), RE2::Quiet) {
    if (pattern_.ok()) return;
    Fail({"the pattern ", utils::Quoted(pattern_.pattern()),
          " is not valid: ", utils::Quoted(pattern_.error())});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const std::string* texts = x.Data<std::string>();
    bool* out = rt.Output<bool>(0, x.shape());
    rt.ParallelFor(x.size(), 500, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) out[i] = RE2::FullMatch(texts[i], pattern_);
    });
  }

 private:
  RE2 pattern_;
};

}  // namespace

void RegisterRegexFullMatch() { Register<RegexFullMatch>("RegexFullMatch", {1, 1}); }
#else
void RegisterRegexFullMatch() {}
#endif

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::text
