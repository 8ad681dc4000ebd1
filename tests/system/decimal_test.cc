#include "onnxlight/system/decimal.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <random>
#include <string>

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

TEST(Decimal, ReadsTheNearestValueAndItsLength) {
  constexpr double kEndless = std::numeric_limits<double>::infinity();
  const struct {
    std::string text;
    size_t length;
    double value;
  } cases[] = {
      {"1.5f", 3, 1.5},
      {"-.5", 3, -0.5},
      {"2.,5", 2, 2},
      {"-0", 2, -0.0},
      {"1E+2 ", 4, 100},
      {"1e", 1, 1},
      {"1e+-2", 1, 1},
      {"0x10", 1, 0},
      {"9007199254740993", 16, 0x1p53},
      {"9007199254740993.0001", 21, 0x1p53 + 2},
      {"5e-324", 6, 0x1p-1074},
      {"-1e-400", 7, -0.0},
      {"0.1e400", 7, kEndless},
      {"-1e99999999999999999999999", 26, -kEndless},
      {"1" + std::string(400, '0') + "e-1", 404, kEndless},
      {"0." + std::string(400, '0') + "1e1", 405, 0},
  };
  for (const auto& [text, length, expected] : cases) {
    double value = 7;
    EXPECT_EQ(ReadDecimal(text, value), length) << text;
    EXPECT_EQ(std::bit_cast<uint64_t>(value), std::bit_cast<uint64_t>(expected)) << text;
  }
  for (const char* text : {"", "-", ".", "-.e1", "+1", " 1", "inf", "nan"}) {
    double value = 7;
    EXPECT_EQ(ReadDecimal(text, value), 0u) << text;
    EXPECT_EQ(value, 7) << text;
  }
}

TEST(Decimal, RoundsAFloatOnce) {
  // Just above the middle between two floats. As a double it is that middle, which rounds down.
  float value = 0;
  ReadDecimal("1.00000005960464477539062501", value);
  EXPECT_EQ(value, 1 + 0x1p-23f);
}

TEST(Decimal, ReadsBackWhatWasPrinted) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const auto expected = std::bit_cast<double>(random());
    if (!std::isfinite(expected)) continue;
    char text[32];
    const int length = std::snprintf(text, sizeof text, "%.17g", expected);
    double value = 0;
    ASSERT_EQ(ReadDecimal(text, value), static_cast<size_t>(length)) << text;
    ASSERT_EQ(value, expected) << text;
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::wire
