// Lets convolutions and matrix products do the work of their neighbours.
#include <algorithm>
#include <cmath>

#include "onnxlight/passes/settled/simplifier.h"

namespace ONNX_LIGHT_NAMESPACE::passes::settled {
namespace {

using ir::pattern::Constant;
using ir::pattern::Match;
using ir::pattern::Op;
using ir::pattern::Pattern;

// The elements of a constant that has one, or one for each channel of a convolution's result.
std::vector<double> ForEachChannel(const TensorProto& tensor, int rank, int64_t channels) {
  const int channel_axis = tensor.dims_size() - rank + 1;
  if (tensor.dims_size() > rank) return {};
  for (int axis = 0; axis < tensor.dims_size(); ++axis) {
    if (tensor.dims(axis) != 1 && (axis != channel_axis || tensor.dims(axis) != channels))
      return {};
  }
  std::vector<double> numbers = tensors::ReadValues<double>(tensor);
  if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); })) return {};
  if (numbers.size() == 1) numbers.resize(static_cast<size_t>(channels), double{numbers[0]});
  return numbers;
}

bool FoldAfterConvolution(const Simplifier& simplifier, ir::Node& node) {
  static const Pattern pattern = Op("Mul", FoldableConvolution(), Constant("operand")) |
                                 Op("Add", FoldableConvolution(), Constant("operand"));
  const std::optional<Match> match = Find(pattern, node.output());
  if (!match || !simplifier.IsPlain(match->node("convolution"))) return false;
  const TensorProto& weights = *(*match)["weights"]->constant();
  const TensorProto& operand = *(*match)["operand"]->constant();
  const analysis::Size channels = simplifier.TypeOf((*match)["convolution"]).size(1);
  // The size of the weights bounds the channels only once they are known to fill their shape.
  if (!channels.is_number() || operand.data_type() != weights.data_type() ||
      channels.number() > std::ssize(tensors::RawBytes(weights))) {
    return false;
  }
  const std::vector<double> numbers =
      ForEachChannel(operand, weights.dims_size(), channels.number());
  if (numbers.empty()) return false;
  Affine affine = {std::vector<double>(numbers.size(), 1), std::vector<double>(numbers.size(), 0)};
  (node.Is("Mul") ? affine.scale : affine.shift) = numbers;
  return FoldIntoConvolution(*match, std::move(affine), simplifier.options(), simplifier.folding());
}

// The pads of a Pad that adds zeros around an image, as a Conv lists them.
std::optional<Integers> ImagePads(const Simplifier& simplifier, const ir::Node& pad) {
  if (pad.String("mode", "constant") != "constant" || pad.input(3) != nullptr) return std::nullopt;
  const bool has_inputs = pad.opset() >= 11;
  const ir::Value* fill = pad.input(2);
  if (pad.Float("value", 0) != 0 || (fill != nullptr && ir::pattern::NumberIn(fill) != 0)) {
    return std::nullopt;
  }
  const std::optional<Integers> all =
      has_inputs ? simplifier.NumbersIn(pad.input(1)) : pad.Ints("pads");
  if (!all || all->size() < 6 || all->size() % 2 != 0) return std::nullopt;
  Integers pads;
  for (size_t i = 0; i < all->size(); ++i) {
    const int64_t count = (*all)[i];
    const bool is_spatial = i % (all->size() / 2) >= 2;
    if (count < 0 || count > INT32_MAX || (!is_spatial && count != 0)) return std::nullopt;
    if (is_spatial) pads.push_back(count);
  }
  return pads;
}

