#include <bit>

#include "onnxlight/kernels/microsoft/packed_codes.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/microsoft/weight_rows.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// The weights of one output, a row here, are `depth` codes in blocks that have a scale and a zero
// point each.
struct BlockLayout {
  int64_t blocks() const { return CeilDiv(depth, block_size); }
  int64_t row_bytes() const { return CheckedMul(blocks(), block_size / 8 * bits); }

  int64_t outputs;
  int64_t depth;
  int64_t block_size;
  int64_t bits;
};

template <int kBits>
void UnpackBytes(const uint8_t* codes, int64_t bytes, float* out) {
  constexpr int kCodes = 8 / kBits;
  for (int64_t i = 0; i < bytes; ++i) {
    for (int j = 0; j < kCodes; ++j) {
      out[i * kCodes + j] = static_cast<float>(codes[i] >> (j * kBits) & ((1 << kBits) - 1));
    }
  }
}

class BlockWeights {
 public:
  BlockWeights(RuntimeContext& rt, const BlockLayout& layout)
      : layout_(layout), codes_(rt.Input(1)) {
    const int64_t count = CheckedMul(layout.outputs, layout.blocks());
    RequireType(codes_, kUint8, "B");
    RequireSize(codes_, CheckedMul(layout.outputs, layout.row_bytes()), "B");
    RequireSize(rt.Input(2), count, "scales");
    scales_ = InputAs<float>(rt, 2);
    if (rt.HasInput(3)) {
      const bool is_packed = rt.Input(3).type() == kUint8;
      RequireSize(rt.Input(3), is_packed ? layout.outputs * PackedPointBytes() : count,
                  "zero_points");
      zero_points_ = is_packed ? rt.Input(3) : InputAs<float>(rt, 3);
    }
    if (!rt.HasInput(4)) return;
    block_of_ = rt.Input(4);
    RequireType(block_of_, kInt32, "g_idx");
    Require(block_of_.size() >= layout.depth,
            {"g_idx has ", block_of_.size(), " entries; expected ", layout.depth});
    for (const int32_t block : block_of_.Values<int32_t>()) {
      Require(block >= 0 && block < layout.blocks(),
              {"g_idx has ", block, ", and there are ", layout.blocks(), " blocks"});
    }
  }

  // `out` has room for whole blocks.
  void Dequantize(int64_t row, float* out) const {
    const auto unpack = layout_.bits == 2   ? UnpackBytes<2>
                        : layout_.bits == 4 ? UnpackBytes<4>
                                            : UnpackBytes<8>;
    const int64_t bytes = layout_.row_bytes();
    unpack(codes_.Data<uint8_t>() + row * bytes, bytes, out);
    const int64_t blocks = layout_.blocks();
    const float* scales = scales_.Data<float>() + row * blocks;
    if (!block_of_.empty()) {
      for (int64_t i = 0; i < layout_.depth; ++i) {
        const int32_t block = block_of_.Data<int32_t>()[i];
        out[i] = (out[i] - ZeroPoint(row, block)) * scales[block];
      }
      return;
    }
    for (int64_t block = 0; block < blocks; ++block, out += layout_.block_size) {
      const float zero_point = ZeroPoint(row, block);
      const float scale = scales[block];
      for (int64_t i = 0; i < layout_.block_size; ++i) out[i] = (out[i] - zero_point) * scale;
    }
  }

 private:
  int64_t PackedPointBytes() const { return CeilDiv(layout_.blocks() * layout_.bits, 8); }

  float ZeroPoint(int64_t row, int64_t block) const {
    if (zero_points_.empty()) return static_cast<float>(1 << (layout_.bits - 1));
    if (zero_points_.type() == kFloat)
      return zero_points_.Data<float>()[row * layout_.blocks() + block];
    return static_cast<float>(
        CodeAt(zero_points_.Data<uint8_t>() + row * PackedPointBytes(), block, layout_.bits));
  }

  BlockLayout layout_;
  Tensor codes_, scales_, zero_points_, block_of_;
};

class MatMulNBits final : public KernelBase {
 public:
  explicit MatMulNBits(Attributes& attrs)
      : layout_{attrs.Int("N"), attrs.Int("K"), attrs.Int("block_size"), ReadCodeBits(attrs)} {
    Require(
        layout_.block_size >= 16 && std::has_single_bit(static_cast<uint64_t>(layout_.block_size)),
        {"block_size is ", layout_.block_size, "; expected a power of two from 16 on"});
    RequireCpuForm(attrs, "weight_prepacked", 0);
    attrs.Ignore("accuracy_level");  // It allows less precision than float.
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& a = rt.Input(0);
    if (Widened(a.type()) != kFloat) FailType(a.type());
    Require(a.rank() > 0 && a.dim(-1) == layout_.depth,
            {"the rows of A are not K = ", layout_.depth, " long"});
    Shape shape = a.shape();
    shape[a.rank() - 1] = layout_.outputs;
    Tensor y = rt.Zeros(kFloat, shape);
    // An empty B stands for a projection that is left out.
    if (!y.empty() && !rt.Input(1).empty()) {
      const BlockWeights weights(rt, layout_);
      const auto decode = [&](int64_t row, float* out) { weights.Dequantize(row, out); };
      AddProductWithRows(rt, InputAs<float>(rt, 0), layout_.blocks() * layout_.block_size, decode,
                         y);
    }
    if (rt.HasInput(5)) AddTo(rt, y, rt.Input(5));
    SetOutputAs(rt, 0, y, a.type());
  }

 private:
  BlockLayout layout_;
};

}  // namespace

void RegisterMatMulNBits() { Register<MatMulNBits>("com.microsoft:MatMulNBits", {3, 6}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
