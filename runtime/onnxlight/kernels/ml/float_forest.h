// A compact form of the usual forest, for sums over rows of floats.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "onnxlight/kernels/ml/forest.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {

class FloatForest {
 public:
  static constexpr int64_t kMostRows = 128;

  // The description is checked, reads `features` columns, and has its votes in the order of their
  // leaves. Null if a branch tests for equality or has two parents, or a number does not fit.
  static std::unique_ptr<FloatForest> Of(const ForestDescription& forest,
                                         const std::vector<uint32_t>& first_vote, int64_t features);

  // Adds the votes to `scores`, in the order of the trees.
  void AddVotes(RuntimeContext& rt, const float* rows, int64_t count, int64_t stride,
                float* scores) const;

 private:
  // A value leads `step` nodes on, and one further unless it is at most the threshold. A leaf leads
  // to itself: its step is -1, and its threshold a NaN whose low bits number its first vote.
  struct Node {
    float threshold;
    uint16_t column;
    int16_t step;
  };
  struct Vote {
    float weight;
    uint32_t target : 31;
    uint32_t is_last : 1;
  };
  struct Tree {
    uint32_t root;
    int depth;
    int usual_depth;  // Most leaves lie no higher.
  };

  bool AddTree(const ForestDescription& forest, const std::vector<uint32_t>& first_vote,
               int64_t root, std::vector<bool>& is_taken);
  void AddTile(const Tree* trees, int tree_count, const float* rows, int row_count, int64_t stride,
               float* scores) const;

  int64_t targets_ = 0;
  int64_t features_ = 0;
  // A NaN is at most no threshold. A branch that sends it with the small values reads a second copy
  // of the row, which has minus infinity in its place.
  bool has_second_copy_ = false;
  std::vector<Node> nodes_;
  std::vector<Vote> votes_;
  std::vector<Tree> trees_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
