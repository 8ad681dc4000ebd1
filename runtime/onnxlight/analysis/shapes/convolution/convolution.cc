// Convolutions, pools and their inverses.
#include <algorithm>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// The attributes that place a kernel on an image.
class Window {
 public:
  // `kernel` is from the weights, and may be unknown.
  Window(RuleContext& c, Sizes kernel) : kernel_(std::move(kernel)) {
    const size_t rank = kernel_.size();
    const auto read = [&](std::string_view name, size_t length, int64_t least) {
      Integers list = c.Ints(name);
      c.RequireStrictly(!list.empty() || length == 0 || !c.Has(name), {name, " is empty"});
      if (list.empty()) list.assign(length, least);
      c.Require(list.size() == length, {name, " has ", list.size(), " entries; expected ", length});
      for (const int64_t entry : list) {
        c.Require(entry >= least, {name, " holds ", entry, "; expected at least ", least});
      }
      return list;
    };
    strides_ = read("strides", rank, 1);
    dilations_ = read("dilations", rank, 1);
    pads_ = read("pads", 2 * rank, 0);
    output_padding_ = read("output_padding", rank, 0);
    const Integers given = read("kernel_shape", rank, 1);
    for (size_t i = 0; i < rank; ++i) {
      if (!c.Ints("kernel_shape").empty()) {
        c.RequireToRun(!Clash(kernel_[i], given[i]), {"kernel_shape is not that of the weights"});
        kernel_[i] = given[i];
      }
      c.Require(kernel_[i] != 0, {"the kernel is empty"});
    }
    const std::string_view mode = c.String("auto_pad");
    keeps_size_ = mode == "SAME_UPPER" || mode == "SAME_LOWER";
    c.RequireToRun(keeps_size_ || mode == "VALID" || mode == "NOTSET" || mode.empty(),
                   {"auto_pad is ", utils::Quoted(mode)});
    if (mode == "VALID") pads_.assign(2 * rank, 0);
    rounds_up_ = c.Int("ceil_mode", 0) != 0;
    covers_small_images_ = c.options().covers_empty_tensors;
  }

  // At how many places the kernel stops along an axis.
  Size Positions(size_t axis, const Size& image) const {
    const int64_t stride = strides_[axis];
    if (keeps_size_) return CeilDiv(image, stride);
    const Size room = image + Padding(axis) - Extent(axis);
    if (!rounds_up_) {
      // The quotient is truncated, so a window may overhang a small image.
      const bool overhangs = room.is_number() && room.number() < 0 && image != 0;
      if (covers_small_images_ && stride > 1 && !room.is_number() &&
          !SurelyAtMost(0, room - image + Max(image, 1))) {
        return {};
      }
      return (overhangs ? CeilDiv(room, stride) : FloorDiv(room, stride)) + 1;
    }
    // Rounding up adds no window that starts past the image.
    const Size count = CeilDiv(room, stride) + 1;
    return Max(count - 1, Min(count, CeilDiv(image + pads_[axis], stride)));
  }

  // The size of the image that has so many positions.
  Size Image(size_t axis, const Size& positions) const {
    if (keeps_size_) return positions * strides_[axis];
    return (positions - 1) * strides_[axis] + Extent(axis) + output_padding_[axis] - Padding(axis);
  }

 private:
  Size Extent(size_t axis) const { return (kernel_[axis] - 1) * dilations_[axis] + 1; }
  Size Padding(size_t axis) const { return Size(pads_[axis]) + pads_[kernel_.size() + axis]; }

  Sizes kernel_;
  Integers strides_;
  Integers dilations_;
  Integers pads_;
  Integers output_padding_;
  bool keeps_size_ = false;
  bool rounds_up_ = false;
  bool covers_small_images_ = false;  // Those for which the usual formula gives an empty result.
};

struct ConvOperands {
  Sizes x;
  Sizes weights;
};

