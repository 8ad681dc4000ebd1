#include "onnxlight/kernels/ml/forest.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "onnxlight/kernels/ml/float_forest.h"
#include "onnxlight/kernels/ml/scores.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {
namespace {

// The bit of a value is number (value <= threshold) + 2 * (value >= threshold). One shift then
// answers any comparison, with no jump to mispredict.
constexpr uint32_t kMissing = 1;
constexpr uint32_t kBelow = 2;
constexpr uint32_t kAbove = 4;
constexpr uint32_t kEqual = 8;
constexpr uint32_t kUnequal = kBelow | kAbove | kMissing;
constexpr uint32_t kTrueOutcomes[] = {kBelow | kEqual, kBelow,   kAbove | kEqual, kAbove,
                                      kEqual,          kUnequal, kEqual};

constexpr int64_t kMaxCount = (int64_t{1} << 28) - 1;
// These rows stay in the cache while a few trees at a time are run on them.
constexpr int64_t kBlockRows = FloatForest::kMostRows;

}  // namespace

Forest::Forest(ForestDescription description)
    : targets_(description.targets),
      leaves_(static_cast<uint32_t>(description.leaves)),
      roots_(description.roots.begin(), description.roots.end()),
      sets_(std::move(description.sets)) {
  const int64_t count = description.leaves + std::ssize(description.branches);
  if (count > kMaxCount || std::ssize(description.votes) > kMaxCount) {
    Fail(wire::kUnsupported, {"the trees have over ", kMaxCount, " nodes or weights"});
  }
  Require(targets_ > 0, {"n_targets must be positive, not ", targets_});
  for (std::vector<double>& set : sets_) std::ranges::sort(set);

  nodes_.reserve(static_cast<size_t>(count));
  for (uint32_t leaf = 0; leaf < leaves_; ++leaf) nodes_.push_back({0, 0, {leaf, leaf}, 0, 0});
  uint32_t sets = 0;
  for (const ForestDescription::Branch& branch : description.branches) {
    AddBranch(branch, branch.comparison == Comparison::kMember ? ++sets : 0);
  }
  Require(sets == sets_.size(),
          {"membership_values has ", sets_.size(), " sets for ", sets, " nodes that need one"});
  RequireNoCycle();

  const auto leaf_of = &ForestDescription::Vote::leaf;
  if (!std::ranges::is_sorted(description.votes, {}, leaf_of)) {
    std::ranges::stable_sort(description.votes, {}, leaf_of);
  }
  votes_.reserve(description.votes.size());
  first_vote_.resize(leaves_ + 1);
  for (const auto& [leaf, target, weight] : description.votes) {
    Require(target >= 0 && target < targets_,
            {"a leaf has the target or class ", target, ", outside [0, ", targets_ - 1, "]"});
    votes_.push_back({weight, target});
    ++first_vote_[leaf + 1];
  }
  std::partial_sum(first_vote_.begin(), first_vote_.end(), first_vote_.begin());
  for_floats_ = FloatForest::Of(description, first_vote_, features_);
}

void Forest::AddBranch(const ForestDescription::Branch& branch, uint32_t set) {
  Require(branch.feature >= 0 && branch.feature <= std::numeric_limits<int32_t>::max(),
          {"nodes_featureids has the entry ", branch.feature, ", which is out of range"});
  features_ = std::max(features_, branch.feature + 1);
  uint32_t outcomes = kTrueOutcomes[static_cast<int>(branch.comparison)];
  double threshold = branch.threshold;
  if (set == 0 && std::isnan(threshold)) {
    // Every number is unequal to it, but must not be taken for a missing one.
    outcomes = outcomes == kUnequal ? kUnequal | kEqual : 0;
    threshold = 0;
  }
  if (branch.takes_missing) outcomes |= kMissing;
  nodes_.push_back({threshold,
                    static_cast<uint32_t>(branch.feature),
                    {static_cast<uint32_t>(branch.if_false), static_cast<uint32_t>(branch.if_true)},
                    outcomes,
                    set});
}

// Strips the branches that no other leads to. Those that remain lie on or under a cycle.
void Forest::RequireNoCycle() const {
  std::vector<uint32_t> parents(nodes_.size());
  for (size_t i = leaves_; i < nodes_.size(); ++i) {
    for (const uint32_t child : nodes_[i].next) ++parents[child];
  }
  std::vector<uint32_t> stripped;
  for (uint32_t i = leaves_; i < nodes_.size(); ++i) {
    if (parents[i] == 0) stripped.push_back(i);
  }
  for (size_t i = 0; i < stripped.size(); ++i) {
    for (const uint32_t child : nodes_[stripped[i]].next) {
      if (--parents[child] == 0 && child >= leaves_) stripped.push_back(child);
    }
  }
  Require(stripped.size() == nodes_.size() - leaves_, {"the branches of a tree form a cycle"});
}

