// A kernel that covers the common inputs, and leaves the rest, errors too, to the plain kernels.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string_view>
#include <type_traits>
#include <vector>

#include "onnxlight/core/backend.h"
#include "onnxlight/core/report.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
class RuntimeSession;
}

namespace ONNX_LIGHT_NAMESPACE::cpu {

using namespace onnx_kernels;

inline constexpr char kBackendName[] = "cpu";
// The domain of fused nodes. Each has the nodes that it stands for in its attribute "original": a
// serialized FunctionProto with the same inputs and outputs.
inline constexpr char kFusedDomain[] = "onnxlight.cpu";
inline constexpr char kOriginalAttribute[] = "original";

class TunedKernel : public KernelBase {
 public:
  TunedKernel();
  ~TunedKernel() override;

  void Run(RuntimeContext& rt) final;

 protected:
  // Returns false or throws, having changed no input, for what it does not cover.
  virtual bool TryRun(RuntimeContext& rt) = 0;
  // If so, it never falls back: it accepts all that the plain kernel does, and its errors are
  // final.
  virtual bool CoversAllInputs() const { return false; }

  // For a constructor that has packed a constant input: lets the session free it. Unless it covers
  // all inputs, the kernel must then override Restore, which makes the input anew on the rare way
  // through the plain kernels.
  void Release(RuntimeContext& rt, int input);
  virtual Tensor Restore(RuntimeContext& rt, int input) const;

 private:
  friend class TunedFactory;

  void FallBack(RuntimeContext& rt);

  std::unique_ptr<KernelBase> plain_;  // Null for a fused node.
  int opset_ = 0;
  std::vector<int> released_;
  std::once_flag original_is_made_;
  std::unique_ptr<RuntimeSession> original_;
};

using MakeTunedKernel = TunedKernel* (*)(Attributes& attrs, RuntimeContext& rt);

// The constructor takes (Attributes&, RuntimeContext&), or a leading part of that.
template <class Kernel>
TunedKernel* Make([[maybe_unused]] Attributes& attrs, [[maybe_unused]] RuntimeContext& rt) {
  if constexpr (std::is_constructible_v<Kernel, Attributes&, RuntimeContext&>) {
    return new Kernel(attrs, rt);
  } else if constexpr (std::is_constructible_v<Kernel, Attributes&>) {
    return new Kernel(attrs);
  } else {
    return new Kernel();
  }
}

// Serves in place of the built-in entry `name`, which is "op_type" or "domain:op_type". The plain
// kernel is made first and checks the node. It keeps the node if `make` returns Decline, throws, or
// leaves an attribute unread.
void Replace(Backend& backend, std::string_view name, MakeTunedKernel make);
// Here an attribute that is left unread is an error.
void RegisterFused(Backend& backend, std::string_view op_type, MakeTunedKernel make);

// Whether `from` broadcasts to `to`, with no need to widen that.
inline bool BroadcastsTo(const Shape& from, const Shape& to) {
  if (from.rank() > to.rank()) return false;
  return std::equal(from.begin(), from.end(), to.end() - from.rank(),
                    [](int64_t a, int64_t b) { return a == b || a == 1; });
}

// Whether the session that `rt` prepares has a kernel of ours for the operator, and would prefer no
// other: neither a custom one, nor an earlier backend's, nor a user's entry in the table.
bool IsBuiltIn(const RuntimeContext& rt, std::string_view domain, std::string_view op_type);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
