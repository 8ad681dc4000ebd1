#include "onnxlight/passes/batch_normalization.h"

#include <cmath>

#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

bool IsInference(const ir::Node& norm) {
  return norm.opset() < 7 ? norm.Int("is_test", 0) != 0 : norm.Int("training_mode", 0) == 0;
}

// With such parameters, `spatial` makes no difference.
bool IsListOfReals(const ir::Value& value) {
  return value.constant()->dims_size() == 1 &&
         tensors::InfoOf(value.data_type()).category == tensors::Category::kReal;
}

}  // namespace

ir::pattern::Pattern Normalized(const ir::pattern::Pattern& x) {
  const auto list = [](std::string_view name) {
    return ir::pattern::Constant(name).If(IsListOfReals);
  };
  return Op("BatchNormalization", x, list("scale"), list("shift"), list("mean"), list("variance"))
      .Knowing({"consumed_inputs", "epsilon", "is_test", "momentum", "spatial", "training_mode"})
      .If(IsInference)
      .As("normalization");
}

std::optional<Affine> AffineOf(const ir::pattern::Match& match) {
  const auto read = [&](std::string_view name) {
    return tensors::ReadValues<double>(*match[name]->constant());
  };
  Affine affine{read("scale"), read("shift")};
  const std::vector<double> mean = read("mean");
  const std::vector<double> variance = read("variance");
  const size_t channels = affine.scale.size();
  if (channels == 0 || affine.shift.size() != channels || mean.size() != channels ||
      variance.size() != channels) {
    return std::nullopt;
  }
  const double epsilon = match.node("normalization")->Float("epsilon", 1e-5F);
  for (size_t c = 0; c < channels; ++c) {
    affine.scale[c] /= std::sqrt(variance[c] + epsilon);
    affine.shift[c] -= mean[c] * affine.scale[c];
    if (!std::isfinite(static_cast<float>(affine.scale[c])) ||
        !std::isfinite(static_cast<float>(affine.shift[c]))) {
      return std::nullopt;
    }
  }
  return affine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
