// Follows the numbers that float16 cannot hold through the graph, up to the nodes that bring them
// back into its range. Of all other values it assumes that they fit.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <limits>

#include "onnxlight/ir/pattern.h"
#include "onnxlight/passes/float16/steps.h"
#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::passes::float16 {
namespace {

constexpr float kLargestHalf = 65504;
constexpr float kLeastNormalHalf = 1.0F / 16384;

// What a value may hold that float16 cannot, as a set of bits.
using Range = unsigned;
constexpr Range kFits = 0;
constexpr Range kHigh = 1;  // Numbers above its largest. They spread until something bounds them.
constexpr Range kLow = 2;   // The same below 0, as in an attention mask.
constexpr Range kHuge = kHigh | kLow;
// Numbers that may be too large, too small or too coarse: sums, positions, a guard against dividing
// by 0. They end at the first node that applies them to other data.
constexpr Range kDelicate = 4;
// Not a fault: the numbers come from small constants alone, and so count as no other data.
constexpr Range kFixed = 8;

bool IsOneOf(const ir::Node& node, std::initializer_list<std::string_view> op_types) {
  return std::ranges::count(op_types, node.op_type()) != 0;
}

// Infinity and NaN convert exactly, and so do not count.
Range RangeOfTensor(const TensorProto& tensor) {
  if (tensor.data_type() != TensorProto::FLOAT) return kFits;
  constexpr int32_t kInfinity = 0x7f800000;
  const utils::ByteSpan raw = tensors::RawBytes(tensor);
  const char* bytes = raw.data();
  // The bits of floats order as their sizes do, and a loop over integers is vectorized.
  int32_t highest = 0;
  int32_t lowest = 0;
  for (size_t i = 0, count = raw.size() / sizeof(float); i < count; ++i) {
    int32_t word = 0;
    std::memcpy(&word, bytes + i * sizeof word, sizeof word);
    const int32_t size = word & INT32_MAX;
    const int32_t finite = size & -static_cast<int32_t>(size < kInfinity);
    highest = std::max(highest, finite & ~(word >> 31));
    lowest = std::max(lowest, finite & (word >> 31));
  }
  wire::os::ReleasePages(raw.owner(), raw.data(), raw.size());
  Range range = kFits;
  if (std::bit_cast<float>(highest) > kLargestHalf) range |= kHigh;
  if (std::bit_cast<float>(lowest) > kLargestHalf) range |= kLow;
  const auto largest = std::bit_cast<float>(std::max(highest, lowest));
  return largest > 0 && largest < kLeastNormalHalf ? kDelicate : range;
}

Range RangeOfAttributes(const ir::Node& node) {
  Range range = kFits;
  for (const ir::Attribute& attribute : node.attributes()) {
    if (attribute.proto().has_t()) range |= RangeOfTensor(attribute.proto().t());
    const float number = attribute.proto().f();
    if (std::isfinite(number) && std::abs(number) > kLargestHalf) range |= kHuge;
  }
  return range;
}

// Whether its results are small, whatever it reads.
bool IsBounded(const ir::Node& node) {
  return node.op_type().ends_with("Normalization") || node.op_type().ends_with("Attention") ||
         IsOneOf(node, {"Acos", "Acosh",   "Asin",      "Asinh",        "Atan",    "Atanh",
                        "Cos",  "Erf",     "GroupNorm", "GRU",          "Hardmax", "HardSigmoid",
                        "Log",  "LRN",     "LSTM",      "ReduceLogSum", "Sigmoid", "Sign",
                        "Sin",  "Softmax", "Softsign",  "Tan",          "Tanh"});
}

// Whether it adds up squares or exponentials on the way to a result that fits.
bool OverflowsInside(const ir::Node& node) {
  if (node.Is("BatchNormalization")) return node.outputs().size() > 1;  // It is in training.
  return IsOneOf(node, {"GlobalLpPool", "LpNormalization", "LpPool", "LRN",
                        "MeanVarianceNormalization", "ReduceLogSum", "ReduceLogSumExp"});
}

bool Grows(const ir::Node& node) {
  return IsOneOf(node, {"Cosh", "CumProd", "CumSum", "Det", "Exp", "Range", "ReduceL1", "ReduceL2",
                        "ReduceProd", "ReduceSum", "Sinh"});
}

std::optional<double> ExponentOf(const ir::Node& node) {
  if (node.Is("Mul") && node.input(0) == node.input(1)) return 2;
  if (node.Is("Sqrt")) return 0.5;
  if (node.Is("Reciprocal")) return -1;
  return node.Is("Pow") ? ir::pattern::NumberIn(node.input(1)) : std::nullopt;
}

class RangeFinder {
 public:
  RangeFinder(Steps& steps, const analysis::Shapes& types) : steps_(steps), types_(types) {}

