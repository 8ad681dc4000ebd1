// The checksum of a data file. Internal to onnxlight.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::external {

// SHA-1 (FIPS 180-4), which is what the checksum of external data is.
class ONNX_LIGHT_PROTO_API Sha1 {
 public:
  void Update(std::string_view bytes);
  // Forty lower-case hexadecimal digits. Ends the hash.
  std::string Finish();

 private:
  void Compress();

  std::array<uint32_t, 5> state_{0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
  std::array<char, 64> block_{};
  uint64_t size_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::external
