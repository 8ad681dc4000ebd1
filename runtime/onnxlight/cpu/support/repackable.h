// Packed weights for a kernel that can work from no other form.
#pragma once

#include <memory>
#include <vector>

#include "onnxlight/core/packed_weights.h"
#include "onnxlight/core/report.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

inline constexpr char kNoRoomToPack[] = "the memory limit leaves no room for its packed weights";

// Where the session has no room for them, each run packs its own, and drops them at its end.
template <class T>
class Repackable {
 public:
  using RuntimeContext = core::runtime::RuntimeContext;
  using Tensors = core::runtime::Tensors;

  // For a factory, which may then release the inputs. `pack` makes a T from a context, and a tensor
  // for each of packing.inputs; that of a skipped one has no type.
  template <class Pack>
  Repackable(RuntimeContext& rt, const core::runtime::Packing& packing, const Pack& pack) {
    for (const int input : packing.inputs) {
      sources_.push_back(rt.HasInput(input) ? *rt.ConstantInput(input) : core::runtime::Tensor());
    }
    packed_ = core::runtime::PackedForm<T>(rt, packing, [&] { return pack(rt, sources_); });
    if (packed_.is_permanent()) sources_.clear();
  }

  // Takes the same `pack`.
  template <class Pack>
  std::shared_ptr<const T> Get(RuntimeContext& rt, const Pack& pack) const {
    if (std::shared_ptr<const T> kept = packed_.Get()) return kept;
    core::runtime::CountFallback(rt, kNoRoomToPack);
    RuntimeContext unlimited;  // The run has no room for scratch memory either.
    std::shared_ptr<const T> own(new T(pack(unlimited, sources_)));
    for (const core::runtime::Tensor& source : sources_) source.ReleasePages();
    return own;
  }

 private:
  core::runtime::PackedForm<T> packed_;
  Tensors sources_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
