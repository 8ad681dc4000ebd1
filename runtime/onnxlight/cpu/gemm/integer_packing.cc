#include "onnxlight/cpu/gemm/integer_gemm.h"
#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/gemm/integer_packing.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

// Interleaves kGroup rows of a panel. The compiler makes vector code of it.
template <int kGroup>
HWY_INLINE void PackGroup(const uint8_t* HWY_RESTRICT from, int64_t stride, int64_t columns,
                          uint8_t flip, int8_t* HWY_RESTRICT to, uint32_t* HWY_RESTRICT sums) {
  for (int64_t j = 0; j < columns; ++j) {
    int16_t sum = 0;
    for (int i = 0; i < kGroup; ++i) {
      const auto value = static_cast<int8_t>(from[i * stride + j] ^ flip);
      to[j * kGroup + i] = value;
      sum = static_cast<int16_t>(sum + value);
    }
    sums[j] += static_cast<uint32_t>(sum);
  }
}

template <int kGroup>
void PackGroups(const uint8_t* from, const PackedIntegers& b, int8_t* packed, uint32_t* sums) {
  constexpr int64_t kBand = 32;
  const uint8_t flip = b.type == core::runtime::kUint8 ? 0x80 : 0;
  for (int64_t band = 0; band < b.k; band += kBand) {
    for (int64_t column = 0; column < b.n; column += b.panel_width) {
      const int64_t columns = std::min(b.panel_width, b.n - column);
      for (int64_t row = band; row < std::min(b.k, band + kBand); row += kGroup) {
        int8_t* to = packed + column * b.padded_k + row * b.panel_width;
        if (columns < b.panel_width) std::fill_n(to, kGroup * b.panel_width, 0);
        const uint8_t* rows = from + row * b.n + column;
        int64_t stride = b.n;
        uint8_t last_rows[kGroup * 64];
        if (row + kGroup > b.k) {
          std::fill_n(last_rows, sizeof(last_rows), flip);
          for (int64_t i = 0; i < b.k - row; ++i) {
            std::copy_n(rows + i * b.n, columns, last_rows + i * 64);
          }
          rows = last_rows;
          stride = 64;
        }
        PackGroup<kGroup>(rows, stride, columns, flip, to, sums + column);
      }
    }
  }
}

void PackBytes(const uint8_t* from, const PackedIntegers& b, int8_t* packed, uint32_t* sums) {
  (b.group == 4 ? PackGroups<4> : PackGroups<2>)(from, b, packed, sums);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

using namespace core::runtime;

PackedIntegers::PackedIntegers(const Tensor& b, RuntimeContext* rt)
    : type(b.type()),
      k(b.dim(0)),
      n(b.dim(1)),
      group(CurrentInstructionSet() == InstructionSet::kAvx512Vnni ? 4 : 2),
      padded_k((k + group - 1) / group * group),
      panel_width(IntegerPanelWidth()) {
  const int64_t padded_n = (n + panel_width - 1) / panel_width * panel_width;
  const auto allocate = [&](DataType element, const Shape& shape) {
    return rt != nullptr ? rt->Allocate(element, shape) : Tensor(element, shape);
  };
  bytes = allocate(kInt8, {padded_n, padded_k});
  column_sums = allocate(kUint32, {padded_n});
  column_sums.Zero();
  ONNXLIGHT_DISPATCH(PackBytes)
  (static_cast<const uint8_t*>(b.bytes()), *this, bytes.MutableData<int8_t>(),
   column_sums.MutableData<uint32_t>());
}

size_t PackedIntegers::BytesFor(int64_t k, int64_t n) {
  const int64_t width = IntegerPanelWidth();
  return static_cast<size_t>((n + width - 1) / width * width) * (k + sizeof(uint32_t));
}

Tensor PackedIntegers::ColumnZeros(DataType type, int64_t n, const Tensor* given,
                                   RuntimeContext* rt) {
  constexpr uint8_t kZero = 0;
  const auto* from = given != nullptr ? static_cast<const uint8_t*>(given->bytes()) : &kZero;
  const int64_t count = given != nullptr ? given->size() : 1;
  const uint8_t flip = type == kUint8 ? 0x80 : 0;
  if (std::count(from, from + count, flip) == count) return {};
  Tensor zeros = rt != nullptr ? rt->Allocate(kInt32, {n}) : Tensor(kInt32, {n});
  auto* to = zeros.MutableData<int32_t>();
  for (int64_t j = 0; j < n; ++j) to[j] = static_cast<int8_t>(from[count == 1 ? 0 : j] ^ flip) + 0;
  return zeros;
}

Tensor PackedIntegers::Unpacked(RuntimeContext& rt) const {
  Tensor b = rt.Allocate(type, {k, n});
  auto* to = static_cast<uint8_t*>(b.mutable_bytes());
  const auto* from = static_cast<const uint8_t*>(bytes.bytes());
  for (int64_t i = 0; i < k; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      const int64_t within = j % panel_width;
      const int64_t place =
          (j - within) * padded_k + (i - i % group) * panel_width + within * group + i % group;
      *to++ = from[place] ^ (type == kUint8 ? 0x80 : 0);
    }
  }
  return b;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
