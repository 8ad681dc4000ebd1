#include "onnxlight/kernels/elementwise/number_text.h"

#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "absl/strings/numbers.h"
#include "onnxlight/kernels/toolkit/convert.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

template <class T>
std::string Format(T value) {
  if constexpr (std::is_integral_v<T>) {
    return std::to_string(value);
  } else {
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value < 0 ? "-INF" : "INF";
    const T size = std::fabs(value);
    const bool plain = size == 0 || (size >= static_cast<T>(1e-4) && size < static_cast<T>(1e8));
    std::array<char, 32> text{};
    const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, format).ptr};
  }
}

bool Parse(const std::string& text, float& value) { return absl::SimpleAtof(text, &value); }
bool Parse(const std::string& text, double& value) { return absl::SimpleAtod(text, &value); }

bool Parse(const std::string& text, int64_t& value) {
  if (absl::SimpleAtoi(text, &value)) return true;
  if (uint64_t large = 0; absl::SimpleAtoi(text, &large)) {
    value = static_cast<int64_t>(large);
    return true;
  }
  double real = 0;
  if (!Parse(text, real)) return false;
  value = NumberCast<int64_t>(real);
  return true;
}

template <class T>
Tensor ParseAll(RuntimeContext& rt, const Tensor& x) {
  Tensor y = rt.Allocate(kTypeOf<T>, x.shape());
  const auto* texts = x.Data<std::string>();
  T* values = y.MutableData<T>();
  for (int64_t i = 0; i < x.size(); ++i) {
    if (!Parse(texts[i], values[i]))
      Fail({"element ", i, " is not a number: ", utils::Quoted(texts[i])});
  }
  return y;
}

}  // namespace

Tensor FormatNumbers(RuntimeContext& rt, const Tensor& x) {
  const DataType wide = IsReal(x.type()) || x.type() == kUint64 ? Widened(x.type()) : kInt64;
  const Tensor numbers = Convert(rt, x, wide);
  Tensor y = rt.Allocate(kString, x.shape());
  auto* text = y.MutableData<std::string>();
  Dispatch(Reals::With<int64_t, uint64_t>(), wide, [&]<class T>() {
    for (const T value : numbers.Values<T>()) *text++ = Format(value);
  });
  return y;
}

Tensor ParseNumbers(RuntimeContext& rt, const Tensor& x, DataType type) {
  if (type == kFloat) return ParseAll<float>(rt, x);
  return IsInteger(type) ? ParseAll<int64_t>(rt, x) : ParseAll<double>(rt, x);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
