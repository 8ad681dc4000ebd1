#include "onnxlight/model/sha1.h"

#include <bit>
#include <cstring>

namespace ONNX_LIGHT_NAMESPACE::external {

void Sha1::Compress() {
  uint32_t words[16];
  std::memcpy(words, block_.data(), sizeof words);
  auto [a, b, c, d, e] = state_;
#pragma GCC unroll 80
  for (int round = 0; round < 80; ++round) {
    uint32_t& word = words[round % 16];
    word = round < 16 ? __builtin_bswap32(word)
                      : std::rotl(words[(round + 13) % 16] ^ words[(round + 8) % 16] ^
                                      words[(round + 2) % 16] ^ word,
                                  1);
    const uint32_t mixed = round < 20   ? (d ^ (b & (c ^ d))) + 0x5A827999
                           : round < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
                           : round < 60 ? ((b & c) | (d & (b | c))) + 0x8F1BBCDC
                                        : (b ^ c ^ d) + 0xCA62C1D6;
    const uint32_t next = std::rotl(a, 5) + mixed + e + word;
    e = d;
    d = c;
    c = std::rotl(b, 30);
    b = a;
    a = next;
  }
  state_ = {state_[0] + a, state_[1] + b, state_[2] + c, state_[3] + d, state_[4] + e};
}

void Sha1::Update(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto filled = static_cast<size_t>(size_ % block_.size());
    const size_t count = bytes.copy(block_.data() + filled, block_.size() - filled);
    bytes.remove_prefix(count);
    size_ += count;
    if (filled + count == block_.size()) Compress();
  }
}

std::string Sha1::Finish() {
  const uint64_t length = __builtin_bswap64(size_ * 8);
  Update("\x80");
  Update(std::string(static_cast<size_t>((56 - size_) % 64), '\0'));
  Update({reinterpret_cast<const char*>(&length), sizeof length});
  std::string digits;
  for (const uint32_t word : state_) {
    for (int shift = 28; shift >= 0; shift -= 4) digits += "0123456789abcdef"[word >> shift & 15];
  }
  return digits;
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
