// A kernel's own form of its constant inputs: made once for a session, and counted against the
// memory limit.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

struct Packing {
  // The constant inputs that it is made from; those that the node skips do not count. Nodes that
  // read the same constants and name the same form share one result. With no inputs it is not
  // shared, and a running kernel may make it too.
  std::vector<int> inputs = {};
  // Tells the type of the result, and all else that it depends on.
  std::string form = {};
  size_t bytes = 0;
  // Whether the kernel lets go of the inputs if the result is permanent.
  bool replaces_inputs = true;
};

// PackedForm<T> without the type.
class ONNX_LIGHT_CORE_API PackedWeights {
 public:
  PackedWeights() = default;
  PackedWeights(RuntimeContext& rt, const Packing& packing,
                utils::FunctionRef<std::shared_ptr<const void>()> pack);

  // If so, Get never gives null, so the kernel need not keep the inputs.
  bool is_permanent() const { return permanent_ != nullptr; }

  struct Entry;

 protected:
  std::shared_ptr<const void> Find() const;

 private:
  std::shared_ptr<Entry> entry_;
  const void* permanent_ = nullptr;
};

// Holds nothing if there was no room under the memory limit, or once a run has needed the room.
// The kernel then works from its inputs. Threads may call Get at once.
template <class T>
class PackedForm : public PackedWeights {
 public:
  PackedForm() = default;
  // `pack` returns a T that holds nothing from RuntimeContext::Allocate. It is not called if the
  // session has that result already, or has no room for it.
  template <class Pack>
  PackedForm(RuntimeContext& rt, const Packing& packing, const Pack& pack)
      : PackedWeights(rt, packing, [&]() -> std::shared_ptr<const void> {
          return std::shared_ptr<const T>(new T(pack()));
        }) {}

  // Keep the result for one run only.
  std::shared_ptr<const T> Get() const { return std::static_pointer_cast<const T>(Find()); }
};

// Uninitialised memory for packed weights, aligned to 64 bytes. In a factory, blocks of a middle
// size share huge pages with others of that session, which are quicker to fill and to read.
ONNX_LIGHT_CORE_API std::shared_ptr<void> AllocatePacked(RuntimeContext& rt, size_t bytes);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
