// Decision trees, in the one form that all tree operators run.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {

// Both are numbered as in TreeEnsemble.
enum class Comparison : uint8_t { kLeq, kLt, kGte, kGt, kEq, kNeq, kMember };
enum class Aggregate : uint8_t { kAverage, kSum, kMin, kMax };

// Nodes are numbered from 0: first the leaves, then the branches.
struct ForestDescription {
  struct Branch {
    Comparison comparison;
    bool takes_missing;  // Whether NaN goes to if_true.
    int64_t feature;
    double threshold;
    int64_t if_false;
    int64_t if_true;
  };
  struct Vote {
    int64_t leaf;
    int64_t target;
    double weight;
  };

  int64_t targets = 0;
  int64_t leaves = 0;
  std::vector<Branch> branches;
  std::vector<std::vector<double>> sets;  // One for each kMember branch, in their order.
  std::vector<int64_t> roots;
  std::vector<Vote> votes;
};

class FloatForest;

class Forest {
 public:
  // The caller has checked the node numbers. Throws for a cycle, and for a bad feature or target.
  explicit Forest(ForestDescription description);

  int64_t targets() const { return targets_; }
  // [rows, targets], in double for an input of doubles and else in float.
  Tensor Score(RuntimeContext& rt, const Tensor& x, Aggregate aggregate) const;

 private:
  // A leaf leads to itself, so that trees of unlike depth can be walked in step.
  struct Node {
    double threshold;
    uint32_t feature;
    std::array<uint32_t, 2> next;
    uint32_t true_outcomes : 4;  // A bit for each way that a value can relate to the threshold.
    uint32_t set : 28;           // From 1, for a test of membership.
  };
  struct Vote {
    double weight;
    int64_t target;
  };

  static constexpr int kLanes = 8;
  using Lanes = std::array<uint32_t, kLanes>;

  void AddBranch(const ForestDescription::Branch& branch, uint32_t set);
  void RequireNoCycle() const;
  template <bool kHasSets, class T>
  void Descend(const T* row, Lanes& lanes) const;
  template <class T>
  void CountVotes(const T* rows, int64_t count, int64_t features, Aggregate aggregate,
                  T* out) const;
  template <class T>
  void ScoreRows(RuntimeContext& rt, const T* rows, int64_t count, int64_t features,
                 Aggregate aggregate, T* out) const;

  int64_t targets_;
  int64_t features_ = 0;
  uint32_t leaves_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> roots_;
  std::vector<std::vector<double>> sets_;
  std::vector<Vote> votes_;
  std::vector<uint32_t> first_vote_;               // For each leaf, and for the end.
  std::shared_ptr<const FloatForest> for_floats_;  // Null where it does not serve.
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
