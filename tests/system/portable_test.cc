// What stands in for a compiler's builtins, and paths in either width.
#include <gtest/gtest.h>

#include <filesystem>
#include <limits>
#include <vector>

#include "onnxlight/system/config.h"
#include "onnxlight/system/path_ref.h"
#include "onnxlight/system/program.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

TEST(PlainArithmetic, OverflowsWhereTheBuiltinsDo) {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  std::vector<int64_t> numbers = {-kMost - 1};
  for (const int64_t number : std::vector<int64_t>{0, 1, 2, 3, 3037000499, 3037000500, 1LL << 31,
                                                   1LL << 32, kMost / 2, kMost / 2 + 1, kMost}) {
    numbers.insert(numbers.end(), {number, -number});
  }
  for (const int64_t a : numbers) {
    for (const int64_t b : numbers) {
      int64_t plain = 0;
      int64_t built_in = 0;
      EXPECT_EQ(wire::plain::AddOverflows(a, b, &plain), wire::AddOverflows(a, b, &built_in));
      EXPECT_EQ(plain, built_in) << a << " + " << b;
      EXPECT_EQ(wire::plain::MultiplyOverflows(a, b, &plain),
                wire::MultiplyOverflows(a, b, &built_in));
      EXPECT_EQ(plain, built_in) << a << " * " << b;
    }
  }
}

// On POSIX this holds the table to fnmatch.
TEST(Patterns, MatchAsInAShell) {
  const struct {
    const char *pattern, *match, *mismatch;
  } cases[] = {{"", "", "a"},          {"*.w", "a/b.w.w", "a.W"}, {"a*b*c**", "abxbc", "acb"},
               {"l?", "l/", "l"},      {"l[0-24]", "l4", "l3"},   {"[!a-c]", "d", "b"},
               {"[]-]", "]", "a"},     {"[a-]", "-", "b"},        {"a[b", "a[b", "ab"},
               {"\\*\\?", "*?", "*x"}, {"[]]*", "]x", "\\x"}};
  for (const auto& c : cases) {
    EXPECT_TRUE(wire::os::MatchesPattern(c.pattern, c.match)) << c.pattern;
    EXPECT_FALSE(wire::os::MatchesPattern(c.pattern, c.mismatch)) << c.pattern;
  }
  // POSIX leaves open what a backslash does in a set, and musl takes it for itself.
#if defined(__GLIBC__) || defined(_WIN32)
  EXPECT_TRUE(wire::os::MatchesPattern("[\\]]*", "]x"));
  EXPECT_FALSE(wire::os::MatchesPattern("[\\]]*", "\\x"));
#endif
}

TEST(PathRef, HoldsUtf8WhateverItIsGiven) {
  const std::string utf8 = "mod\xC3\xA8le \xF0\x9F\x93\xA6.onnx";
  EXPECT_EQ(utils::PathRef(L"mod\u00E8le \U0001F4E6.onnx").str(), utf8);
  EXPECT_EQ(utils::PathRef(std::wstring(L"mod\u00E8le \U0001F4E6.onnx")).str(), utf8);
  EXPECT_EQ(utils::PathRef(std::filesystem::path(u"mod\u00E8le \U0001F4E6.onnx")).str(), utf8);
  EXPECT_EQ(utils::PathRef(utf8).str(), utf8);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
