// A block has 32 runs of 8 elements, and a format is its formula for run number `run`. Four runs
// make a part. The numbers are the offsets of the fields.
#include <array>
#include <bit>

#include "onnxlight/kernels/quantization/gguf_codebooks.h"
#include "onnxlight/kernels/quantization/gguf_formats.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::gguf {
namespace {

constexpr int kRuns = 32;
constexpr int kRunLength = 8;

constexpr std::array<float, 3> kIq1Levels{-1, 0, 1};
constexpr std::array<float, 3> kIq2Levels{8, 25, 43};
constexpr std::array<float, 8> kIq3XxsLevels{4, 12, 20, 28, 36, 44, 52, 62};
constexpr std::array<float, 8> kIq3SLevels{1, 3, 5, 7, 9, 11, 13, 15};

// `digits` picks a level for each element. A set bit of `signs` negates its element.
template <size_t kBase>
void WriteSigned(const std::array<float, kBase>& levels, uint32_t digits, uint32_t signs,
                 float scale, float* values) {
  for (int i = 0; i < kRunLength; ++i, digits /= kBase) {
    const float size = scale * levels[digits % kBase];
    values[i] = (signs >> i & 1) != 0 ? -size : size;
  }
}

void WriteShifted(uint32_t digits, bool shifts_down, float scale, float* values) {
  const float shift = shifts_down ? -0.125F : 0.125F;
  for (int i = 0; i < kRunLength; ++i, digits /= 3) {
    values[i] = scale * (kIq1Levels[digits % 3] + shift);
  }
}

// Two entries of four octal digits make a run.
uint32_t JoinEntries(uint32_t first, uint32_t second) { return first | second << 12; }

// From the lowest seven bits. The eighth sign makes the count of negative ones even.
uint32_t EvenSigns(uint32_t bits) {
  const uint32_t seven = bits & 127;
  return seven | (std::popcount(seven) % 2 != 0 ? 128 : 0);
}

float OddMultiple(float scale, uint32_t code) { return scale * static_cast<float>(2 * code + 1); }

// In the XXS formats, a part has a word with the signs of its runs and then its scale.
uint32_t SignsInWord(uint32_t word, int run) { return EvenSigns(word >> 7 * (run % 4)); }

void Iq2Xxs(Block b, int run, float* values) {
  const int part = 2 + run / 4 * 8;
  const uint32_t word = b.Word(part + 4);
  WriteSigned(kIq2Levels, kIq2XxsCodebook[b.Byte(part + run % 4)], SignsInWord(word, run),
              OddMultiple(b.Half(0), word >> 28) / 8, values);
}

void Iq2Xs(Block b, int run, float* values) {
  const int code = b.Short(2 + 2 * run);
  WriteSigned(kIq2Levels, kIq2XsCodebook[code & 511], EvenSigns(code >> 9),
              OddMultiple(b.Half(0), b.Code<4>(66, run / 2)) / 8, values);
}

void Iq2S(Block b, int run, float* values) {
  WriteSigned(kIq2Levels, kIq2SCodebook[b.Byte(2 + run) | b.Code<2>(66, run) << 8],
              b.Byte(34 + run), OddMultiple(b.Half(0), b.Code<4>(74, run / 2)) / 8, values);
}

void Iq3Xxs(Block b, int run, float* values) {
  const auto entry = [&](int index) { return kIq3XxsCodebook[b.Byte(2 + index)]; };
  const uint32_t word = b.Word(66 + run / 4 * 4);
  WriteSigned(kIq3XxsLevels, JoinEntries(entry(2 * run), entry(2 * run + 1)),
              SignsInWord(word, run), OddMultiple(b.Half(0), word >> 28) / 4, values);
}

void Iq3S(Block b, int run, float* values) {
  const auto entry = [&](int index) {
    return kIq3SCodebook[b.Byte(2 + index) | b.Code<1>(66, index) << 8];
  };
  WriteSigned(kIq3SLevels, JoinEntries(entry(2 * run), entry(2 * run + 1)), b.Byte(74 + run),
              OddMultiple(b.Half(0), b.Code<4>(106, run / 4)), values);
}

void Iq1S(Block b, int run, float* values) {
  // Three more bits for the code of each run, three of scale, and one for the shift.
  const int part = b.Short(34 + run / 4 * 2);
  const int code = b.Byte(2 + run) | (part >> 3 * (run % 4) & 7) << 8;
  WriteShifted(kIq1Codebook[code], part >> 15 != 0, OddMultiple(b.Half(0), part >> 12 & 7), values);
}

void Iq1M(Block b, int run, float* values) {
  // Each of the last four shorts has four scales of 3 bits, and then a nibble of the block's own.
  int half = 0;
  for (int i = 0; i < 4; ++i) half |= b.Short(48 + 2 * i) >> 12 << 4 * i;
  const int factor = b.Short(48 + run / 8 * 2) >> 3 * (run / 2 % 4) & 7;
  const int extra = b.Code<4>(32, run);
  WriteShifted(kIq1Codebook[b.Byte(run) | (extra & 7) << 8], extra >= 8,
               OddMultiple(tensors::kFloat16Format.Decode(half), factor), values);
}

template <void (*kWriteRun)(Block, int, float*)>
constexpr Format ByRun(std::string_view name, int bytes) {
  const auto decode = [](Block block, float* values) {
    for (int run = 0; run < kRuns; ++run, values += kRunLength) kWriteRun(block, run, values);
  };
  return {name, kRuns * kRunLength, bytes, decode};
}

constexpr std::array kCodebookFormats{
    ByRun<Iq1S>("gguf:iq1_s", 50),     ByRun<Iq1M>("gguf:iq1_m", 56),
    ByRun<Iq2Xxs>("gguf:iq2_xxs", 66), ByRun<Iq2Xs>("gguf:iq2_xs", 74),
    ByRun<Iq2S>("gguf:iq2_s", 82),     ByRun<Iq3Xxs>("gguf:iq3_xxs", 98),
    ByRun<Iq3S>("gguf:iq3_s", 110),
};

}  // namespace

std::span<const Format> CodebookFormats() { return kCodebookFormats; }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::gguf
