#pragma once

#include <map>
#include <memory>

#include "onnxlight/wire/message.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Scratch copies of tensors, which are written in place of the originals. They let a save change
// tensors without changing the caller's model.
class Substitutes {
 public:
  // The copy of `tensor`, made on first use. It shares the payload.
  Message& Edit(const Message& tensor);
  // The copy if there is one, or else `tensor`.
  const Message& Resolve(const Message& tensor) const {
    const auto found = copies_.find(&tensor);
    return found != copies_.end() ? *found->second : tensor;
  }
  bool empty() const { return copies_.empty(); }

  // Replaces each payload by what options.raw_data_callback makes of it.
  void RunCallback(const Message& message, const SerializeOptions& options);

 private:
  std::map<const Message*, std::unique_ptr<Message>> copies_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
