// A kernel that covers the common inputs, and leaves the rest, errors too, to the plain kernels.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string_view>
#include <type_traits>
#include <vector>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
class RuntimeSession;
}

namespace ONNX_LIGHT_NAMESPACE::cpu {

using namespace onnx_kernels;

// The domain of fused nodes. Each has the nodes that it stands for in its attribute "original": a
// serialized FunctionProto with the same inputs and outputs.
inline constexpr char kFusedDomain[] = "onnxlight.cpu";
inline constexpr char kOriginalAttribute[] = "original";

class TunedKernel : public KernelBase {
 public:
  TunedKernel();
  ~TunedKernel() override;

  void Run(RuntimeContext& rt) final {
    if (!TryRun(rt)) FallBack(rt);
  }

 protected:
  // Returns false, having changed no input, for what it does not cover.
  virtual bool TryRun(RuntimeContext& rt) = 0;

  // For a constructor that has packed a constant input: lets the session free it. The kernel must
  // then override Restore, which makes it anew on the rare way through the plain kernels.
  void Release(RuntimeContext& rt, int input);
  virtual Tensor Restore(RuntimeContext& rt, int input) const;

 private:
  friend struct TunedFactory;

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

// Takes the place of the built-in entry `name`, which is "op_type" or "domain:op_type", if the
// table has that. The plain kernel is made first and checks the node, so `make` reads only what it
// needs; it may return null to leave the node to the plain kernel.
void Replace(std::string_view name, MakeTunedKernel make);
void RegisterFused(std::string_view op_type, MakeTunedKernel make);

// Whether `from` broadcasts to `to`, with no need to widen that.
inline bool BroadcastsTo(const Shape& from, const Shape& to) {
  if (from.rank() > to.rank()) return false;
  return std::equal(from.begin(), from.end(), to.end() - from.rank(),
                    [](int64_t a, int64_t b) { return a == b || a == 1; });
}

// Whether the table has an entry for the operator, and neither it nor a custom kernel is a user's.
bool IsBuiltIn(std::string_view domain, std::string_view op_type);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