// Several trees at once, so that the wait for one node overlaps with that for the others.
template <bool kHasSets, class T>
void Forest::Descend(const T* row, Lanes& lanes) const {
  const Node* nodes = nodes_.data();
  Lanes at = lanes;
  for (uint32_t highest = std::ranges::max(at); highest >= leaves_;) {
    highest = 0;
    ONNX_LIGHT_UNROLL(8)
    for (uint32_t& index : at) {
      const Node& node = nodes[index];
      const double value = row[node.feature];
      double threshold = node.threshold;
      if (kHasSets && node.set != 0) {
        const bool is_member = std::ranges::binary_search(sets_[node.set - 1], value);
        threshold = is_member ? value : value == 0;
      }
      const int outcome = int{value <= threshold} + 2 * int{value >= threshold};
      index = node.next[node.true_outcomes >> outcome & 1];
      highest = std::max(highest, index);
    }
  }
  lanes = at;
}

// Weights add up in T and in the order of the trees, as in onnxruntime: ties depend on it.
template <class T>
void Forest::CountVotes(const T* rows, int64_t count, int64_t features, Aggregate aggregate,
                        T* out) const {
  const bool sums = aggregate == Aggregate::kSum || aggregate == Aggregate::kAverage;
  for (size_t first = 0; first < roots_.size(); first += kLanes) {
    const size_t trees = std::min<size_t>(kLanes, roots_.size() - first);
    Lanes roots{};
    std::copy_n(&roots_[first], trees, roots.begin());
    for (int64_t row = 0; row < count; ++row) {
      Lanes leaves = roots;
      sets_.empty() ? Descend<false>(rows + row * features, leaves)
                    : Descend<true>(rows + row * features, leaves);
      T* scores = out + row * targets_;
      for (size_t tree = 0; tree < trees; ++tree) {
        for (uint32_t i = first_vote_[leaves[tree]]; i < first_vote_[leaves[tree] + 1]; ++i) {
          const auto weight = static_cast<T>(votes_[i].weight);
          T& score = scores[votes_[i].target];
          if (sums) {
            score += weight;
          } else if (aggregate == Aggregate::kMin ? !(score <= weight) : !(score >= weight)) {
            score = weight;
          }
        }
      }
    }
  }
}

template <class T>
void Forest::ScoreRows(RuntimeContext& rt, const T* rows, int64_t count, int64_t features,
                       Aggregate aggregate, T* out) const {
  const bool sums = aggregate == Aggregate::kSum || aggregate == Aggregate::kAverage;
  std::fill_n(out, count * targets_, sums ? 0 : std::numeric_limits<T>::quiet_NaN());
  const bool is_usual = std::is_same_v<T, float> && sums && for_floats_ != nullptr;
  if (!is_usual) CountVotes(rows, count, features, aggregate, out);
  if constexpr (std::is_same_v<T, float>) {
    if (is_usual) for_floats_->AddVotes(rt, rows, count, features, out);
  }
  if (aggregate == Aggregate::kSum || (sums && roots_.empty())) return;
  for (T& score : std::span(out, static_cast<size_t>(count * targets_))) {
    if (sums) {
      score /= static_cast<T>(roots_.size());
    } else if (std::isnan(score)) {
      score = 0;
    }
  }
}

Tensor Forest::Score(RuntimeContext& rt, const Tensor& x, Aggregate aggregate) const {
  const Batch batch(x);
  Require(batch.features >= features_,
          {"the trees read feature ", features_ - 1, " of an input that has ", batch.features});
  Tensor scores = rt.Allocate(x.type() == kDouble ? kDouble : kFloat, {batch.rows, targets_});
  const Tensor wide = Convert(rt, x, scores.type());
  Dispatch(Reals(), scores.type(), [&]<class T>() {
    const double cost = 30 * static_cast<double>(roots_.size());
    rt.ParallelFor(batch.rows, cost, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; row += kBlockRows) {
        rt.ThrowIfCancelled();
        ScoreRows(rt, wide.Data<T>() + row * batch.features, std::min(kBlockRows, end - row),
                  batch.features, aggregate, scores.MutableData<T>() + row * targets_);
      }
    });
  });
  return scores;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
