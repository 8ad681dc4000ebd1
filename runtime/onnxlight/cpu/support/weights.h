// Where weights come from.
#pragma once

#include <optional>

#include "onnxlight/core/attributes.h"
#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Set on a fused node whose float16 weights go with float inputs, and so a float result.
inline constexpr char kWidensAttribute[] = "widens";

// A constant input. Most tensors in a mapped model file lie at odd addresses, and a session would
// copy them whole; ReadAsBytes gives a fused node their bytes instead, and this reads either form.
class StoredWeights {
 public:
  using Tensor = core::runtime::Tensor;
  using Shape = core::runtime::Shape;

  // The attributes that go with the bytes. A node has at most one such input.
  static constexpr char kTypeAttribute[] = "stored_type";
  static constexpr char kShapeAttribute[] = "stored_shape";

  // Nothing if the input is not constant.
  static std::optional<StoredWeights> Of(core::runtime::Attributes& attrs,
                                         core::runtime::RuntimeContext& rt, int input);

  core::runtime::DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  // Whether Read copies.
  bool is_bytes() const { return unit_ != 1; }
  // It may not be aligned.
  const char* bytes() const { return static_cast<const char*>(stored_.bytes()); }
  // The elements from `first` on, which are copied if they must be.
  Tensor Read(core::runtime::RuntimeContext& rt, int64_t first, const Shape& shape) const;
  // As Tensor's, for some of the elements.
  void ReleasePages(int64_t first, int64_t count) const;

 private:
  Tensor stored_;
  core::runtime::DataType type_ = core::runtime::kUndefined;
  Shape shape_;
  int64_t unit_ = 1;  // The elements of stored_ that make one of type_.
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
