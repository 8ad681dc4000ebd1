// RotaryEmbedding, of ONNX and of onnxruntime.
#include <algorithm>

#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/vector.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/vector/rotary.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

void TurnHalves(const float* x, const float* cosines, const float* sines, int64_t pairs, float* y) {
  for (int64_t i = 0; i < pairs; i += kLanes) {
    const int64_t count = pairs - i;
    const Floats cosine = LoadUpTo(cosines + i, count);
    const Floats sine = LoadUpTo(sines + i, count);
    const Floats real = LoadUpTo(x + i, count);
    const Floats imaginary = LoadUpTo(x + pairs + i, count);
    StoreUpTo(hn::NegMulAdd(imaginary, sine, real * cosine), y + i, count);
    StoreUpTo(hn::MulAdd(imaginary, cosine, real * sine), y + pairs + i, count);
  }
}

void TurnNeighbours(const float* x, const float* cosines, const float* sines, int64_t pairs,
                    float* y) {
  int64_t i = 0;
  for (; i + kLanes <= pairs; i += kLanes) {
    const Floats cosine = Load(cosines + i);
    const Floats sine = Load(sines + i);
    Floats real;
    Floats imaginary;
    hn::LoadInterleaved2(kFloats, x + 2 * i, real, imaginary);
    hn::StoreInterleaved2(hn::NegMulAdd(imaginary, sine, real * cosine),
                          hn::MulAdd(imaginary, cosine, real * sine), kFloats, y + 2 * i);
  }
  for (; i < pairs; ++i) {
    const float real = x[2 * i];
    const float imaginary = x[2 * i + 1];
    y[2 * i] = real * cosines[i] - imaginary * sines[i];
    y[2 * i + 1] = real * sines[i] + imaginary * cosines[i];
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// The input is [batch, heads, length, size], or [batch, length, heads * size].
class Rotary : public TunedKernel {
 protected:
  Rotary(Attributes& attrs, int first_table)
      : heads_(attrs.Int("num_heads", 0)),
        features_(attrs.Int("rotary_embedding_dim", 0)),
        interleaved_(attrs.Int("interleaved", 0)),
        first_table_(first_table) {}

  const Tensor& cosines(const RuntimeContext& rt) const { return rt.Input(first_table_); }

  bool HasUsualInputs(const RuntimeContext& rt, int table_rank) const {
    const Tensor& x = rt.Input(0);
    const auto is_table = [&](const Tensor& table) {
      return table.type() == x.type() && table.rank() == table_rank && !table.empty() &&
             table.shape() == cosines(rt).shape();
    };
    return IsFloatOrHalf(x.type()) && (x.rank() == 3 || x.rank() == 4) && !x.empty() &&
           is_table(cosines(rt)) && is_table(rt.Input(first_table_ + 1)) &&
           (interleaved_ == 0 || interleaved_ == 1);
  }

  // Tokens are counted through the batch, and row_of(token) is its row of the tables.
  bool Turn(RuntimeContext& rt, int64_t heads, utils::FunctionRef<int64_t(int64_t)> row_of) const {
    const Tensor& x = rt.Input(0);
    const bool is_split = x.rank() == 4;
    if (!is_split && (heads <= 0 || x.dim(2) % heads != 0)) return false;
    if (is_split) heads = x.dim(1);
    const int64_t size = is_split ? x.dim(3) : x.dim(2) / heads;
    const int64_t pairs = cosines(rt).dim(-1);
    if (2 * pairs != (features_ == 0 ? size : features_) || 2 * pairs > size) return false;

    // Only these rows are widened, as a table may be far larger.
    const int64_t length = x.dim(-2);
    const int64_t tokens = x.dim(0) * length;
    Tensor rows = rt.Allocate(x.type(), {tokens, 2, pairs});
    for (int64_t token = 0; token < tokens; ++token) {
      const int64_t row = row_of(token);
      if (row < 0 || row >= cosines(rt).size() / pairs) return false;
      for (const int i : {0, 1}) {
        CopyElements(rt.Input(first_table_ + i), row * pairs, rows, (2 * token + i) * pairs, pairs);
      }
    }
    const FloatInput angles(rt, &rows);
    const FloatInput in(rt, &x);
    Tensor y = rt.Allocate(kFloat, x.shape());
    auto* out = y.MutableData<float>();
    const auto turn =
        interleaved_ != 0 ? &ONNXLIGHT_DISPATCH(TurnNeighbours) : &ONNXLIGHT_DISPATCH(TurnHalves);
    const int64_t head_step = is_split ? length * size : size;
    const int64_t token_step = is_split ? size : heads * size;
    rt.ParallelFor(tokens, static_cast<double>(heads * size) / 2, [&](int64_t begin, int64_t end) {
      for (int64_t token = begin; token < end; ++token) {
        const float* angle = angles.data() + 2 * token * pairs;
        int64_t at = token / length * length * heads * size + token % length * token_step;
        for (int64_t head = 0; head < heads; ++head, at += head_step) {
          const float* from = in.data() + at;
          turn(from, angle, angle + pairs, pairs, out + at);
          std::copy(from + 2 * pairs, from + size, out + at + 2 * pairs);
        }
      }
    });
    SetFloatOutput(rt, std::move(y), x.type());
    return true;
  }

  int64_t heads_;
  int64_t features_;  // 0 for all of a head.

 private:
  int64_t interleaved_;
  int first_table_;
};

class StandardRotary final : public Rotary {
 public:
  explicit StandardRotary(Attributes& attrs) : Rotary(attrs, 1) {}

 private:
  bool TryRun(RuntimeContext& rt) override {
    // Without positions, the tables have a row for each token.
    const Tensor* positions = rt.OptionalInput(3);
    if (!HasUsualInputs(rt, positions != nullptr ? 2 : 3)) return false;
    if (positions != nullptr && positions->type() != kInt64) return false;
    const Shape given = positions != nullptr ? positions->shape() : cosines(rt).shape().Slice(0, 2);
    const Tensor& x = rt.Input(0);
    if (given != Shape{x.dim(0), x.dim(-2)} && given != Shape{1, x.dim(-2)}) return false;
    return Turn(rt, heads_, [&, count = given[0] * given[1]](int64_t token) {
      return positions != nullptr ? positions->Data<int64_t>()[token % count] : token % count;
    });
  }
};

class MicrosoftRotary final : public Rotary {
 public:
  explicit MicrosoftRotary(Attributes& attrs) : Rotary(attrs, 2) {
    // As in the plain kernel.
    attrs.Ignore("is_packed_batching");
    attrs.Ignore("scale");
  }

 private:
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Tensor& positions = rt.Input(1);
    if (!HasUsualInputs(rt, 2) || positions.type() != kInt64) return false;
    const int64_t length = x.dim(-2);
    const auto* values = positions.Data<int64_t>();
    // Where all features are turned, the tables tell the size of a head.
    const int64_t heads = features_ == 0 ? x.dim(-1) / (2 * cosines(rt).dim(1)) : heads_;
    if (positions.rank() < 2 && positions.size() == 1) {
      // That of the first token. Turn stops at a row outside the tables, before a sum could wrap.
      return Turn(rt, heads, [&](int64_t token) { return values[0] + token % length; });
    }
    return positions.shape() == Shape{x.dim(0), length} &&
           Turn(rt, heads, [&](int64_t token) { return values[token]; });
  }
};

}  // namespace

void RegisterRotary(Backend& backend) {
  Replace(backend, "RotaryEmbedding", Make<StandardRotary>);
  Replace(backend, "com.microsoft:RotaryEmbedding", Make<MicrosoftRotary>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
