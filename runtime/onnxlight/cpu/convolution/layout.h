// The two orders of an image's axes. Planar is that of ONNX: [batch, channels, spatial...].
// Between tuned nodes an image is channels-last: [batch, spatial..., channels].
#pragma once

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The attributes of fused nodes that tell whether their input is channels-last. Their output is.
inline constexpr char kChannelsLastAttribute[] = "channels_last";

// All four take a rank of at least 3, and the tensors are float.
core::runtime::Shape ChannelsLast(core::runtime::Shape planar);
core::runtime::Shape Planar(core::runtime::Shape channels_last);
core::runtime::Tensor ChannelsLast(core::runtime::RuntimeContext& rt,
                                   const core::runtime::Tensor& planar);
core::runtime::Tensor Planar(core::runtime::RuntimeContext& rt,
                             const core::runtime::Tensor& channels_last);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
