#include "onnxlight/kernels/ml/forest_attributes.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {
namespace {

std::vector<double> ReadRealTensor(Attributes& attrs, const std::string& name) {
  const std::optional<Tensor> tensor = attrs.TensorValue(name);
  std::vector<double> values;
  if (!tensor) return values;
  if (tensor->type() == kFloat16) {
    for (const Float16 value : tensor->Values<Float16>())
      values.push_back(static_cast<float>(value));
    return values;
  }
  Dispatch(Reals(), tensor->type(), [&]<class T>() {
    values.assign(tensor->Values<T>().begin(), tensor->Values<T>().end());
  });
  return values;
}

template <class List>
List WithSize(List list, size_t size, const std::string& name) {
  Require(list.size() == size, {name, " has ", list.size(), " entries, not ", size});
  return list;
}

std::vector<int64_t> ReadColumn(Attributes& attrs, const std::string& name, size_t size) {
  return WithSize(attrs.Ints(name), size, name);
}

std::vector<int64_t> ReadMissingFlags(Attributes& attrs, size_t size) {
  const std::string name = "nodes_missing_value_tracks_true";
  std::vector<int64_t> flags = attrs.Ints(name);
  if (flags.empty()) flags.resize(size);
  return WithSize(std::move(flags), size, name);
}

// A NaN ends each set, though the last may end with the list.
std::vector<std::vector<double>> ReadSets(Attributes& attrs) {
  std::vector<std::vector<double>> sets;
  std::vector<double> open;
  for (const double value : ReadRealTensor(attrs, "membership_values")) {
    std::isnan(value) ? sets.push_back(std::exchange(open, {})) : open.push_back(value);
  }
  if (!open.empty()) sets.push_back(std::move(open));
  return sets;
}

Comparison ComparisonNamed(const std::string& mode) {
  constexpr std::string_view kNames[] = {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                         "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
  const auto* found = std::ranges::find(kNames, mode);
  if (found == std::end(kNames)) Fail({"nodes_modes has the unknown entry ", utils::Quoted(mode)});
  return static_cast<Comparison>(found - kNames);
}

// Finds a node in the lists by its tree and its id. Converters mostly count a tree's nodes up from
// 0, and only the others need a table.
class NodePlaces {
 public:
  NodePlaces(const std::vector<int64_t>& trees, const std::vector<int64_t>& ids)
      : trees_(trees), ids_(ids) {}

  // For each place in turn. Returns whether it is the first of its tree.
  bool Add(size_t place) {
    const int64_t tree = trees_[place];
    const int64_t id = ids_[place];
    const bool is_first = firsts_.try_emplace(tree, place).second;
    const std::optional<size_t> counted = CountedPlace(tree, id);
    const bool is_new = counted == place ? !others_.contains({tree, id})
                                         : !(counted && counted < place) &&
                                               others_.try_emplace({tree, id}, place).second;
    Require(is_new, {"tree ", tree, " has two nodes with the id ", id});
    return is_first;
  }

  size_t Find(int64_t tree, int64_t id) const {
    if (const std::optional<size_t> counted = CountedPlace(tree, id)) return *counted;
    const auto found = others_.find({tree, id});
    if (found == others_.end()) Fail({"tree ", tree, " has no node ", id});
    return found->second;
  }

 private:
  std::optional<size_t> CountedPlace(int64_t tree, int64_t id) const {
    const auto first = firsts_.find(tree);
    if (first == firsts_.end() || static_cast<uint64_t>(id) >= ids_.size() - first->second) {
      return std::nullopt;
    }
    const size_t place = first->second + static_cast<size_t>(id);
    return trees_[place] == tree && ids_[place] == id ? std::optional(place) : std::nullopt;
  }

  const std::vector<int64_t>& trees_;
  const std::vector<int64_t>& ids_;
  absl::flat_hash_map<int64_t, size_t> firsts_;
  absl::flat_hash_map<std::pair<int64_t, int64_t>, size_t> others_;
};

}  // namespace

std::vector<double> ReadReals(Attributes& attrs, const std::string& name) {
  const std::vector<float> floats = attrs.Floats(name);
  std::vector<double> values = ReadRealTensor(attrs, name + "_as_tensor");
  Require(floats.empty() || values.empty(), {"both ", name, " and ", name, "_as_tensor are set"});
  values.insert(values.end(), floats.begin(), floats.end());
  return values;
}

ForestDescription ReadForestByPositions(Attributes& attrs) {
  ForestDescription forest;
  const std::vector<double> weights = ReadRealTensor(attrs, "leaf_weights");
  const auto targets = ReadColumn(attrs, "leaf_targetids", weights.size());
  forest.leaves = std::ssize(weights);
  for (int64_t leaf = 0; leaf < forest.leaves; ++leaf) {
    forest.votes.push_back({leaf, targets[leaf], weights[leaf]});
  }
  forest.targets = attrs.Int("n_targets", 1);

  const std::vector<int64_t> features = attrs.Ints("nodes_featureids");
  const size_t count = features.size();
  const std::optional<Tensor> mode_tensor = attrs.TensorValue("nodes_modes");
  if (!mode_tensor) Fail({"nodes_modes is missing"});
  RequireType(*mode_tensor, kUint8, "nodes_modes");
  const auto modes = WithSize(mode_tensor->Values<uint8_t>(), count, "nodes_modes");
  const auto splits = WithSize(ReadRealTensor(attrs, "nodes_splits"), count, "nodes_splits");
  const auto missing = ReadMissingFlags(attrs, count);
  const auto false_ids = ReadColumn(attrs, "nodes_falsenodeids", count);
  const auto false_leaves = ReadColumn(attrs, "nodes_falseleafs", count);
  const auto true_ids = ReadColumn(attrs, "nodes_truenodeids", count);
  const auto true_leaves = ReadColumn(attrs, "nodes_trueleafs", count);
  attrs.Ignore("nodes_hitrates");

  const auto number_of = [&](int64_t position, bool is_leaf) {
    Require(position >= 0 && position < (is_leaf ? forest.leaves : std::ssize(features)),
            {"there is no ", is_leaf ? "leaf " : "node ", position});
    return is_leaf ? position : forest.leaves + position;
  };
  for (size_t i = 0; i < count; ++i) {
    const auto comparison = static_cast<Comparison>(modes[i]);
    Require(comparison <= Comparison::kMember, {"nodes_modes has the unknown entry ", modes[i]});
    forest.branches.push_back({comparison, missing[i] != 0, features[i], splits[i],
                               number_of(false_ids[i], false_leaves[i] != 0),
                               number_of(true_ids[i], true_leaves[i] != 0)});
  }
  for (const int64_t root : attrs.Ints("tree_roots"))
    forest.roots.push_back(number_of(root, false));
  forest.sets = ReadSets(attrs);
  return forest;
}

ForestDescription ReadForestByIds(Attributes& attrs, const std::string& prefix, int64_t targets) {
  const std::vector<std::string> modes = attrs.Strings("nodes_modes");
  const size_t count = modes.size();
  const auto trees = ReadColumn(attrs, "nodes_treeids", count);
  const auto ids = ReadColumn(attrs, "nodes_nodeids", count);
  const auto features = ReadColumn(attrs, "nodes_featureids", count);
  const auto thresholds = WithSize(ReadReals(attrs, "nodes_values"), count, "nodes_values");
  const auto missing = ReadMissingFlags(attrs, count);
  const auto false_ids = ReadColumn(attrs, "nodes_falsenodeids", count);
  const auto true_ids = ReadColumn(attrs, "nodes_truenodeids", count);
  attrs.Ignore("nodes_hitrates");
  attrs.Ignore("nodes_hitrates_as_tensor");

  ForestDescription forest;
  forest.targets = targets;
  constexpr std::string_view kLeaf = "LEAF";
  forest.leaves = std::ranges::count(modes, kLeaf);
  std::vector<int64_t> numbers(count);
  NodePlaces places(trees, ids);
  int64_t next_leaf = 0;
  int64_t next_branch = forest.leaves;
  for (size_t i = 0; i < count; ++i) {
    numbers[i] = modes[i] == kLeaf ? next_leaf++ : next_branch++;
    // The first node that is listed for a tree is its root.
    if (places.Add(i)) forest.roots.push_back(numbers[i]);
  }
  const auto number_of = [&](int64_t tree, int64_t id) { return numbers[places.Find(tree, id)]; };
  forest.branches.reserve(count - static_cast<size_t>(forest.leaves));
  for (size_t i = 0; i < count; ++i) {
    if (modes[i] == kLeaf) continue;
    forest.branches.push_back({ComparisonNamed(modes[i]), missing[i] != 0, features[i],
                               thresholds[i], number_of(trees[i], false_ids[i]),
                               number_of(trees[i], true_ids[i])});
  }

  const std::vector<double> weights = ReadReals(attrs, prefix + "_weights");
  const auto vote_trees = ReadColumn(attrs, prefix + "_treeids", weights.size());
  const auto vote_nodes = ReadColumn(attrs, prefix + "_nodeids", weights.size());
  const auto vote_targets = ReadColumn(attrs, prefix + "_ids", weights.size());
  forest.votes.reserve(weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    const int64_t node = number_of(vote_trees[i], vote_nodes[i]);
    // A weight on a branch has no effect, as in onnxruntime.
    if (node < forest.leaves) forest.votes.push_back({node, vote_targets[i], weights[i]});
  }
  return forest;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
