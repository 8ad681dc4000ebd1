// The built-in rules, and what their families share. Internal.
#pragma once

#include <bit>
#include <string_view>
#include <vector>

#include "onnxlight/analysis/shapes/rule.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// Collects the rules of one domain.
class RuleSet {
 public:
  using Rule = void (*)(RuleContext&);
  struct Entry {
    std::string_view domain;
    std::string_view op_type;
    Rule rule;
  };

  RuleSet(std::vector<Entry>& entries, std::string_view domain)
      : entries_(&entries), domain_(domain) {}
  // `op_types` is a literal, of names with spaces between them.
  void Add(std::string_view op_types, Rule rule) const;
  // Gives them the rule that a standard operator has got before.
  void AddLike(std::string_view op_types, std::string_view standard_op_type) const;
  RuleSet In(std::string_view domain) const { return {*entries_, domain}; }

 private:
  std::vector<Entry>* entries_;
  std::string_view domain_;
};

// Each gets the set of the standard domain.
void AddAttentionRules(RuleSet rules);
void AddControlFlowRules(RuleSet rules);
void AddConvolutionRules(RuleSet rules);
void AddCutAndJoinRules(RuleSet rules);
void AddElementwiseRules(RuleSet rules);
void AddGeneratorRules(RuleSet rules);
void AddIndexingRules(RuleSet rules);
void AddLinalgRules(RuleSet rules);
void AddMicrosoftRules(RuleSet rules);
void AddMlRules(RuleSet rules);
void AddNormalizationRules(RuleSet rules);
void AddQuantizationRules(RuleSet rules);
void AddRearrangementRules(RuleSet rules);
void AddRecurrentRules(RuleSet rules);
void AddReductionRules(RuleSet rules);
void AddSamplingRules(RuleSet rules);
void AddSequenceRules(RuleSet rules);
void AddSignalRules(RuleSet rules);
void AddTextRules(RuleSet rules);
void AddTrainingRules(RuleSet rules);
void AddViewRules(RuleSet rules);

// Shapes.

inline Sizes SizesOf(const Integers& numbers) { return {numbers.begin(), numbers.end()}; }
// The entries from `begin` up to `end`.
Sizes Part(const Sizes& sizes, size_t begin, size_t end = SIZE_MAX);
Sizes Joined(Sizes front, const Sizes& back);
// Whether two sizes are different numbers.
inline bool Clash(const Size& a, const Size& b) { return a.is_number() && b.is_number() && a != b; }
inline bool IsNegative(const Size& size) { return size.is_number() && size.number() < 0; }
// `size` // `parts`. Fails unless `parts` is positive and, if `size` is a number, divides it.
Size Divided(RuleContext& c, const Size& size, int64_t parts, std::string_view what);
// Null if the rank is unknown. Fails if it is less than `rank`.
const Sizes* ShapeOfRankAtLeast(RuleContext& c, size_t input, size_t rank);
// A list that is an attribute before `input_since` and an input from then on: empty if it is
// absent, and nothing if its length is unknown.
std::optional<Sizes> ListArgument(RuleContext& c, std::string_view name, size_t input,
                                  int64_t input_since);
// Nothing unless all are numbers.
std::optional<Integers> NumbersOf(const std::optional<Sizes>& sizes);
// 0, 1, ..., count - 1.
Integers Iota(size_t count);
// The elements of an input that holds a shape. Fails unless it is a vector.
std::optional<Sizes> ShapeArgument(RuleContext& c, size_t input);
// Sets the first output, to a shape that may be unknown.
inline void SetResult(RuleContext& c, std::optional<Sizes> shape) {
  if (shape) c.SetShape(0, std::move(*shape));
}

// As numpy.matmul. Nothing if a rank is unknown.
std::optional<Sizes> MatMulShape(RuleContext& c, const Sizes* a, const Sizes* b);
// Of two inputs, under the attributes transA and transB.
Sizes GemmShape(RuleContext& c, size_t a, size_t b);
// These read the attributes of a window. `x` is [batch, channels, ...]; null means unknown.
std::optional<Sizes> ConvShape(RuleContext& c, const Sizes* x, const Sizes* weights);
std::optional<Sizes> ConvTransposeShape(RuleContext& c, const Sizes* x, const Sizes* weights);
std::optional<Sizes> PoolShape(RuleContext& c, const Sizes* x);
std::optional<Sizes> GlobalPoolShape(const Sizes* x);
// Of the inputs `first`, `first + step` and so on.
std::optional<Sizes> ConcatShape(RuleContext& c, int64_t axis, size_t first = 0, size_t step = 1);
// The shape of the statistics of a normalization over the axes from `axis` on.
std::optional<Sizes> StatisticsShape(RuleContext& c, const Sizes* x, int64_t axis);

// Elements.

inline Size RealBits(double real) { return std::bit_cast<int64_t>(real); }
inline double RealOf(const Size& bits) { return std::bit_cast<double>(bits.number()); }
// How many elements a tensor has, if they are few enough to follow.
std::optional<size_t> FollowedCount(const Type& type);
// After the output's type and shape. An element that its type cannot hold becomes unknown.
void SetElements(RuleContext& c, size_t output, Sizes elements);
// Fills an output from the first input. `to_source` turns the position of an element of the output
// into that of its source; a position outside the input gives unknown.
void MoveElements(RuleContext& c, size_t output, const std::function<void(Integers&)>& to_source);
// The elements of `source`, broadcast to the shape of `target`, which has a FollowedCount.
Sizes BroadcastElements(const Type& source, const Type& target);
// The type of a tensor, with its elements if they are few and in memory.
Type TypeOfTensor(const TensorProto& tensor);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
