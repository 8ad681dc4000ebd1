// A cache of keys or values that grows in place. Its tensors are the first so many entries of one
// larger buffer, and only the longest of them that is alive may be extended there. So no entry
// that anyone can see is ever written, and an earlier tensor stays good for going back to.
#pragma once

#include <cstdint>

#include "onnxlight/cpu/attention/view.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

struct Extension {
  Value whole;
  View added;  // The caller fills it.
};

// `past`, which may be null or empty, and after it along the axis room for a tensor of this type
// and shape. Throws if the two do not fit together.
Extension Extend(RuntimeContext& rt, const Value* past, DataType type, const Shape& added,
                 int axis);

// The same with `recent` in that room.
Value Appended(RuntimeContext& rt, const Value* past, const View& recent, int axis);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
