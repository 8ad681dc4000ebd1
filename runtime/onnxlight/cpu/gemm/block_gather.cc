// GatherBlockQuantized, for the rows of a matrix that has whole blocks along them.
#include <algorithm>

#include "onnxlight/cpu/gemm/operators.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/kernels/microsoft/packed_codes.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// `flip` turns a code in two's complement into an unsigned one.
template <int kBits>
void DecodeBlock(const uint8_t* codes, int64_t count, int flip, int zero, float scale, float* to) {
  constexpr int kCodes = 8 / kBits;
  for (int64_t i = 0; i < count / kCodes; ++i) {
    const int byte = codes[i];
    for (int j = 0; j < kCodes; ++j) {
      const int code = (byte >> (j * kBits) & ((1 << kBits) - 1)) ^ flip;
      to[i * kCodes + j] = static_cast<float>(code - zero) * scale;
    }
  }
}

class BlockGather final : public TunedKernel {
 public:
  BlockGather(int64_t block_size, int64_t bits) : block_size_(block_size), bits_(bits) {}

 private:
  enum Input : uint8_t { kTable, kIndices, kRowScales, kRowZeros };

  bool TryRun(RuntimeContext& rt) override {
    const Tensor& table = rt.Input(kTable);
    const Tensor& scales = rt.Input(kRowScales);
    const Tensor* zeros = rt.OptionalInput(kRowZeros);
    const bool is_bytes = table.type() == kUint8;
    if (!is_bytes && table.type() != kInt4 && table.type() != kUint4) return false;
    if (table.rank() != 2 || table.empty() || !IsFloatOrHalf(scales.type())) return false;
    const int64_t bits = is_bytes ? bits_ : 4;
    const int64_t rows = table.dim(0);
    const int64_t width = is_bytes ? table.dim(1) * (8 / bits) : table.dim(1);
    const int64_t blocks = width / block_size_;
    if (width % block_size_ != 0 || scales.shape() != Shape{rows, blocks}) return false;
    // In bytes, each row of zero points starts a byte of its own.
    const int64_t zero_columns = is_bytes ? CeilDiv(blocks * bits, 8) : blocks;
    const int64_t zero_step = is_bytes ? zero_columns * (8 / bits) : blocks;
    if (zeros != nullptr &&
        (zeros->type() != table.type() || zeros->shape() != Shape{rows, zero_columns})) {
      return false;
    }

    const Shape indices = ReadInts(rt.Input(kIndices), "indices");
    Shape shape = rt.Input(kIndices).shape();
    shape.push_back(width);
    Tensor y = rt.Allocate(kFloat, shape);
    const int flip = table.type() == kInt4 ? 8 : 0;
    const int usual_zero = is_bytes ? 1 << (bits - 1) : flip;
    auto* decode = DecodeBlock<4>;
    if (bits != 4) decode = bits == 2 ? DecodeBlock<2> : DecodeBlock<8>;
    auto* to = y.MutableData<float>();
    for (const int64_t index : indices) {
      if (index < -rows || index >= rows) return false;
      const int64_t row = index < 0 ? index + rows : index;
      const Tensor row_scales = Convert(rt, scales.Part(row * blocks, {blocks}), kFloat);
      const auto* codes = static_cast<const uint8_t*>(table.bytes()) + row * width * bits / 8;
      for (int64_t block = 0; block < blocks; ++block, to += block_size_) {
        int zero = usual_zero;
        if (zeros != nullptr) {
          const auto* packed = static_cast<const uint8_t*>(zeros->bytes());
          zero = CodeAt(packed, row * zero_step + block, bits) ^ flip;
        }
        decode(codes + block * block_size_ * bits / 8, block_size_, flip, zero,
               row_scales.Data<float>()[block], to);
      }
    }
    SetFloatOutput(rt, std::move(y), scales.type());
    return true;
  }

  int64_t block_size_;
  int64_t bits_;  // Of the codes in uint8.
};

TunedKernel* MakeBlockGather(Attributes& attrs, RuntimeContext& rt) {
  const int64_t block_size = attrs.Int("block_size", 128);
  const int64_t quantize_axis = attrs.Int("quantize_axis", 1);
  if (attrs.Int("gather_axis", 0) != 0 || (quantize_axis != 1 && quantize_axis != -1) ||
      block_size == 0 || block_size % 4 != 0) {
    return Decline(rt, "it does not gather rows of blocks that are whole bytes");
  }
  return new BlockGather(block_size, ReadCodeBits(attrs));
}

}  // namespace

void RegisterBlockGather(Backend& backend) {
  Replace(backend, "com.microsoft:GatherBlockQuantized", MakeBlockGather);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
