#include "onnxlight/kernels/random/generator.h"

#include <bit>
#include <cmath>
#include <utility>

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::random {
namespace {

std::optional<int64_t> ReadSeed(Attributes& attrs) {
  if (!attrs.Has("seed")) return std::nullopt;
  const float seed = attrs.Float("seed");
  // The bits keep apart seeds that would convert to one integer, such as 0.1 and 0.2.
  const auto whole = NumberCast<uint32_t>(seed);
  return static_cast<float>(whole) == seed ? whole : std::bit_cast<uint32_t>(seed);
}

}  // namespace

Generator::Generator(std::optional<int64_t> seed)
    : engine_(seed ? static_cast<uint32_t>(*seed ^ *seed >> 32) : std::random_device()()) {}

Generator::Generator(Attributes& attrs) : Generator(ReadSeed(attrs)) {}

// Marsaglia's polar method, which gives two numbers at a time.
double Generator::Draws::Normal() {
  if (spare_) return *std::exchange(spare_, std::nullopt);
  while (true) {
    const double x = 2 * Uniform() - 1;
    const double y = 2 * Uniform() - 1;
    const double square = x * x + y * y;
    if (square >= 1 || square == 0) continue;
    const double scale = std::sqrt(-2 * std::log(square) / square);
    spare_ = x * scale;
    return y * scale;
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::random
