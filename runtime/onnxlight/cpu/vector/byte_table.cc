#include "onnxlight/cpu/vector/byte_table.h"

#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/vector/byte_table.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/vector/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

// Looks up the leading bytes that suit the instruction set, and returns their number.
#if HWY_TARGET == HWY_AVX3
// Only VBMI could select bytes. This selects the pair that holds a result, and then its half.
HWY_INLINE int64_t LookUpVectors(const uint8_t* codes, const uint8_t* /*changes*/, const uint8_t* x,
                                 uint8_t* y, int64_t count) {
  constexpr __mmask64 kOdd = 0xaaaaaaaaaaaaaaaa;
  const __m512i table[] = {_mm512_loadu_si512(codes), _mm512_loadu_si512(codes + 64),
                           _mm512_loadu_si512(codes + 128), _mm512_loadu_si512(codes + 192)};
  const auto pairs_at = [&](__m512i index) HWY_ATTR {
    return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(index, _mm512_set1_epi16(64)),
                                   _mm512_permutex2var_epi16(table[0], index, table[1]),
                                   _mm512_permutex2var_epi16(table[2], index, table[3]));
  };
  const auto look_up = [&](__m512i v) HWY_ATTR {
    const __m512i even = pairs_at(_mm512_srli_epi16(v, 1));
    const __m512i odd = pairs_at(_mm512_srli_epi16(v, 9));
    const __m512i firsts = _mm512_mask_blend_epi8(kOdd, even, _mm512_slli_epi16(odd, 8));
    const __m512i seconds = _mm512_mask_blend_epi8(kOdd, _mm512_srli_epi16(even, 8), odd);
    return _mm512_mask_blend_epi8(_mm512_test_epi8_mask(v, _mm512_set1_epi8(1)), firsts, seconds);
  };
  int64_t i = 0;
  for (; i + kCodeLanes <= count; i += kCodeLanes) {
    _mm512_storeu_si512(y + i, look_up(_mm512_loadu_si512(x + i)));
  }
  if (i == count) return count;
  const __mmask64 rest = (__mmask64{1} << (count - i)) - 1;
  _mm512_mask_storeu_epi8(y + i, rest, look_up(_mm512_maskz_loadu_epi8(rest, x + i)));
  return count;
}
#elif HWY_TARGET == HWY_AVX2
// A negative index selects 0, so the changes add up as far as the row of 16 that holds the result.
HWY_INLINE int64_t LookUpVectors(const uint8_t* /*codes*/, const uint8_t* changes, const uint8_t* x,
                                 uint8_t* y, int64_t count) {
  constexpr hn::RebindToSigned<decltype(kManyCodes)> kSigned;
  int64_t i = 0;
  for (; i + kCodeLanes <= count; i += kCodeLanes) {
    const auto v = hn::BitCast(kSigned, hn::LoadU(kManyCodes, x + i));
    auto index = hn::And(v, hn::Set(kSigned, 127));
    auto lower = hn::Zero(kSigned);
    auto upper = hn::Zero(kSigned);
    ONNXLIGHT_UNROLLED
    for (int row = 0; row < 128; row += 16) {
      const auto select = [&](const uint8_t* from) HWY_ATTR {
        return hn::TableLookupBytesOr0(hn::LoadDup128(kManyCodes, from), index);
      };
      lower = hn::Xor(lower, select(changes + row));
      upper = hn::Xor(upper, select(changes + 128 + row));
      index = index - hn::Set(kSigned, 16);
    }
    const auto result = hn::IfThenElse(hn::Lt(v, hn::Zero(kSigned)), upper, lower);
    hn::StoreU(hn::BitCast(kManyCodes, result), kManyCodes, y + i);
  }
  return i;
}
#elif HWY_TARGET & ONNXLIGHT_NEON_TARGETS
HWY_INLINE int64_t LookUpVectors(const uint8_t* codes, const uint8_t* /*changes*/, const uint8_t* x,
                                 uint8_t* y, int64_t count) {
  const uint8x16x4_t first = vld1q_u8_x4(codes);
  const uint8x16x4_t second = vld1q_u8_x4(codes + 64);
  const uint8x16x4_t third = vld1q_u8_x4(codes + 128);
  const uint8x16x4_t fourth = vld1q_u8_x4(codes + 192);
  int64_t i = 0;
  for (; i + kCodeLanes <= count; i += kCodeLanes) {
    const uint8x16_t v = vld1q_u8(x + i);
    uint8x16_t result = vqtbl4q_u8(first, v);
    result = vqtbx4q_u8(result, second, veorq_u8(v, vdupq_n_u8(64)));
    result = vqtbx4q_u8(result, third, veorq_u8(v, vdupq_n_u8(128)));
    vst1q_u8(y + i, vqtbx4q_u8(result, fourth, veorq_u8(v, vdupq_n_u8(192))));
  }
  return i;
}
#else
HWY_INLINE int64_t LookUpVectors(const uint8_t* /*codes*/, const uint8_t* /*changes*/,
                                 const uint8_t* /*x*/, uint8_t* /*y*/, int64_t /*count*/) {
  return 0;
}
#endif

