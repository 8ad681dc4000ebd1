#include <algorithm>
#include <utility>
#include <vector>

#include "onnxlight/kernels/ml/forest.h"
#include "onnxlight/kernels/ml/forest_attributes.h"
#include "onnxlight/kernels/ml/operators.h"
#include "onnxlight/kernels/ml/scores.h"
#include "onnxlight/kernels/ml/vocabulary.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {
namespace {

// To the first columns of each row.
void AddBases(const std::vector<double>& bases, Tensor& scores) {
  Dispatch(Reals(), scores.type(), [&]<class T>() {
    T* all = scores.MutableData<T>();
    const int64_t width = scores.dim(1);
    for (int64_t row = 0; row < scores.size(); row += width) {
      for (int64_t i = 0; i < std::ssize(bases); ++i) all[row + i] += static_cast<T>(bases[i]);
    }
  });
}

template <class Enum>
Enum ReadNumbered(Attributes& attrs, const char* name, Enum fallback, Enum last) {
  const int64_t value = attrs.Int(name, static_cast<int64_t>(fallback));
  Require(value >= 0 && value <= static_cast<int64_t>(last), {name, " ", value, " is unknown"});
  return static_cast<Enum>(value);
}

class TreeEnsemble final : public KernelBase {
 public:
  explicit TreeEnsemble(Attributes& attrs)
      : forest_(ReadForestByPositions(attrs)),
        aggregate_(ReadNumbered(attrs, "aggregate_function", Aggregate::kSum, Aggregate::kMax)),
        transform_(ReadNumbered(attrs, "post_transform", Transform::kNone, Transform::kProbit)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (!IsReal(x.type())) FailType(x.type());
    Tensor scores = forest_.Score(rt, x, aggregate_);
    TransformRows(transform_, scores);
    SetOutputAs(rt, 0, scores, x.type());
  }

 private:
  Forest forest_;
  Aggregate aggregate_;
  Transform transform_;
};

class TreeEnsembleRegressor final : public KernelBase {
 public:
  explicit TreeEnsembleRegressor(Attributes& attrs)
      : forest_(ReadForestByIds(attrs, "target", attrs.Int("n_targets", 1))),
        bases_(ReadReals(attrs, "base_values")),
        aggregate_(
            kAggregates[attrs.Choice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"})]),
        transform_(ReadTransform(attrs)) {
    Require(bases_.empty() || std::ssize(bases_) == forest_.targets(),
            {"base_values has ", bases_.size(), " entries for ", forest_.targets(), " targets"});
  }

  void Run(RuntimeContext& rt) override {
    Tensor scores = forest_.Score(rt, rt.Input(0), aggregate_);
    AddBases(bases_, scores);
    TransformRows(transform_, scores);
    SetOutputAs(rt, 0, scores, kFloat);
  }

 private:
  static constexpr Aggregate kAggregates[] = {Aggregate::kSum, Aggregate::kAverage, Aggregate::kMin,
                                              Aggregate::kMax};

  Forest forest_;
  std::vector<double> bases_;
  Aggregate aggregate_;
  Transform transform_;
};

// Converters give a binary classifier weights for one class only, mostly the first. Their sum
// speaks for the second label all the same: as a margin if a weight is negative or the transform
// takes margins, and else as a probability.
struct BinaryForm {
  BinaryForm(const ForestDescription& forest, Transform transform) {
    if (TakesMargins(transform)) meaning = BinaryScore::kMargin;
    if (forest.targets != 2 || forest.votes.empty()) return;
    column = forest.votes[0].target;
    for (const ForestDescription::Vote& vote : forest.votes) {
      if (vote.target != column) column = -1;
      if (vote.weight < 0) meaning = BinaryScore::kMargin;
    }
  }

  int64_t Winner(double score) const {
    return score > (meaning == BinaryScore::kMargin ? 0 : 0.5) ? 1 : 0;
  }

  int64_t column = -1;  // Negative for any other classifier.
  BinaryScore meaning = BinaryScore::kProbability;
};

class TreeEnsembleClassifier final : public KernelBase {
 public:
  explicit TreeEnsembleClassifier(Attributes& attrs)
      : TreeEnsembleClassifier(attrs,
                               ReadLabels(attrs, "classlabels_int64s", "classlabels_strings")) {}

  void Run(RuntimeContext& rt) override {
    Tensor scores = forest_.Score(rt, rt.Input(0), Aggregate::kSum);
    AddBases(bases_, scores);
    Tensor winners = rt.Allocate(kInt64, {scores.dim(0)});
    Dispatch(Reals(), scores.type(), [&]<class T>() {
      const T* row = scores.Data<T>();
      for (int64_t& winner : winners.MutableValues<int64_t>()) {
        winner =
            binary_.column < 0 ? Best(row, labels_.size()) : binary_.Winner(row[binary_.column]);
        row += labels_.size();
      }
    });
    rt.SetOutput(0, Pick(rt, labels_, winners));

    if (binary_.column == 0) {
      scores = Convert(rt, scores, kFloat);
      float* all = scores.MutableData<float>();
      for (int64_t at = 0; at < scores.size(); at += 2) {
        WriteBothScores(transform_, binary_.meaning, all[at], all + at);
      }
    } else {
      TransformRows(transform_, scores);
    }
    SetOutputAs(rt, 1, scores, kFloat);
  }

 private:
  TreeEnsembleClassifier(Attributes& attrs, const Tensor& labels)
      : TreeEnsembleClassifier(attrs, labels, ReadForestByIds(attrs, "class", labels.size())) {}

  TreeEnsembleClassifier(Attributes& attrs, Tensor labels, ForestDescription forest)
      : labels_(std::move(labels)),
        binary_(forest, ReadTransform(attrs)),
        forest_(std::move(forest)),
        bases_(ReadReals(attrs, "base_values")),
        transform_(ReadTransform(attrs)) {
    Require(std::ssize(bases_) <= labels_.size(),
            {"base_values has ", bases_.size(), " entries for ", labels_.size(), " classes"});
  }

  Tensor labels_;
  BinaryForm binary_;
  Forest forest_;
  std::vector<double> bases_;
  Transform transform_;
};

}  // namespace

void RegisterTrees() {
  Register<TreeEnsemble>("ai.onnx.ml:TreeEnsemble", {1, 1});
  Register<TreeEnsembleClassifier>("ai.onnx.ml:TreeEnsembleClassifier", {1, 1, 2});
  Register<TreeEnsembleRegressor>("ai.onnx.ml:TreeEnsembleRegressor", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
