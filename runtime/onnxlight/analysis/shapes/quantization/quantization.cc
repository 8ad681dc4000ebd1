// Operators that quantize, dequantize, pack and unpack.
#include <algorithm>
#include <bit>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

void QuantizeLinear(RuleContext& c) {
  const int32_t asked = c.ElementType("output_dtype", 0);
  const int32_t of_zero_point = c.Input(2).element_type;
  c.Require(asked == 0 || of_zero_point == 0 || asked == of_zero_point,
            {"output_dtype is ", tensors::NameOf(asked), ", and the zero point has another type"});
  const int32_t implied = c.HasInput(2) ? of_zero_point : tensors::kUint8;
  c.SetElementType(0, asked != 0 ? asked : implied);
  c.CopyShape(0, 0);
}

void DequantizeLinear(RuleContext& c) {
  const int32_t asked = c.ElementType("output_dtype", 0);
  if (c.opset() >= 19) c.SetElementType(0, asked != 0 ? asked : c.Input(1).element_type);
  c.CopyShape(0, 0);
}

void DynamicQuantizeLinear(RuleContext& c) {
  c.CopyShape(0, 0);
  c.SetShape(1, {});
  c.SetShape(2, {});
}

struct PackedFormat {
  std::string_view name;
  int64_t elements;  // Of a block.
  int64_t bytes;
};

constexpr PackedFormat kGgufFormats[] = {
    {"iq1_m", 256, 56},   {"iq1_s", 256, 50},  {"iq2_s", 256, 82},   {"iq2_xs", 256, 74},
    {"iq2_xxs", 256, 66}, {"iq3_s", 256, 110}, {"iq3_xxs", 256, 98}, {"iq4_nl", 32, 18},
    {"iq4_xs", 256, 136}, {"mxfp4", 32, 17},   {"nvfp4", 64, 36},    {"q1_0", 128, 18},
    {"q2_0", 64, 18},     {"q2_k", 256, 84},   {"q3_k", 256, 110},   {"q4_0", 32, 18},
    {"q4_1", 32, 20},     {"q4_k", 256, 144},  {"q5_0", 32, 22},     {"q5_1", 32, 24},
    {"q5_k", 256, 176},   {"q6_k", 256, 210},  {"q8_0", 32, 34},     {"q8_1", 32, 36},
    {"q8_k", 256, 292},   {"tq1_0", 256, 54},  {"tq2_0", 256, 66},
};

void DequantizePacked(RuleContext& c) {
  c.SetElementType(0, c.ElementType("output_dtype", tensors::kFloat));
  const std::string_view name = c.String("format");
  const auto* format = std::find_if(
      std::begin(kGgufFormats), std::end(kGgufFormats),
      [&](const PackedFormat& entry) { return name == "gguf:" + std::string(entry.name); });
  c.Require(format != std::end(kGgufFormats), {"the format ", utils::Quoted(name), " is unknown"});
  const Sizes shape = SizesOf(c.Ints("shape"));
  c.Require(!shape.empty() && std::none_of(shape.begin(), shape.end(), IsNegative),
            {"shape needs at least one size, and none that is negative"});
  c.Require(shape.back().number() % format->elements == 0,
            {"a row is not made of whole blocks of ", format->elements});
  const Size bytes = FloorDiv(Product(shape), format->elements) * format->bytes;
  c.Require(bytes.is_number(), {"shape is too large"});
  c.Match(0, {bytes});
  c.SetShape(0, shape);
}

// How many words of `storage` hold `count` digits.
Size PackedWords(RuleContext& c, const Size& count, int32_t storage) {
  c.Require(c.Has("bits") != c.Has("radix") && c.Has("radix") == c.Has("group_size"),
            {"needs either bits, or radix and group_size"});
  const int64_t group = c.Int("group_size", 1);
  int64_t width = c.Int("bits", 1);
  c.Require(width >= 1 && width <= 8, {"bits is ", width, "; expected 1 to 8"});
  if (c.Has("radix")) {
    const int64_t radix = c.Int("radix");
    c.Require(radix >= 2 && radix <= 256 && group >= 1, {"radix or group_size is out of range"});
    Size codes = 1;
    for (int64_t i = 0; i < group && codes.is_number(); ++i) codes = codes * radix;
    c.Require(codes.is_number(), {"a group does not fit into 63 bits"});
    width = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(codes.number() - 1)));
  }
  if (storage == 0) return {};
  c.Require(storage == tensors::kUint8 || storage == tensors::kUint32,
            {"words are uint8 or uint32, not ", tensors::NameOf(storage)});
  return CeilDiv(CeilDiv(count, group) * width, tensors::InfoOf(storage).bits);
}

void Pack(RuleContext& c) {
  const int32_t storage = c.ElementType("output_type", tensors::kUint8);
  c.SetElementType(0, storage);
  const int64_t axis = c.Int("axis", -1);
  const Size words = PackedWords(c, c.Input(0).size(axis), storage);
  if (c.Shape(0) == nullptr) return;
  Sizes shape = *c.Shape(0);
  shape[c.Axis(axis, shape.size())] = words;
  c.SetShape(0, std::move(shape));
}

void Unpack(RuleContext& c) {
  c.SetElementType(0, tensors::kUint8);
  c.Shape(1, 0);
  const Size count = c.Scalar(1);
  c.Require(!IsNegative(count), {"count is negative"});
  const Size words = PackedWords(c, count, c.Input(0).element_type);
  if (c.Shape(0) == nullptr) return;
  Sizes shape = *c.Shape(0);
  Size& size = shape[c.Axis(c.Int("axis", -1), shape.size())];
  c.Merge(size, words, "the number of words");
  const bool is_a_digit_a_word =
      PackedWords(c, Size::Symbol("n"), c.Input(0).element_type) == Size::Symbol("n");
  if (count.is_known() || !is_a_digit_a_word) size = count;
  c.SetShape(0, std::move(shape));
}

}  // namespace

void AddQuantizationRules(RuleSet rules) {
  rules.Add("QuantizeLinear", QuantizeLinear);
  rules.Add("DequantizeLinear", DequantizeLinear);
  rules.Add("DynamicQuantizeLinear", DynamicQuantizeLinear);
  rules.Add("DequantizePacked", DequantizePacked);
  rules.Add("Pack", Pack);
  rules.Add("Unpack", Unpack);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
