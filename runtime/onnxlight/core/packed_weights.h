// Packed weights, which are a kernel's own copy of its constant inputs in the layout that it wants.
// They are made once for a session, and count against the memory limit. See docs/custom-kernels.md.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Describes what a kernel wants to pack.
struct Packing {
  // The positions of the constant inputs that it is made from; those that the node skips are
  // ignored. Nodes that read the same constants and give the same form share one result. With no
  // inputs the result is not shared, and a running kernel may make it too.
  std::vector<int> inputs = {};
  // A name for the layout. It must tell apart the C++ type of the result, and all else that the
  // result depends on.
  std::string form = {};
  // The size of the result, for the memory limit.
  size_t bytes = 0;
  // Whether the kernel calls ReleaseConstantInput for those inputs if the result is permanent.
  bool replaces_inputs = true;
};

// The part of PackedForm<T> that does not depend on T. Use that class.
class ONNX_LIGHT_CORE_API PackedWeights {
 public:
  PackedWeights() = default;
  PackedWeights(RuntimeContext& rt, const Packing& packing,
                utils::FunctionRef<std::shared_ptr<const void>()> pack);

  // Returns whether the session will never drop the result. If so, Get never returns null, and the
  // kernel does not need the inputs.
  bool is_permanent() const { return permanent_ != nullptr; }

  // Internal: the session's record of one result.
  struct Entry;

 protected:
  // Returns the result, or null if the session does not hold it.
  std::shared_ptr<const void> Find() const;

 private:
  std::shared_ptr<Entry> entry_;
  const void* permanent_ = nullptr;
};

// Holds a kernel's packed weights as a T. It is empty if there was no room under the memory limit,
// or once a run has needed that room. The kernel must then work from its inputs.
template <class T>
class PackedForm : public PackedWeights {
 public:
  PackedForm() = default;
  // Calls `pack`, unless the session has that result already or has no room for it. `pack` returns
  // a T, which must hold no memory from RuntimeContext::Allocate. Throws if an input is not
  // constant, or if inputs are named outside of a factory.
  template <class Pack>
  PackedForm(RuntimeContext& rt, const Packing& packing, const Pack& pack)
      : PackedWeights(rt, packing, [&]() -> std::shared_ptr<const void> {
          return std::shared_ptr<const T>(new T(pack()));
        }) {}

  // Returns the packed weights, or null if it is empty. Keep the result for one run only, so that
  // the session can free it. Threads may call this at once.
  std::shared_ptr<const T> Get() const { return std::static_pointer_cast<const T>(Find()); }
};

// Returns uninitialised memory for packed weights, aligned to 64 bytes, or throws std::bad_alloc.
// Only Packing::bytes counts it against the limit. In a factory, blocks of medium size share huge
// pages with others of the session, which makes them quicker to fill and to read.
ONNX_LIGHT_CORE_API std::shared_ptr<void> AllocatePacked(RuntimeContext& rt, size_t bytes);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
