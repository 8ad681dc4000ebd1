// Looks up embeddings in a quantized table, and dequantizes only those.
#include <algorithm>
#include <optional>

#include "onnxlight/kernels/microsoft/packed_codes.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/model/small_float.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// The elements of int4, uint4 or a small float type, or the codes that each row of uint8 packs.
class Codes {
 public:
  Codes(const Tensor& x, const Shape& shape, int64_t bits, const char* what)
      : bytes_(static_cast<const uint8_t*>(x.bytes())),
        bits_(bits),
        type_(x.type()),
        row_(shape.back()) {
    Shape stored = shape;
    if (x.type() == kUint8) {
      stored[shape.rank() - 1] = CeilDiv(row_, 8 / bits);
      padding_ = stored.back() * (8 / bits) - row_;
    }
    RequireShape(x, stored, what);
  }

  float operator[](int64_t index) const {
    const int code = CodeAt(bytes_, index + index / row_ * padding_, bits_);
    if (IsReal(type_)) return static_cast<float>(tensors::DecodeSmallFloat(type_, code));
    return static_cast<float>(type_ == kInt4 && code >= 8 ? code - 16 : code);
  }

 private:
  const uint8_t* bytes_;
  int64_t bits_;
  DataType type_;
  int64_t row_;
  int64_t padding_ = 0;
};

class GatherBlockQuantized final : public KernelBase {
 public:
  explicit GatherBlockQuantized(Attributes& attrs)
      : gather_axis_(attrs.Int("gather_axis", 0)),
        quantize_axis_(attrs.Int("quantize_axis", 1)),
        block_size_(attrs.Int("block_size", 128)),
        bits_(ReadCodeBits(attrs)) {
    Require(block_size_ >= 0, {"block_size is ", block_size_, ", and must not be negative"});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& data = rt.Input(0);
    Tensor scales = rt.Input(2);
    const bool is_bytes = data.type() == kUint8;
    const bool is_real = IsReal(data.type()) && BitsOf(data.type()) <= 8;
    if (!is_bytes && !is_real && data.type() != kInt4 && data.type() != kUint4)
      FailType(data.type());
    if (Widened(scales.type()) != kFloat) FailType(scales.type());
    const int gather_axis = Axis(gather_axis_, data.rank());
    const int quantize_axis = Axis(quantize_axis_, data.rank());
    const int64_t bits = is_bytes ? bits_ : BitsOf(data.type());
    Shape table = data.shape();
    if (is_bytes) table[table.rank() - 1] *= 8 / bits;
    Shape blocks = table;
    // 0 stands for the whole axis.
    const int64_t block_size =
        block_size_ > 0 ? block_size_ : std::max<int64_t>(table[quantize_axis], 1);
    blocks[quantize_axis] = CeilDiv(table[quantize_axis], block_size);
    if (is_real && scales.rank() == data.rank()) scales = Expanded(rt, scales, blocks);
    RequireShape(scales, blocks, "scales");
    const Codes codes(data, table, bits, "data");
    std::optional<Codes> zero_points;
    if (rt.HasInput(3)) {
      RequireType(rt.Input(3), data.type(), "zero_points");
      zero_points.emplace(rt.Input(3), blocks, bits, "zero_points");
    }
    const auto usual_zero = static_cast<float>(is_bytes ? 1 << (bits - 1) : 0);

    const Shape indices = ReadInts(rt.Input(1), "indices");
    Shape shape = table.Slice(0, gather_axis);
    shape.append(rt.Input(1).shape());
    shape.append(table.Slice(gather_axis + 1, table.rank()));
    Tensor y = rt.Zeros(kFloat, shape);
    Tensor factors = rt.Zeros(scales.type(), shape);
    const AroundAxis gathered(table, gather_axis);
    const AroundAxis quantized(table, quantize_axis);
    float* out = y.MutableData<float>();
    for (int64_t slice = 0; slice * gathered.inner < y.size(); ++slice) {
      int64_t index = indices[slice % indices.rank()];
      if (index < 0) index += gathered.length;
      // The operator's specification asks for zeros, not for an error.
      if (index < 0 || index >= gathered.length) continue;
      const int64_t first = (slice / indices.rank() * gathered.length + index) * gathered.inner;
      for (int64_t i = 0; i < gathered.inner; ++i) {
        const int64_t line = (first + i) / quantized.inner;
        const int64_t block =
            line / quantized.length * blocks[quantize_axis] + line % quantized.length / block_size;
        const int64_t entry = block * quantized.inner + (first + i) % quantized.inner;
        const float zero = zero_points ? (*zero_points)[entry] : usual_zero;
        out[slice * gathered.inner + i] = codes[first + i] - zero;
        CopyElements(scales, entry, factors, slice * gathered.inner + i, 1);
      }
    }
    const Tensor wide = Convert(rt, factors, kFloat);
    for (const float factor : wide.Values<float>()) *out++ *= factor;
    SetOutputAs(rt, 0, y, scales.type());
  }

 private:
  int64_t gather_axis_;
  int64_t quantize_axis_;
  int64_t block_size_;
  int64_t bits_;  // Of the codes in uint8.
};

}  // namespace

void RegisterGatherBlockQuantized() {
  Register<GatherBlockQuantized>("com.microsoft:GatherBlockQuantized", {3, 4});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
