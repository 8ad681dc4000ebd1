// What a Pattern is made of: pattern.cc builds it, and pattern_matcher.cc walks it. Internal.
#pragma once

#include <variant>

#include "onnxlight/ir/pattern.h"

namespace ONNX_LIGHT_NAMESPACE::ir::pattern {

struct Term {
  struct AnyValue {};
  struct Skipped {};
  struct Number {
    double value;
  };
  // Any one of the parts.
  struct Choice {};
  // A node whose inputs are the parts.
  struct Operator {
    std::string type;
    std::string domain;
    std::vector<std::string> known_attributes = {};
    std::vector<Attribute> required_attributes = {};
    bool has_more_inputs = false;
    std::optional<size_t> output = {};
  };
  // The sum or product of the parts.
  struct Chain {
    // Each grouping is tried, and their number grows faster than exponentially.
    static constexpr size_t kMostParts = 6;
    uint64_t Producers() const { return is_product ? BitOf("Mul") | BitOf("Div") : BitOf("Add"); }

    bool is_product;
  };
  // The rest have one part.
  struct Name {
    std::string text;
    bool is_list;
  };
  struct Test {
    std::function<bool(const Value&, const Match&)> passes;
  };
  struct Shared {};

  static const Term& Of(const Pattern& pattern) { return *pattern.term_; }
  // One bit of 64. It only has to tell most operators apart, and quickly.
  static uint64_t BitOf(std::string_view op_type) {
    if (op_type.empty()) return 1;
    const auto first = static_cast<uint8_t>(op_type.front());
    const auto last = static_cast<uint8_t>(op_type.back());
    return uint64_t{1} << (op_type.size() * 7 + first * 3U + last) % 64;
  }
  static constexpr uint64_t kAllProducers = ~uint64_t{0};

  std::variant<AnyValue, Skipped, Number, Choice, Operator, Chain, Name, Test, Shared> kind;
  std::vector<Pattern> parts = {};
  // The bits of the operators that may make its value, which rules out most nodes in one step.
  uint64_t producers = kAllProducers;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ir::pattern