void LookUp(const uint8_t* codes, const uint8_t* changes, const uint8_t* x, uint8_t* y,
            int64_t count) {
  for (int64_t i = LookUpVectors(codes, changes, x, y, count); i < count; ++i) y[i] = codes[x[i]];
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

std::optional<ByteTable> ByteTable::Read(Attributes& attrs) {
  const std::optional<Tensor> codes = attrs.TensorValue(kTableAttribute);
  if (!codes) return std::nullopt;
  Require(IsByte(codes->type()) && codes->size() == kSize, {"the table must hold 256 bytes"});
  ByteTable table;
  table.type_ = codes->type();
  std::copy_n(static_cast<const uint8_t*>(codes->bytes()), kSize, table.codes_.begin());
  table.changes_ = table.codes_;
  for (int i = 0; i < kSize; ++i) {
    if (i % 128 >= 16) table.changes_[i] ^= table.codes_[i - 16];
  }
  return table;
}

void ByteTable::Apply(const uint8_t* x, uint8_t* y, int64_t count, int64_t rows,
                      int64_t stride) const {
  auto& look_up = ONNXLIGHT_DISPATCH(LookUp);
  if (stride == count) return look_up(codes_.data(), changes_.data(), x, y, count * rows);
  for (int64_t row = 0; row < rows; ++row) {
    look_up(codes_.data(), changes_.data(), x + row * stride, y + row * stride, count);
  }
}

namespace {

// It covers all inputs, so has no "original".
class ByteMap final : public TunedKernel {
 public:
  explicit ByteMap(Attributes& attrs)
      : table_(ByteTable::Read(attrs)),
        type_(attrs.Type("from")),
        least_rank_(std::min<int64_t>(attrs.Int("least_rank", 0), 8)) {
    Require(table_ && IsByte(type_), {"it needs a table, and a type of 8 bits"});
  }

 private:
  bool CoversAllInputs() const override { return true; }

  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    RequireType(x, type_, "the quantized input");
    const auto* from = static_cast<const uint8_t*>(x.bytes());
    // The constants of the nodes that it stands for may have had more axes, each of one entry.
    Shape shape = x.shape();
    while (shape.rank() < least_rank_) shape.insert(0, 1);
    Tensor& y = rt.OutputInPlace(0, table_->type(), shape);
    auto* to = static_cast<uint8_t*>(y.mutable_bytes());
    rt.ParallelFor(y.size(), 0.25, [&](int64_t begin, int64_t end) {
      table_->Apply(from + begin, to + begin, end - begin);
    });
    return true;
  }

  std::optional<ByteTable> table_;
  DataType type_;
  int64_t least_rank_;
};

}  // namespace

void RegisterByteMap(Backend& backend) { RegisterFused(backend, "ByteMap", Make<ByteMap>); }

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
