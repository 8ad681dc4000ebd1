#include <array>
#include <string>

#include "onnxlight/kernels/elementwise/loops.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

template <class T>
const T& Pick(uint8_t condition, const T& a, const T& b) {
  return condition != 0 ? a : b;
}

// By value, so that both are loaded and the loop needs no branch.
template <std::unsigned_integral T>
T PickBits(uint8_t condition, T a, T b) {
  return condition != 0 ? a : b;
}

// T need only have the width of the elements.
template <class T>
void Select(RuntimeContext& rt, const StridedLoop& walk, Tensor& y) {
  const auto* conditions = static_cast<const uint8_t*>(rt.Input(0).bytes());
  const auto* all_a = static_cast<const T*>(rt.Input(1).bytes());
  const auto* all_b = static_cast<const T*>(rt.Input(2).bytes());
  auto* all_y = static_cast<T*>(y.mutable_bytes());
  walk.Run(rt, 2, [&](const StridedLoop::Offsets& at, int64_t count) {
    const uint8_t* condition = conditions + at[0];
    const T* a = all_a + at[1];
    const T* b = all_b + at[2];
    T* out = all_y + at[3];
    const int64_t step = walk.step(0);
    const int64_t a_step = walk.step(1);
    const int64_t b_step = walk.step(2);
    if constexpr (std::unsigned_integral<T>) {
      const auto loop = [=](auto left, auto right) {
        for (int64_t i = 0; i < count; ++i) out[i] = PickBits(condition[i], left(i), right(i));
      };
      const auto each = [](const T* x) { return [x](int64_t i) { return x[i]; }; };
      const auto same = [](const T* x) { return [value = *x](int64_t) { return value; }; };
      if (step == 1 && a_step == 1 && b_step == 1) return loop(each(a), each(b));
      if (step == 1 && a_step == 0 && b_step == 1) return loop(same(a), each(b));
      if (step == 1 && a_step == 1 && b_step == 0) return loop(each(a), same(b));
    }
    for (int64_t i = 0; i < count; ++i)
      out[i] = Pick(condition[i * step], a[i * a_step], b[i * b_step]);
  });
}

void Where(RuntimeContext& rt) {
  const Tensor& condition = rt.Input(0);
  const Tensor& a = rt.Input(1);
  const Tensor& b = rt.Input(2);
  RequireType(condition, kBool, "the condition");
  RequireType(b, a.type(), "Y");
  const int bits = BitsOf(a.type());
  if (bits < 8) FailType(a.type());
  const Shape shape = BroadcastShapes(condition.shape(), BroadcastShapes(a.shape(), b.shape()));
  Tensor& y = rt.OutputInPlace(0, a.type(), shape);
  if (y.empty()) return;
  const StridedLoop walk(
      shape, {BroadcastStrides(condition.shape(), shape), BroadcastStrides(a.shape(), shape),
              BroadcastStrides(b.shape(), shape), StridesOf(shape)});
  if (y.type() == kString) return Select<std::string>(rt, walk, y);
  // Complex numbers are aligned only to their parts.
  if (y.type() == kComplex64) return Select<std::array<uint32_t, 2>>(rt, walk, y);
  if (y.type() == kComplex128) return Select<std::array<uint64_t, 2>>(rt, walk, y);
  if (bits == 8) return Select<uint8_t>(rt, walk, y);
  if (bits == 16) return Select<uint16_t>(rt, walk, y);
  if (bits == 32) return Select<uint32_t>(rt, walk, y);
  Select<uint64_t>(rt, walk, y);
}

}  // namespace

void RegisterWhereKernel() { Register("Where", {3, 3}, Where); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
