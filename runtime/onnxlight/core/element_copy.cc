#include "onnxlight/core/element_copy.h"

#include <algorithm>
#include <cstring>

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

void CopyElements(const Tensor& from, int64_t from_offset, Tensor& to, int64_t to_offset,
                  int64_t count) {
  if (from.type() != to.type()) {
    wire::Fail({"expected ", tensors::NameOf(to.type()), ", got ", from.Describe()});
  }
  if (count == 0) return;
  if ((from_offset | to_offset | count) < 0 || from_offset > from.size() - count ||
      to_offset > to.size() - count) {
    wire::Fail({"cannot copy ", count, " elements from ", from.Describe(), " at ", from_offset,
                " to ", to.Describe(), " at ", to_offset});
  }
  if (from.type() == kString) {
    std::copy_n(from.Data<std::string>() + from_offset, count,
                to.MutableData<std::string>() + to_offset);
    return;
  }
  const int64_t bits = BitsOf(from.type());
  const auto* source = static_cast<const uint8_t*>(from.bytes());
  auto* target = static_cast<uint8_t*>(to.mutable_bytes());
  if (bits % 8 == 0) {
    std::memmove(target + to_offset * (bits / 8), source + from_offset * (bits / 8),
                 static_cast<size_t>(count * (bits / 8)));
    return;
  }
  for (int64_t bit = 0; bit < count * bits; ++bit) {
    const int64_t in = from_offset * bits + bit;
    const int64_t out = to_offset * bits + bit;
    const int value = source[in / 8] >> in % 8 & 1;
    target[out / 8] = static_cast<uint8_t>((target[out / 8] & ~(1 << out % 8)) | value << out % 8);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