// Both have one rank, which either of them or kernel_shape can tell.
std::optional<ConvOperands> OperandsOf(RuleContext& c, const Sizes* x, const Sizes* weights) {
  size_t rank = c.Ints("kernel_shape").size() + 2;
  if (weights != nullptr) rank = weights->size();
  if (x != nullptr) rank = x->size();
  if (x == nullptr && weights == nullptr && rank == 2) return std::nullopt;
  c.Require(rank >= 3, {"the input has rank ", rank, "; expected at least 3"});
  if (weights != nullptr && weights->size() != rank) {
    c.Fail({"the weights have rank ", weights->size(), " and the input ", rank});
  }
  return ConvOperands{x != nullptr ? *x : Sizes(rank), weights != nullptr ? *weights : Sizes(rank)};
}

Sizes Slide(RuleContext& c, const ConvOperands& operands, const Size& channels) {
  const Window window(c, Part(operands.weights, 2));
  Sizes shape = {operands.x[0], channels};
  for (size_t i = 2; i < operands.x.size(); ++i) {
    shape.push_back(window.Positions(i - 2, operands.x[i]));
  }
  return shape;
}

void Conv(RuleContext& c) { SetResult(c, ConvShape(c, c.Shape(0), c.Shape(1))); }

void Pool(RuleContext& c) {
  if (const std::optional<Sizes> shape = PoolShape(c, c.Shape(0))) {
    c.SetShape(0, *shape);
    c.SetShape(1, *shape);
  }
}

void MaxUnpool(RuleContext& c) {
  const Sizes* x = ShapeOfRankAtLeast(c, 0, 2);
  if (x == nullptr) return;
  c.Require(c.Has("kernel_shape"), {"the attribute kernel_shape is missing"});
  const Window window(c, Sizes(x->size() - 2));
  if (c.HasInput(2)) {
    c.Match(2, {x->size()});
    return c.SetShape(0, c.List(2).value_or(Sizes(x->size())));
  }
  ShapeOfRankAtLeast(c, 1, 2);
  Sizes shape = *x;
  for (size_t i = 2; i < shape.size(); ++i) shape[i] = window.Image(i - 2, shape[i]);
  c.SetShape(0, std::move(shape));
}

void Col2Im(RuleContext& c) {
  const Sizes x = c.Shape(0, 3);
  Size rank = c.Match(2, c.Shape(1, 1))[0];
  for (const char* name : {"strides", "dilations"}) {
    if (c.Has(name)) rank = c.Merge(rank, c.Ints(name).size(), "the number of axes");
  }
  if (c.Has("pads")) {
    rank = c.Merge(rank, Divided(c, c.Ints("pads").size(), 2, "pads"), "the number of axes");
  }
  if (!rank.is_number() || !SurelyAtMost(rank, kMaxInferredRank)) return;
  const Sizes block = c.List(2).value_or(Sizes(rank.number()));
  for (const Size& side : block) c.Require(!SurelyLess(side, 1), {"block_shape must be positive"});
  c.SetShape(
      0, Joined({x[0], FloorDiv(x[1], Product(block))}, c.List(1).value_or(Sizes(rank.number()))));
}

void CausalConvWithState(RuleContext& c) {
  const int64_t dilation = c.Int("dilation", 1);
  c.Require(dilation >= 1, {"dilation is ", dilation});
  const std::string_view activation = c.String("activation", "none");
  c.Require(activation == "none" || activation == "silu" || activation == "swish",
            {"the activation ", utils::Quoted(activation), " is unknown"});
  const Sizes x = c.Shape(0, 3);
  const Sizes weights = c.Match(1, {x[1], 1, {}});
  c.Require(weights[2] != 0, {"the kernel is empty"});
  const Size channels = c.Match(2, {weights[0]})[0];
  const Sizes state = c.Match(3, {x[0], channels, (weights[2] - 1) * dilation});
  c.SetShape(0, {state[0], state[1], x[2]});
  c.SetShape(1, state);
}

}  // namespace

