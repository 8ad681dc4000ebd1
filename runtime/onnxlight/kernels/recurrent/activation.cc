#include "onnxlight/kernels/recurrent/activation.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

enum class Activation::Kind : uint8_t {
  kAffine,
  kClip,
  kElu,
  kHardSigmoid,
  kHardSwish,
  kLeakyRelu,
  kRelu,
  kScaledTanh,
  kSelu,
  kSigmoid,
  kSoftplus,
  kSoftsign,
  kTanh,
  kThresholdedRelu,
};

namespace {

using enum Activation::Kind;

struct Definition {
  const char* name;
  Activation::Kind kind;
  int parameters = 0;
  float alpha = 1;
  float beta = 1;
};

constexpr Definition kDefinitions[] = {
    {"Affine", kAffine, 2, 1, 0},
    {"Clip", kClip, 2, -INFINITY, INFINITY},
    {"Elu", kElu, 1},
    {"HardSigmoid", kHardSigmoid, 2, 0.2F, 0.5F},
    {"HardSwish", kHardSwish},
    {"LeakyRelu", kLeakyRelu, 1, 0.01F},
    {"ParametricSoftplus", kSoftplus, 2},
    {"Relu", kRelu},
    {"ScaledTanh", kScaledTanh, 2},
    {"Selu", kSelu, 2, 1.6732632F, 1.050701F},
    {"Sigmoid", kSigmoid},
    {"Softplus", kSoftplus},
    {"Softsign", kSoftsign},
    {"Tanh", kTanh},
    {"ThresholdedRelu", kThresholdedRelu, 1},
};

const Definition& Find(std::string_view name) {
  for (const Definition& definition : kDefinitions) {
    if (absl::EqualsIgnoreCase({name.data(), name.size()}, definition.name)) return definition;
  }
  wire::Fail({"there is no activation ", utils::Quoted(name)});
}

float Take(std::span<const float>& list, float fallback) {
  if (list.empty()) return fallback;
  const float value = list.front();
  list = list.subspan(1);
  return value;
}

template <class T>
T Clipped(T x, T low, T high) {
  return std::min(std::max(x, low), high);
}

}  // namespace

Activation::Activation(std::string_view name, std::span<const float>& alphas,
                       std::span<const float>& betas) {
  const Definition& definition = Find(name);
  kind_ = definition.kind;
  alpha_ = definition.parameters > 0 ? Take(alphas, definition.alpha) : definition.alpha;
  beta_ = definition.parameters > 1 ? Take(betas, definition.beta) : definition.beta;
}

template <class T>
void Activation::Apply(T* values, int64_t count) const {
  const T alpha = alpha_;
  const T beta = beta_;
  const auto map = [&](auto function) { std::transform(values, values + count, values, function); };
  switch (kind_) {
    case kAffine:
      return map([=](T x) { return alpha * x + beta; });
    case kClip:
      return map([=](T x) { return Clipped(x, alpha, beta); });
    case kElu:
      return map([=](T x) { return x < 0 ? alpha * std::expm1(x) : x; });
    case kHardSigmoid:
      return map([=](T x) { return Clipped<T>(alpha * x + beta, 0, 1); });
    case kHardSwish:
      return map([](T x) { return x * Clipped<T>(x / 6 + T{0.5}, 0, 1); });
    case kLeakyRelu:
      return map([=](T x) { return x < 0 ? alpha * x : x; });
    case kRelu:
      return map([](T x) { return std::max<T>(x, 0); });
    case kScaledTanh:
      return map([=](T x) { return alpha * std::tanh(beta * x); });
    case kSelu:
      return map([=](T x) { return beta * (x < 0 ? alpha * std::expm1(x) : x); });
    case kSigmoid:
      return map([](T x) { return 1 / (1 + std::exp(-x)); });
    case kSoftplus:
      return map([=](T x) {
        return alpha * (std::max<T>(beta * x, 0) + std::log1p(std::exp(-std::abs(beta * x))));
      });
    case kSoftsign:
      return map([](T x) { return x / (1 + std::abs(x)); });
    case kTanh:
      return map([](T x) { return std::tanh(x); });
    case kThresholdedRelu:
      return map([=](T x) { return x > alpha ? x : 0; });
  }
}

template void Activation::Apply(float*, int64_t) const;
template void Activation::Apply(double*, int64_t) const;

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
