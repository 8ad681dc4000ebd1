#include <string>

#include "onnxlight/kernels/quantization/gguf_formats.h"
#include "onnxlight/kernels/quantization/quantization.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

const gguf::Format& FormatNamed(std::string_view name) {
  for (const auto formats : {gguf::ScalarFormats(), gguf::CodebookFormats()}) {
    for (const gguf::Format& format : formats) {
      if (format.name == name) return format;
    }
  }
  Fail(wire::kUnsupported, {"the format ", utils::Quoted(name), " is not supported"});
}

class DequantizePacked final : public KernelBase {
 public:
  explicit DequantizePacked(Attributes& attrs)
      : format_(FormatNamed(attrs.String("format"))),
        shape_(attrs.Ints("shape")),
        type_(attrs.Type("output_dtype", kFloat)) {
    Require(IsReal(type_) && BitsOf(type_) >= 16,
            {"output_dtype must be float16, bfloat16, float or double"});
    Require(!shape_.empty(), {"shape is missing or empty"});
    blocks_ = shape_.ElementCount() / format_.elements;
    Require(shape_.back() % format_.elements == 0,
            {"rows of ", shape_.back(), " are no whole blocks of ", format_.elements});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    RequireType(x, kUint8, "x");
    RequireShape(x, {blocks_ * format_.bytes}, "x");
    Tensor y = rt.Allocate(kFloat, shape_);
    const auto* in = x.Data<uint8_t>();
    auto* out = y.MutableData<float>();
    rt.ParallelFor(blocks_, 4.0 * format_.elements, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        format_.decode({in + i * format_.bytes}, out + i * format_.elements);
      }
    });
    SetOutputAs(rt, 0, y, type_);
  }

 private:
  const gguf::Format& format_;
  Shape shape_;
  DataType type_;
  int64_t blocks_ = 0;
};

}  // namespace

void RegisterDequantizePackedKernel() { Register<DequantizePacked>("DequantizePacked", {1, 1}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
