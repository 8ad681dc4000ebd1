#include "onnxlight/kernels/ml/float_forest.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {
namespace {

constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();
constexpr uint32_t kQuietNan = 0x7fc00000;
constexpr uint32_t kNanPayload = 0x003fffff;
// So many pairs of a tree and a row go down side by side, and wait for their nodes together.
constexpr int kMostWalks = 512;

// The largest float that is at most the bound, or under it.
float LastFloatUpTo(double bound, bool is_strict) {
  const auto nearest = static_cast<float>(bound);
  const bool is_past = is_strict ? nearest >= bound : nearest > bound;
  return is_past ? std::nextafter(nearest, kMinusInfinity) : nearest;
}

}  // namespace

std::unique_ptr<FloatForest> FloatForest::Of(const ForestDescription& forest,
                                             const std::vector<uint32_t>& first_vote,
                                             int64_t features) {
  if (features == 0 || features > INT16_MAX || forest.targets > INT32_MAX) return nullptr;
  auto result = std::make_unique<FloatForest>();
  result->targets_ = forest.targets;
  result->features_ = features;
  result->nodes_.reserve(2 * forest.branches.size() + forest.roots.size());
  result->votes_.reserve(forest.votes.size());
  std::vector<bool> is_taken(forest.branches.size());
  for (const int64_t root : forest.roots) {
    if (!result->AddTree(forest, first_vote, root, is_taken)) return nullptr;
  }
  return result;
}

// Level by level, with the two children of a branch side by side.
bool FloatForest::AddTree(const ForestDescription& forest, const std::vector<uint32_t>& first_vote,
                          int64_t root, std::vector<bool>& is_taken) {
  Tree tree{static_cast<uint32_t>(nodes_.size()), 0, 0};
  std::vector<int64_t> queue{root};
  size_t level_end = 1;
  double ended = 0;  // The share of walks that have, if each branch halved them.
  for (size_t i = 0; i < queue.size(); ++i) {
    if (i == level_end) {
      level_end = queue.size();
      ++tree.depth;
      if (ended < 0.5) tree.usual_depth = tree.depth;
    }
    const int64_t number = queue[i];
    if (number < forest.leaves) {
      if (votes_.size() > kNanPayload) return false;
      const auto first = static_cast<uint32_t>(votes_.size());
      nodes_.push_back({std::bit_cast<float>(kQuietNan | first), 0, -1});
      for (uint32_t k = first_vote[number]; k < first_vote[number + 1]; ++k) {
        const ForestDescription::Vote& vote = forest.votes[k];
        votes_.push_back({static_cast<float>(vote.weight), static_cast<uint32_t>(vote.target), 0});
      }
      if (votes_.size() == first) votes_.push_back({0, 0, 0});
      votes_.back().is_last = 1;
      ended += std::ldexp(1.0, -tree.depth);
      continue;
    }
    const auto index = static_cast<size_t>(number - forest.leaves);
    const ForestDescription::Branch& branch = forest.branches[index];
    if (is_taken[index] || branch.comparison > Comparison::kGt || queue.size() - i > INT16_MAX ||
        !(branch.threshold > kMinusInfinity)) {  // NOLINT(bugprone-narrowing-conversions)
      return false;
    }
    is_taken[index] = true;
    const bool is_true_if_small = branch.comparison <= Comparison::kLt;
    const bool is_strict =
        branch.comparison == Comparison::kLt || branch.comparison == Comparison::kGte;
    const bool nan_is_small = branch.takes_missing == is_true_if_small;
    has_second_copy_ = has_second_copy_ || nan_is_small;
    nodes_.push_back({LastFloatUpTo(branch.threshold, is_strict),
                      static_cast<uint16_t>(branch.feature + (nan_is_small ? features_ : 0)),
                      static_cast<int16_t>(queue.size() - i)});
    queue.push_back(is_true_if_small ? branch.if_true : branch.if_false);
    queue.push_back(is_true_if_small ? branch.if_false : branch.if_true);
  }
  trees_.push_back(tree);
  return true;
}

void FloatForest::AddTile(const Tree* trees, int tree_count, const float* rows, int row_count,
                          int64_t stride, float* scores) const {
  struct Walk {
    const Node* node;
    const float* row;
  };
  // With no jump to mispredict.
  const auto advance = [](Walk& walk) {
    const Node* node = walk.node;
    walk.node = node + (node->step + int{!(walk.row[node->column] <= node->threshold)});
    return walk.node->step;
  };
  Walk walks[kMostWalks];
  int count = 0;
  int depth = 0;
  int usual_depth = 0;
  for (const Tree& tree : std::span(trees, tree_count)) {
    for (int row = 0; row < row_count; ++row)
      walks[count++] = {&nodes_[tree.root], rows + row * stride};
    depth = std::max(depth, tree.depth);
    usual_depth += tree.usual_depth;
  }
  // All take the first steps. Then it pays to keep a list of those that have not ended.
  const int common_steps = std::min(depth, usual_depth / tree_count + 1);
  for (int step = 0; step < common_steps; ++step) {
    ONNX_LIGHT_UNROLL(4)
    for (int i = 0; i < count; ++i) advance(walks[i]);
  }
  if (common_steps < depth) {
    uint16_t open[kMostWalks];
    int open_count = 0;
    for (int i = 0; i < count; ++i) {
      open[open_count] = static_cast<uint16_t>(i);
      open_count += int{walks[i].node->step > 0};
    }
    while (open_count != 0) {
      const int before = std::exchange(open_count, 0);
      for (int i = 0; i < before; ++i) {
        const uint16_t walk = open[i];
        open[open_count] = walk;
        open_count += int{advance(walks[walk]) > 0};
      }
    }
  }
  const Walk* walk = walks;
  for (int tree = 0; tree < tree_count; ++tree) {
    for (int row = 0; row < row_count; ++row, ++walk) {
      float* own = scores + row * targets_;
      const Vote* vote = &votes_[std::bit_cast<uint32_t>(walk->node->threshold) & kNanPayload];
      do {
        own[vote->target] += vote->weight;
      } while ((vote++)->is_last == 0);
    }
  }
}

void FloatForest::AddVotes(RuntimeContext& rt, const float* rows, int64_t count, int64_t stride,
                           float* scores) const {
  Tensor doubled;
  if (has_second_copy_) {
    doubled = rt.Allocate(kFloat, {count, 2, features_});
    float* to = doubled.MutableData<float>();
    for (int64_t row = 0; row < count; ++row, to += 2 * features_) {
      const float* from = rows + row * stride;
      std::copy_n(from, features_, to);
      for (int64_t i = 0; i < features_; ++i) {
        // NOLINTNEXTLINE(bugprone-narrowing-conversions): it takes an infinity for one.
        to[features_ + i] = from[i] > kMinusInfinity ? from[i] : kMinusInfinity;
      }
    }
    rows = doubled.Data<float>();
    stride = 2 * features_;
  }
  const auto at_once = static_cast<size_t>(kMostWalks / count);
  for (size_t first = 0; first < trees_.size(); first += at_once) {
    AddTile(&trees_[first], static_cast<int>(std::min(at_once, trees_.size() - first)), rows,
            static_cast<int>(count), stride, scores);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