  // A loop feeds its results back, so a step is looked at again when what it reads has changed.
  void Run() {
    std::deque<size_t> pending;
    std::vector<bool> is_pending(steps_.all.size(), true);
    for (size_t i = 0; i < steps_.all.size(); ++i) pending.push_back(i);
    for (; !pending.empty(); pending.pop_front()) {
      is_pending[pending.front()] = false;
      Step& step = steps_.all[pending.front()];
      const Range range = Judge(step);
      for (const ir::Value* result : step.results) {
        Range& known = ranges_[result];
        if ((known | range) == known) continue;
        known |= range;
        for (const size_t reader : ReadersOf(result)) {
          if (!is_pending[reader]) pending.push_back(reader);
          is_pending[reader] = true;
        }
      }
    }
  }

 private:
  std::span<const size_t> ReadersOf(const ir::Value* value) const {
    const auto found = steps_.readers.find(value);
    if (found == steps_.readers.end()) return {};
    return found->second;
  }

  Range RangeOf(const ir::Value* value) {
    if (value == nullptr) return kFits;
    const auto [entry, is_new] = ranges_.try_emplace(value, kFits);
    if (!is_new) return entry->second;
    if (value->sparse_initializer() != nullptr) {
      entry->second = RangeOfTensor(value->sparse_initializer()->values());
    } else if (value->initializer() != nullptr) {
      entry->second = RangeOfTensor(*value->initializer());
      if (FloatConstant(*value) != nullptr && !IsWeight(*value)) entry->second |= kFixed;
    }
    return entry->second;
  }

  // Whether a sum or a root reads the results, within a few steps. So it is in a variance or a
  // norm, and not in the cube of a Gelu, whose Tanh can take infinity.
  bool LeadsToSum(const Step& step, int& steps_left) const {
    for (const ir::Value* result : step.results) {
      for (const size_t index : ReadersOf(result)) {
        if (--steps_left < 0) return false;
        const Step& next = steps_.all[index];
        const std::string& name = next.node->op_type();
        if (name.starts_with("Reduce") || name.ends_with("AveragePool") ||
            IsOneOf(*next.node, {"CumSum", "Log", "Pow", "Sqrt"})) {
          return true;
        }
        const bool passes_on =
            next.only_moves || IsOneOf(*next.node, {"Add", "Div", "Mul", "Sub", "Sum"});
        if (passes_on && LeadsToSum(next, steps_left)) return true;
      }
    }
    return false;
  }

  // What the step brings about by itself, from operands that fit.
  Range OwnRange(const Step& step) const {
    const ir::Node& node = *step.node;
    if (step.results.empty()) return kFits;
    if (node.Is("Cast") || node.Is("CastLike")) {
      // float16 has all integers only up to 2048.
      const int32_t from = types_[node.input(0)].element_type;
      const bool fits = from == TensorProto::FLOAT || from == TensorProto::FLOAT16 ||
                        (from != TensorProto::FLOAT8E8M0 && tensors::InfoOf(from).bits > 0 &&
                         tensors::InfoOf(from).bits <= 8);
      return fits ? kFits : kDelicate;
    }
    // Its last output has the scores, with the fill of the mask.
    if (node.Is("Attention") && node.output(3) != nullptr) return kDelicate;
    if (node.Is("ReduceSumSquare")) return kHigh;
    int steps_left = 8;
    if (ExponentOf(node).value_or(0) > 1 && LeadsToSum(step, steps_left)) return kHuge;
    return Grows(node) ? kDelicate : kFits;
  }

