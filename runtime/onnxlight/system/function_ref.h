#pragma once

#include <type_traits>
#include <utility>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::utils {

template <class Signature>
class FunctionRef;

// A callable parameter that neither copies nor allocates. It must not outlive its argument.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F, class = std::enable_if_t<std::is_invocable_r_v<Result, const F&, Args...>>>
  FunctionRef(const F& callable)
      : callable_(&callable), call_([](const void* target, Args... args) -> Result {
          return (*static_cast<const F*>(target))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils
