#include "onnxlight/kernels/toolkit/convert.h"

#include <type_traits>

#include "onnxlight/kernels/toolkit/map_elements.h"
#include "onnxlight/kernels/toolkit/small_floats.h"
#include "onnxlight/model/bit_packing.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

template <int kBits>
void Unpack(const uint8_t* packed, int64_t count, uint8_t* codes) {
  constexpr int kPerByte = 8 / kBits;
  constexpr int kMask = (1 << kBits) - 1;
  const int64_t whole = count / kPerByte;
  for (int64_t i = 0; i < whole; ++i) {
    const int byte = packed[i];
    for (int j = 0; j < kPerByte; ++j) codes[i * kPerByte + j] = byte >> (j * kBits) & kMask;
  }
  for (int j = 0; j < count % kPerByte; ++j) {
    codes[whole * kPerByte + j] = packed[whole] >> (j * kBits) & kMask;
  }
}

template <int kBits>
void Pack(const uint8_t* codes, int64_t count, uint8_t* packed) {
  constexpr int kPerByte = 8 / kBits;
  const auto join = [](const uint8_t* first, int64_t length) {
    int byte = 0;
    for (int j = 0; j < length; ++j) byte |= (first[j] & ((1 << kBits) - 1)) << (j * kBits);
    return static_cast<uint8_t>(byte);
  };
  const int64_t whole = count / kPerByte;
  for (int64_t i = 0; i < whole; ++i) packed[i] = join(codes + i * kPerByte, kPerByte);
  if (count % kPerByte != 0) packed[whole] = join(codes + whole * kPerByte, count % kPerByte);
}

// As a type of Numbers.
Tensor Widen(RuntimeContext& rt, const Tensor& x) {
  const DataType wide = Widened(x.type());
  if (x.type() == kBool) {
    return MapElements<uint8_t, uint8_t>(rt, x, kUint8, [](uint8_t byte) { return byte != 0; });
  }
  if (wide == x.type()) return x;
  if (wide == kFloat) return DecodeSmallFloats(rt, x);
  if (wide == kUint8) return Unpacked(rt, x);
  const auto sign = static_cast<uint8_t>(1 << (BitsOf(x.type()) - 1));
  return MapElements<uint8_t, int8_t>(rt, Unpacked(rt, x), kInt8,
                                      [sign](uint8_t code) { return (code ^ sign) - sign; });
}

// Integers wrap alike whatever the sign of the target, so those loops are shared.
template <class From, class To>
using TargetOf = typename std::conditional_t<std::is_integral_v<From> && std::is_integral_v<To>,
                                             std::make_unsigned<To>, std::type_identity<To>>::type;

template <class From, class To>
Tensor ConvertNumbers(RuntimeContext& rt, const Tensor& x, DataType type) {
  return MapElements<From, To>(rt, x, type, [](From value) { return NumberCast<To>(value); });
}

}  // namespace

Tensor Convert(RuntimeContext& rt, const Tensor& x, DataType type) {
  if (x.type() == type) return x;
  if (IsSmallFloat(type)) return EncodeSmallFloats(rt, x, type);
  if (BitsOf(type) < 8) return Packed(rt, Convert(rt, Convert(rt, x, kInt64), kUint8), type);
  Tensor y = Widen(rt, x);
  if (y.type() == type) return y;
  Dispatch(Numbers(), y.type(), [&]<class From>() {
    if (type == kBool) {
      y = MapElements<From, bool>(rt, y, kBool, [](From value) { return value != 0; });
      return;
    }
    Dispatch(Numbers(), type,
             [&]<class To>() { y = ConvertNumbers<From, TargetOf<From, To>>(rt, y, type); });
  });
  return y;
}

void SetOutputAs(RuntimeContext& rt, int index, const Tensor& result, DataType type) {
  if (rt.HasOutput(index)) rt.SetOutput(index, Convert(rt, result, type));
}

Tensor Unpacked(RuntimeContext& rt, const Tensor& x) {
  const int bits = BitsOf(x.type());
  if (bits >= 8) return x;
  Tensor y = rt.Allocate(kUint8, x.shape());
  const auto* packed = static_cast<const uint8_t*>(x.bytes());
  auto* codes = y.MutableData<uint8_t>();
  if (bits == 4) {
    Unpack<4>(packed, x.size(), codes);
  } else if (bits == 2) {
    Unpack<2>(packed, x.size(), codes);
  } else {
    const auto* stream = static_cast<const char*>(x.bytes());
    for (int64_t i = 0; i < x.size(); ++i) codes[i] = tensors::GetBits(stream, i, bits);
  }
  return y;
}

Tensor Packed(RuntimeContext& rt, const Tensor& unpacked, DataType type) {
  const int bits = BitsOf(type);
  if (bits >= 8) return unpacked;
  Tensor y = rt.Allocate(type, unpacked.shape());
  const auto* codes = unpacked.Data<uint8_t>();
  auto* packed = static_cast<uint8_t*>(y.mutable_bytes());
  if (bits == 4) {
    Pack<4>(codes, y.size(), packed);
  } else if (bits == 2) {
    Pack<2>(codes, y.size(), packed);
  } else {
    y.Zero();
    auto* stream = static_cast<char*>(y.mutable_bytes());
    for (int64_t i = 0; i < y.size(); ++i) tensors::PutBits(stream, i, bits, codes[i]);
  }
  return y;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
