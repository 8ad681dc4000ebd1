// Operators that reorder or repeat elements.
#include <algorithm>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

void Transpose(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  Integers order = c.Ints("perm");
  if (x == nullptr) {
    if (!order.empty()) c.SetShape(0, Sizes(order.size()));
    return;
  }
  if (order.empty()) {
    order = Iota(x->size());
    std::reverse(order.begin(), order.end());
  }
  Sizes shape;
  shape.reserve(x->size());
  uint64_t seen = 0;
  static_assert(kMaxInferredRank <= 64);
  for (const int64_t axis : order) {
    if (axis < 0 || axis >= std::ssize(*x) || (seen >> axis & 1) != 0) {
      return c.Reject({"perm is no order of ", x->size(), " axes, as it holds ", axis});
    }
    seen |= uint64_t{1} << axis;
    shape.push_back((*x)[axis]);
  }
  c.RequireToRun(order.size() == x->size(),
                 {"perm has ", order.size(), " entries for ", x->size(), " axes"});
  c.SetShape(0, std::move(shape));
  if (order.size() != x->size()) return;
  MoveElements(c, 0, [&](Integers& position) {
    const Integers target = position;
    for (size_t i = 0; i < order.size(); ++i) position[order[i]] = target[i];
  });
}

void Expand(RuleContext& c) {
  const std::optional<Sizes> target = ShapeArgument(c, 1);
  if (c.Shape(0) == nullptr || !target) return;
  c.SetShape(0, c.Broadcast(*c.Shape(0), *target));
  if (c.Input(0).elements != nullptr && FollowedCount(c.Output(0))) {
    SetElements(c, 0, BroadcastElements(c.Input(0), c.Output(0)));
  }
}

// Opset 1 repeats along one axis.
Sizes RepeatsOfOldTile(RuleContext& c, size_t rank) {
  if (!c.Scalar(2).is_number()) return Sizes(rank);
  Sizes repeats(rank, 1);
  repeats[c.Axis(c.Scalar(2).number(), rank)] = c.Scalar(1);
  return repeats;
}

void Tile(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  if (x == nullptr) return;
  Sizes shape =
      c.HasInput(2) ? RepeatsOfOldTile(c, x->size()) : c.List(1).value_or(Sizes(x->size()));
  c.RequireStrictly(c.HasInput(2) || c.Input(1).elements == nullptr || c.Input(1).rank() == 1,
                    {"repeats must have rank 1"});
  c.Require(shape.size() == x->size(),
            {"repeats has ", shape.size(), " entries for ", x->size(), " axes"});
  for (size_t i = 0; i < shape.size(); ++i) {
    c.Require(!IsNegative(shape[i]), {"repeats holds ", shape[i].number()});
    shape[i] = shape[i] * (*x)[i];
  }
  c.SetShape(0, std::move(shape));
  MoveElements(c, 0, [&](Integers& position) {
    for (size_t i = 0; i < position.size(); ++i) position[i] %= (*x)[i].number();
  });
}

int64_t BlockSize(RuleContext& c) {
  const int64_t block = c.Int("blocksize");
  c.Require(block > 0 && (Size(block) * block).is_number(), {"blocksize is ", block});
  return block;
}

void SpaceToDepth(RuleContext& c) {
  const int64_t block = BlockSize(c);
  const Sizes x = c.Shape(0, 4);
  c.SetShape(0, {x[0], x[1] * (block * block), Divided(c, x[2], block, "the height"),
                 Divided(c, x[3], block, "the width")});
}

void DepthToSpace(RuleContext& c) {
  const int64_t block = BlockSize(c);
  const Sizes x = c.Shape(0, 4);
  c.SetShape(0,
             {x[0], Divided(c, x[1], block * block, "the channels"), x[2] * block, x[3] * block});
}

void ReverseSequence(RuleContext& c) {
  ShapeOfRankAtLeast(c, 0, 2);
  c.Shape(1, 1);
  SameAsInput(c);
}

void Trilu(RuleContext& c) {
  ShapeOfRankAtLeast(c, 0, 2);
  SameAsInput(c);
}

}  // namespace

void AddRearrangementRules(RuleSet rules) {
  rules.Add("Transpose", Transpose);
  rules.Add("Expand", Expand);
  rules.Add("Tile", Tile);
  rules.Add("SpaceToDepth", SpaceToDepth);
  rules.Add("DepthToSpace", DepthToSpace);
  rules.Add("ReverseSequence", ReverseSequence);
  rules.Add("Trilu", Trilu);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
