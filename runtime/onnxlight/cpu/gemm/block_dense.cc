// MatMulNBits, with constant weights.
#include <cstring>

#include "onnxlight/cpu/gemm/block_matrix.h"
#include "onnxlight/cpu/gemm/operators.h"
#include "onnxlight/cpu/support/options.h"
#include "onnxlight/cpu/support/repackable.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/kernels/microsoft/packed_codes.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

enum BlockInput : uint8_t { kTokens, kCodes, kScales, kZeroPoints, kBlockIndices, kBias };

size_t PackedBytes(const BlockMatrix& b) {
  const int64_t columns = CeilDiv(b.n, PanelWidth()) * PanelWidth();
  return static_cast<size_t>(columns * b.blocks() * b.block_rows()) * sizeof(float);
}

// From the codes, the scales and the zero points.
BlockMatrix PackBlocks(RuntimeContext& rt, BlockMatrix b, const Tensors& sources) {
  const int64_t width = PanelWidth();
  const int64_t blocks = b.blocks();
  const int64_t panel_size = blocks * b.block_rows() * width;
  b.panels = AllocatePacked(rt, PackedBytes(b));
  const auto* codes = sources[0].Data<uint8_t>();
  const bool has_packed_zeros = b.has_zeros && sources[2].type() == kUint8;
  const int64_t zero_bytes = CeilDiv(blocks * b.bits, 8);
  rt.ParallelFor(
      CeilDiv(b.n, width), static_cast<double>(panel_size), [&](int64_t begin, int64_t end) {
        float* panels = static_cast<float*>(b.panels.get());
        Tensor scales;  // Those of one panel.
        Tensor zeros;   // Likewise, where they are floats.
        const auto zero_of = [&](int64_t column, int64_t block) {
          if (!has_packed_zeros) return zeros.Data<float>()[column % width * blocks + block];
          const uint8_t* packed = sources[2].Data<uint8_t>() + column * zero_bytes;
          return static_cast<float>(CodeAt(packed, block, b.bits));
        };
        if (end * width > b.n) std::fill_n(panels + (end - 1) * panel_size, panel_size, 0.0F);
        for (int64_t column = begin * width; column < std::min(b.n, end * width); ++column) {
          float* to = panels + column / width * panel_size + column % width;
          const uint8_t* from = codes + column * (b.k * b.bits / 8);
          if (column % width == 0) {
            const int64_t columns = std::min(width, b.n - column);
            scales = Convert(rt, sources[1].Part(column * blocks, {columns, blocks}), kFloat);
            if (b.has_zeros && !has_packed_zeros) {
              zeros = Convert(rt, sources[2].Part(column * blocks, {columns, blocks}), kFloat);
            }
          }
          for (int64_t block = 0; block < blocks; ++block) {
            *to = scales.Data<float>()[column % width * blocks + block];
            to += width;
            if (b.has_zeros) {
              *to = zero_of(column, block);
              to += width;
            }
            for (int64_t row = 0; row < b.word_rows(); ++row, from += sizeof(float), to += width) {
              std::memcpy(to, from, sizeof(float));
            }
          }
        }
      });
  return b;
}

struct BlockPacker {
  BlockMatrix operator()(RuntimeContext& rt, const Tensors& sources) const {
    return PackBlocks(rt, layout, sources);
  }

  const BlockMatrix& layout;
};

class BlockDense final : public TunedKernel {
 public:
  BlockDense(RuntimeContext& rt, const BlockMatrix& layout, int64_t depth, Activations activations)
      : layout_(layout),
        depth_(depth),
        activations_(activations),
        packed_(
            rt,
            {.inputs = {kCodes, kScales, kZeroPoints},
             .form = wire::Concat({"blocks ", layout.n, " ", layout.block_size, " ", layout.bits}),
             .bytes = PackedBytes(layout)},
            BlockPacker{layout}) {
    Release(rt, kCodes);
    Release(rt, kScales);
  }

