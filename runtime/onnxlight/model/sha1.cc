#include "onnxlight/model/sha1.h"

#include <bit>
#include <cstring>

namespace ONNX_LIGHT_NAMESPACE::external {

void Sha1::Compress() {
  uint32_t words[16];
  std::memcpy(words, block_.data(), sizeof words);
  std::array<uint32_t, 5> v = state_;
  const auto twenty_rounds = [&](size_t first, uint32_t constant, auto mix) {
    for (size_t round = first; round < first + 20; ++round) {
      uint32_t& word = words[round % 16];
      word = round < 16 ? wire::SwapBytes(word)
                        : std::rotl(words[(round + 13) % 16] ^ words[(round + 8) % 16] ^
                                        words[(round + 2) % 16] ^ word,
                                    1);
      v = {std::rotl(v[0], 5) + mix(v[1], v[2], v[3]) + v[4] + constant + word, v[0],
           std::rotl(v[1], 30), v[2], v[3]};
    }
  };
  const auto parity = [](uint32_t b, uint32_t c, uint32_t d) { return b ^ c ^ d; };
  twenty_rounds(0, 0x5A827999,
                [](uint32_t b, uint32_t c, uint32_t d) { return d ^ (b & (c ^ d)); });
  twenty_rounds(20, 0x6ED9EBA1, parity);
  twenty_rounds(40, 0x8F1BBCDC,
                [](uint32_t b, uint32_t c, uint32_t d) { return (b & c) | (d & (b | c)); });
  twenty_rounds(60, 0xCA62C1D6, parity);
  for (size_t i = 0; i < v.size(); ++i) state_[i] += v[i];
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
  const uint64_t length = wire::SwapBytes(size_ * 8);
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