bool FoldPadding(const Simplifier& simplifier, ir::Node& conv) {
  const ir::Node* pad = simplifier.PlainProducer(conv, 0, "Pad");
  const std::string_view automatic = conv.String("auto_pad", "NOTSET");
  if (pad == nullptr || (automatic != "NOTSET" && automatic != "VALID")) return false;
  std::optional<Integers> pads = ImagePads(simplifier, *pad);
  if (!pads) return false;
  const Integers own = conv.Ints("pads", Integers(pads->size()));
  if (own.size() != pads->size() || (automatic == "VALID" && conv.attribute("pads") != nullptr)) {
    return false;
  }
  for (size_t i = 0; i < own.size(); ++i) {
    if (own[i] < 0 || own[i] > INT32_MAX) return false;
    (*pads)[i] += own[i];
  }
  conv.RemoveAttribute("auto_pad");
  conv.SetAttribute({"pads", *pads});
  ReplaceInput(conv, 0, pad->input(0));
  return true;
}

// Whether a Gemm can add the constant to a product that has so many columns.
bool IsRowOfBiases(const ir::Value* value, int64_t columns) {
  const TensorProto* tensor = value != nullptr ? value->constant() : nullptr;
  if (tensor == nullptr || tensor->dims_size() < 1 || tensor->dims_size() > 2) return false;
  const bool is_row = tensor->dims_size() == 1 || tensor->dims(0) == 1;
  return is_row && tensor->dims(tensor->dims_size() - 1) == columns;
}

// A Gemm takes only matrices. For a higher rank it needs a Reshape on each side, which saves a node
// only where views are there already.
bool MakeGemmBetweenViews(Simplifier& simplifier, ir::Node& add, const ir::Node& product,
                          ir::Value* bias) {
  const ir::Node* before = simplifier.PlainProducer(product, 0);
  const ir::Node* after = add.output()->sole_user();
  if (before == nullptr || before->output()->sole_user() == nullptr || !simplifier.IsPlain(after) ||
      !IsView(simplifier, *before) || !IsView(simplifier, *after) ||
      !simplifier.TypeOf(after->output()).StaticShape()) {
    return false;
  }
  const int64_t depth = product.input(1)->constant()->dims(0);
  const std::optional<Integers> result = simplifier.TypeOf(add.output()).StaticShape();
  if (depth < 1 || !result || std::ranges::count(*result, 0) != 0) return false;
  ir::Value* rows =
      simplifier.Insert(add, "Reshape", {before->input(0), ListFor(add, {-1, depth})});
  ir::Value* sums = simplifier.Insert(add, "Gemm", {rows, product.input(1), bias});
  add.graph().ReplaceNode(&add, "Reshape", {sums, ListFor(add, *result)});
  return true;
}

bool MakeGemm(Simplifier& simplifier, ir::Node& add) {
  for (size_t side = 0; side < 2; ++side) {
    const ir::Node* product = simplifier.PlainProducer(add, side, "MatMul");
    if (product == nullptr || product->output()->sole_user() != &add) continue;
    const TensorProto* weights =
        product->input(1) != nullptr ? product->input(1)->constant() : nullptr;
    ir::Value* bias = add.input(1 - side);
    if (weights == nullptr || weights->dims_size() != 2 || !IsRowOfBiases(bias, weights->dims(1))) {
      continue;
    }
    // Runtimes have no Gemm of integers.
    const int32_t type = weights->data_type();
    if (type != TensorProto::FLOAT && type != TensorProto::FLOAT16 && type != TensorProto::DOUBLE) {
      continue;
    }
    const int rank = simplifier.TypeOf(product->input(0)).rank();
    if (rank > 2) return MakeGemmBetweenViews(simplifier, add, *product, bias);
    if (rank != 2) continue;
    add.graph().ReplaceNode(&add, "Gemm", {product->input(0), product->input(1), bias});
    return true;
  }
  return false;
}

}  // namespace

bool FoldIntoLayer(Simplifier& simplifier, ir::Node& node) {
  if (node.Is("Conv")) return FoldPadding(simplifier, node);
  if (node.Is("Add") && MakeGemm(simplifier, node)) return true;
  return (node.Is("Add") || node.Is("Mul")) && FoldAfterConvolution(simplifier, node);
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes::settled