 private:
  bool CoversAllInputs() const override { return true; }

  bool TryRun(RuntimeContext& rt) override {
    const Tensor& a = rt.Input(kTokens);
    if (Widened(a.type()) != kFloat) FailType(a.type());
    Require(a.rank() > 0 && a.dim(-1) == depth_, {"the rows of A are not K = ", depth_, " long"});
    Shape shape = a.shape();
    shape[a.rank() - 1] = layout_.n;
    Tensor y = rt.Allocate(kFloat, shape);
    const Tensor tokens = InWholeBlocks(rt, InputAs<float>(rt, kTokens));
    const Tensor bias = rt.HasInput(kBias) ? InputAs<float>(rt, kBias) : Tensor();
    if (!y.empty()) {
      Multiply(rt, *packed_.Get(rt, BlockPacker{layout_}),
               {.m = a.size() / depth_,
                .a = tokens.Data<float>(),
                .a_stride = layout_.k,
                .c = y.MutableData<float>(),
                .c_stride = layout_.n,
                .bias = rt.HasInput(kBias) ? bias.Data<float>() : nullptr},
               activations_);
    }
    SetOutputAs(rt, 0, y, a.type());
    return true;
  }

  // Zeros meet the codes that fill up the last block.
  Tensor InWholeBlocks(RuntimeContext& rt, Tensor tokens) const {
    if (depth_ == layout_.k) return tokens;
    Tensor padded = rt.Zeros(kFloat, {tokens.size() / depth_, layout_.k});
    for (int64_t row = 0; row < padded.dim(0); ++row) {
      CopyElements(tokens, row * depth_, padded, row * layout_.k, depth_);
    }
    return padded;
  }

  BlockMatrix layout_;  // Without panels.
  int64_t depth_;       // The attribute K.
  Activations activations_;
  Repackable<BlockMatrix> packed_;
};

TunedKernel* MakeBlockDense(Attributes& attrs, RuntimeContext& rt) {
  constexpr int64_t kLevelOfInt8 = 4;  // The lower ones ask for a floating-point type.
  const bool allows_bytes =
      attrs.Int("accuracy_level", 0) == kLevelOfInt8 && !OptionsOf(rt).float_activations;
  attrs.Ignore("weight_prepacked");  // The plain kernel has refused all but 0.
  const int64_t depth = attrs.Int("K");
  const int64_t block_size = attrs.Int("block_size");  // It has checked this too.
  if (depth <= 0 || attrs.Int("N") <= 0 || rt.HasInput(kBlockIndices)) {
    return Decline(rt, "the weights are not blocks in their order");
  }
  const BlockMatrix b{CheckedMul(CeilDiv(depth, block_size), block_size), attrs.Int("N"),
                      block_size, ReadCodeBits(attrs), rt.HasInput(kZeroPoints)};
  const auto is_constant = [&](int input, DataType type, int64_t per_column) {
    const Tensor* x = rt.ConstantInput(input);
    return x != nullptr && (x->type() == type || Widened(x->type()) == type) &&
           x->size() == CheckedMul(b.n, per_column);
  };
  const bool is_covered =
      is_constant(kCodes, kUint8, b.k / 8 * b.bits) && is_constant(kScales, kFloat, b.blocks()) &&
      (!b.has_zeros || is_constant(kZeroPoints, kUint8, CeilDiv(b.blocks() * b.bits, 8)) ||
       is_constant(kZeroPoints, kFloat, b.blocks())) &&
      (!rt.HasInput(kBias) ||
       (is_constant(kBias, kFloat, 1) && rt.ConstantInput(kBias)->rank() == 1));
  if (!is_covered) return Decline(rt, "the weights are not constants of the usual types and sizes");
  return new BlockDense(rt, b, depth, allows_bytes ? Activations::kBytes : Activations::kFloats);
}

}  // namespace

void RegisterBlockDense(Backend& backend) {
  Replace(backend, "com.microsoft:MatMulNBits", MakeBlockDense);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