std::optional<Sizes> ConvShape(RuleContext& c, const Sizes* x, const Sizes* weights) {
  const std::optional<ConvOperands> operands = OperandsOf(c, x, weights);
  if (!operands) return std::nullopt;
  const int64_t groups = c.Int("group", 1);
  const Size& filters = operands->weights[0];
  const Size taken = operands->weights[1] * groups;
  c.RequireToRun(groups > 0 && !Clash(FloorMod(filters, groups), 0),
                 {"the filters cannot be split into ", groups, " groups"});
  c.RequireToRun(groups <= 0 || !Clash(operands->x[1], taken),
                 {"the input has ", operands->x[1].number(), " channels, and the weights take ",
                  taken.number()});
  return Slide(c, *operands, filters);
}

std::optional<Sizes> ConvTransposeShape(RuleContext& c, const Sizes* x, const Sizes* weights) {
  const std::optional<ConvOperands> operands = OperandsOf(c, x, weights);
  if (!operands) return std::nullopt;
  const int64_t groups = c.Int("group", 1);
  Divided(c, operands->x[1], groups, "the channels");
  c.RequireToRun(!Clash(operands->x[1], operands->weights[0]),
                 {"the input has ", operands->x[1].number(), " channels, and the weights take ",
                  operands->weights[0].number()});
  c.RequireStrictly(!c.Has("pads") || c.String("auto_pad", "NOTSET") == "NOTSET",
                    {"has both pads and auto_pad"});
  const Window window(c, Part(operands->weights, 2));
  const size_t rank = operands->x.size();
  Sizes shape = {operands->x[0], operands->weights[1] * groups};
  const Sizes given = SizesOf(c.Ints("output_shape"));
  if (given.empty()) {
    for (size_t i = 2; i < rank; ++i) shape.push_back(window.Image(i - 2, operands->x[i]));
    return shape;
  }
  // Runtimes also take one that starts with the batch and the channels.
  const Wording message = {"output_shape has ", given.size(), " entries; expected ", rank - 2};
  c.Require(given.size() == rank - 2 || given.size() == rank, message);
  c.RequireStrictly(given.size() == rank - 2, message);
  c.Require(std::none_of(given.begin(), given.end(), IsNegative), {"output_shape is negative"});
  return Joined(std::move(shape), Part(given, given.size() + 2 - rank));
}

std::optional<Sizes> PoolShape(RuleContext& c, const Sizes* x) {
  c.Require(c.Has("kernel_shape"), {"the attribute kernel_shape is missing"});
  const std::optional<ConvOperands> operands = OperandsOf(c, x, nullptr);
  if (!operands) return std::nullopt;
  return Slide(c, *operands, operands->x[1]);
}

std::optional<Sizes> GlobalPoolShape(const Sizes* x) {
  if (x == nullptr || x->size() < 2) return std::nullopt;
  return Joined(Part(*x, 0, 2), Sizes(x->size() - 2, 1));
}

void AddConvolutionRules(RuleSet rules) {
  rules.Add("Conv ConvInteger DeformConv", Conv);
  rules.Add("QLinearConv",
            [](RuleContext& c) { SetResult(c, ConvShape(c, c.Shape(0), c.Shape(3))); });
  rules.Add("ConvTranspose",
            [](RuleContext& c) { SetResult(c, ConvTransposeShape(c, c.Shape(0), c.Shape(1))); });
  rules.Add("AveragePool LpPool MaxPool", Pool);
  rules.Add("GlobalAveragePool GlobalLpPool GlobalMaxPool",
            [](RuleContext& c) { SetResult(c, GlobalPoolShape(c.Shape(0))); });
  rules.Add("MaxUnpool", MaxUnpool);
  rules.Add("Col2Im", Col2Im);
  rules.Add("CausalConvWithState", CausalConvWithState);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
