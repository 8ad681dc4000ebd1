#include "onnxlight/workbench/made_up/elements.h"

#include <algorithm>
#include <optional>

#include "onnxlight/kernels/toolkit/convert.h"
#include "onnxlight/workbench/made_up/open_axes.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;

constexpr int64_t kUsualSampleRate = 16000;
constexpr int64_t kLargestRandomInteger = 127;  // It fits every type of a byte or more.

// For inputs whose elements all have one sensible value.
std::optional<int64_t> UsualElement(const std::string& name, bool is_real, int rank,
                                    const InputSetting& setting) {
  if (IsSampleRate(name)) return kUsualSampleRate;
  if (is_real) {
    if (rank <= 1 && Mentions(name, {"speed", "temperature", "penalty"})) return 1;
    return std::nullopt;
  }
  if (Mentions(name, {"padding_mask"})) return 0;  // PyTorch's marks what to leave out.
  if (Mentions(name, {"mask"})) return 1;
  if (Mentions(name, {"token_type", "segment"})) return 0;
  if (Mentions(name, {"use_cache"})) return setting.past > 0 ? 1 : 0;
  if (rank > 1) return std::nullopt;
  if (name == "seqlens_k") return setting.past + setting.length - 1;
  if (Mentions(name, {"total_seq"})) return setting.past + setting.length;
  if (Mentions(name, {"past_seq"})) return setting.past;
  if (Mentions(name, {"length", "_len"})) return setting.length;
  if (Mentions(name, {"num_"})) return 1;
  return std::nullopt;
}

}  // namespace

Tensor MadeUpTensor(const std::string& name, DataType type, const Shape& shape,
                    const InputSetting& setting, std::mt19937& random, RuntimeContext& rt) {
  if (type == kString) return rt.Zeros(type, shape);
  // Voices of VITS, such as Piper's: no noise, so that runs repeat, and the normal speed.
  if (name == "scales" && type == kFloat && shape == Shape{3}) {
    return Tensor::Of<float>({3}, {0, 1, 0});
  }
  const bool is_real = onnx_kernels::IsReal(type);
  const std::optional<int64_t> usual = UsualElement(name, is_real, shape.rank(), setting);
  const bool is_position = !is_real && !shape.empty() && Mentions(name, {"position"});
  const int64_t choices = std::clamp<int64_t>(setting.table_rows, 1, kLargestRandomInteger + 1);
  Tensor values = rt.Allocate(kFloat, shape);
  int64_t index = 0;
  for (float& value : values.MutableValues<float>()) {
    if (usual) {
      value = static_cast<float>(*usual);
    } else if (is_position) {
      value = static_cast<float>(setting.past + index++ % shape.back());
    } else if (is_real) {
      // The standard's distributions differ between libraries. 24 bits fill a float.
      value = static_cast<float>(random() >> 8) / (1 << 24);
    } else {
      value = static_cast<float>(random() % static_cast<uint32_t>(choices));
    }
  }
  return onnx_kernels::Convert(rt, values, type);
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