  // Which of the huge numbers that it reads come out again.
  Range HugeResults(const Step& step, Range read) {
    const ir::Node& node = *step.node;
    if (step.only_moves || IsOneOf(node, {"Add", "LogSoftmax", "Sum"})) return read;
    if (IsOneOf(node, {"Max", "Min"})) {
      Range common = kHuge;
      for (const Read& each : step.reads) common &= RangeOf(each.value);
      return common | (read & (node.Is("Max") ? kHigh : kLow));
    }
    if (node.Is("Clip")) {
      const auto bounds = [&](size_t index, std::string_view name) {
        if (node.input(index) != nullptr) return (RangeOf(node.input(index)) & kHuge) == 0;
        return std::abs(node.Float(name, std::numeric_limits<float>::max())) <= kLargestHalf;
      };
      const Range open = (bounds(1, "min") ? kFits : kLow) | (bounds(2, "max") ? kFits : kHigh);
      return (RangeOf(node.input(0)) & open) | (RangeOf(node.input(1)) & kHigh) |
             (RangeOf(node.input(2)) & kLow);
    }
    if (IsOneOf(node, {"Exp", "Relu", "Softplus"})) return read & kHigh;
    return kHuge;
  }

  Range ResultOf(const Step& step, Range read, bool reads_other_data) {
    const ir::Node& node = *step.node;
    if (IsBounded(node)) return kFits;
    const Range divisor = node.Is("Div") ? RangeOf(node.input(1)) : kFits;
    if ((divisor & kHuge) != 0 || (divisor & (kDelicate | kFixed)) == kDelicate) {
      // This is how a normalization ends, unless it only takes the inverse here.
      return (RangeOf(node.input(0)) & kFixed) != 0 ? kDelicate : kFits;
    }
    if (read != kFits && ExponentOf(node).value_or(1) < 1) return kDelicate;
    Range range = (read & kHuge) != 0 ? HugeResults(step, read & kHuge) : kFits;
    // What is only moved stays as it is, even beside other data.
    if ((read & kDelicate) != 0 && (!reads_other_data || step.only_moves)) range |= kDelicate;
    return range;
  }

  // Sets the step's cause, and returns the range of its results.
  Range Judge(Step& step) {
    const ir::Node& node = *step.node;
    Range stored = RangeOfAttributes(node);
    Range computed = kFits;
    bool reads_other_data = false;
    bool is_fixed = step.only_moves && !step.reads.empty();
    for (const Read& read : step.reads) {
      const Range range = RangeOf(read.value);
      (steps_.makers.contains(read.value) ? computed : stored) |= range & ~kFixed;
      reads_other_data = reads_other_data || range == kFits;
      is_fixed = is_fixed && (range & kFixed) != 0;
    }
    const Range own = OwnRange(step);
    const Range read = stored | computed;
    if (step.is_half() && !(step.takes_either && step.results.empty())) {
      if (own != kFits || computed != kFits || OverflowsInside(node)) {
        step.cause = Cause::kMayOverflow;
      }
      if (stored != kFits) step.cause = Cause::kOutOfRange;
    }
    return own | ResultOf(step, read, reads_other_data) | (is_fixed ? kFixed : kFits);
  }

  Steps& steps_;
  const analysis::Shapes& types_;
  std::unordered_map<const ir::Value*, Range> ranges_;
};

}  // namespace

void KeepWhatOverflows(Steps& steps, const analysis::Shapes& types) {
  RangeFinder(steps, types).Run();
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes::float16
