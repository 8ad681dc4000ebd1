#include "onnxlight/workbench/hosted/terminator.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

void Terminator::Set() {
  const std::lock_guard lock(mutex_);
  is_set_ = true;
  for (core::runtime::RuntimeContext* rt : watchers_) rt->Cancel();
}

void Terminator::Clear() {
  const std::lock_guard lock(mutex_);
  is_set_ = false;
}

bool Terminator::is_set() const {
  const std::lock_guard lock(mutex_);
  return is_set_;
}

Terminator::Watch::Watch(const Terminator* terminator, core::runtime::RuntimeContext& rt)
    : terminator_(terminator), rt_(rt) {
  if (terminator_ == nullptr) return;
  const std::lock_guard lock(terminator_->mutex_);
  terminator_->watchers_.push_back(&rt_);
  if (terminator_->is_set_) rt_.Cancel();
}

Terminator::Watch::~Watch() {
  if (terminator_ == nullptr) return;
  const std::lock_guard lock(terminator_->mutex_);
  std::erase(terminator_->watchers_, &rt_);
  rt_.Resume();
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
