// The 32-bit MurmurHash3 of each element, with which scikit-learn hashes features.
#include <bit>
#include <string>
#include <string_view>

#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// The constants are those of Austin Appleby's definition.
uint32_t MurmurHashOf(std::string_view bytes, uint32_t seed) {
  uint32_t hash = seed;
  for (size_t first = 0; first < bytes.size(); first += 4) {
    const std::string_view block = bytes.substr(first, 4);
    uint32_t word = 0;
    for (size_t i = 0; i < block.size(); ++i)
      word |= uint32_t{static_cast<uint8_t>(block[i])} << (8 * i);
    hash ^= std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
    if (block.size() == 4) hash = std::rotl(hash, 13) * 5 + 0xe6546b64U;
  }
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85ebca6bU;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
  return hash ^ hash >> 16;
}

class MurmurHash3 final : public KernelBase {
 public:
  explicit MurmurHash3(Attributes& attrs)
      : seed_(static_cast<uint32_t>(attrs.Int("seed", 0))),
        type_(attrs.Int("positive", 1) == 1 ? kUint32 : kInt32) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const bool is_text = x.type() == kString;
    const auto width = static_cast<size_t>(BitsOf(x.type()) / 8);
    if (!is_text && width != 4 && width != 8) FailType(x.type());
    Tensor y = rt.Allocate(kUint32, x.shape());
    auto* out = y.MutableData<uint32_t>();
    for (int64_t i = 0; i < x.size(); ++i) {
      const std::string_view bytes =
          is_text ? x.Data<std::string>()[i]
                  : std::string_view(static_cast<const char*>(x.bytes()) + i * width, width);
      out[i] = MurmurHashOf(bytes, seed_);
    }
    rt.SetOutput(0, y.Reinterpreted(type_));
  }

 private:
  uint32_t seed_;
  DataType type_;
};

}  // namespace

void RegisterMurmurHash() { Register<MurmurHash3>("com.microsoft:MurmurHash3", {1, 1}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
