#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "onnxlight/kernels/ml/operators.h"
#include "onnxlight/kernels/ml/pairwise_coupling.h"
#include "onnxlight/kernels/ml/scores.h"
#include "onnxlight/kernels/ml/vocabulary.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {
namespace {

// Compares a row of features with each support vector.
class SupportVectors {
 public:
  // A model with none is linear, and its `linear_count` rows of coefficients stand in for them.
  SupportVectors(Attributes& attrs, int64_t count, int64_t linear_count)
      : function_(attrs.Choice<Function>("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"})),
        count_(count > 0 ? count : linear_count) {
    const std::vector<float> parameters = attrs.Floats("kernel_params");
    if (!parameters.empty()) {
      Require(parameters.size() == 3, {"kernel_params has ", parameters.size(), " entries, not 3"});
      gamma_ = parameters[0];
      offset_ = parameters[1];
      degree_ = parameters[2];
    }
    if (count == 0) function_ = Function::kLinear;
    attrs.Ignore("support_vectors");
    const char* name = count > 0 ? "support_vectors" : "coefficients";
    const std::vector<float> rows = attrs.Floats(name);
    features_ = std::ssize(rows) / count_;
    Require(features_ > 0 && features_ * count_ == std::ssize(rows),
            {name, " has ", rows.size(), " entries, which do not make ", count_, " vectors"});
    columns_.resize(rows.size());
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      columns_[i % features_ * count_ + i / features_] = rows[i];
    }
  }

  int64_t count() const { return count_; }
  int64_t features() const { return features_; }
  double cost() const { return static_cast<double>(count_ * (features_ + 20)); }

  void Compare(const float* row, float* out) const {
    std::fill_n(out, count_, 0.0F);
    for (int64_t feature = 0; feature < features_; ++feature) {
      const float x = row[feature];
      const float* column = &columns_[feature * count_];
      if (function_ == Function::kRbf) {
        for (int64_t i = 0; i < count_; ++i) out[i] += (x - column[i]) * (x - column[i]);
      } else {
        for (int64_t i = 0; i < count_; ++i) out[i] += x * column[i];
      }
    }
    if (function_ == Function::kLinear) return;
    for (int64_t i = 0; i < count_; ++i) {
      const float scaled = gamma_ * out[i];
      if (function_ == Function::kRbf) {
        out[i] = std::exp(-scaled);
      } else if (function_ == Function::kPolynomial) {
        out[i] = std::pow(scaled + offset_, degree_);
      } else {
        out[i] = std::tanh(scaled + offset_);
      }
    }
  }

 private:
  enum class Function : uint8_t { kLinear, kPolynomial, kRbf, kSigmoid };

  Function function_;
  int64_t count_;
  int64_t features_ = 0;
  float gamma_ = 0;
  float offset_ = 0;
  float degree_ = 0;
  std::vector<float> columns_;  // [features, count], so that the inner loops vectorize.
};

double Dot(const float* a, const float* b, int64_t begin, int64_t end) {
  double sum = 0;
  for (int64_t i = begin; i < end; ++i) sum += double{a[i]} * b[i];
  return sum;
}

std::vector<float> ReadAtLeast(Attributes& attrs, const char* name, int64_t count) {
  std::vector<float> values = attrs.Floats(name);
  Require(std::ssize(values) >= count,
          {name, " has ", values.size(), " entries, and the model needs ", count});
  return values;
}

class SvmRegressor final : public KernelBase {
 public:
  explicit SvmRegressor(Attributes& attrs)
      : supports_(attrs.Int("n_supports", 0)),
        vectors_(attrs, std::max<int64_t>(supports_, 0), 1),
        coefficients_(ReadAtLeast(attrs, "coefficients", supports_)),
        rho_(ReadAtLeast(attrs, "rho", 1)[0]),
        is_one_class_(attrs.Bool("one_class", false)),
        transform_(ReadTransform(attrs)) {
    Require(supports_ >= 0, {"n_supports is negative"});
    if (supports_ == 0) coefficients_ = {1};
  }

  void Run(RuntimeContext& rt) override {
    const Tensor x = InputAs<float>(rt, 0);
    const Batch batch(x);
    batch.RequireFeatures(vectors_.features());
    Tensor& y = rt.Output(0, kFloat, {batch.rows, 1});
    float* out = y.MutableData<float>();
    rt.ParallelFor(batch.rows, vectors_.cost(), [&](int64_t begin, int64_t end) {
      Tensor workspace = rt.Allocate(kFloat, {vectors_.count()});
      float* likeness = workspace.MutableData<float>();
      for (int64_t row = begin; row < end; ++row) {
        vectors_.Compare(x.Data<float>() + row * batch.features, likeness);
        const double score = Dot(coefficients_.data(), likeness, 0, vectors_.count()) + rho_;
        const double verdict = score > 0 ? 1 : -1;
        out[row] = static_cast<float>(is_one_class_ ? verdict : score);
      }
    });
    if (!is_one_class_) TransformRows(transform_, y);
  }

 private:
  int64_t supports_;
  SupportVectors vectors_;
  std::vector<float> coefficients_;
  float rho_;
  bool is_one_class_;
  Transform transform_;
};

// Where the support vectors of each class start, and where the last ones end.
std::vector<int64_t> ReadClassStarts(Attributes& attrs) {
  std::vector<int64_t> starts{0};
  for (const int64_t count : attrs.Ints("vectors_per_class")) {
    Require(count >= 0, {"vectors_per_class has the negative entry ", count});
    starts.push_back(CheckedAdd(starts.back(), count));
  }
  return starts;
}

class SvmClassifier final : public KernelBase {
 public:
  explicit SvmClassifier(Attributes& attrs)
      : labels_(ReadLabels(attrs, "classlabels_ints", "classlabels_strings")),
        classes_(labels_.size()),
        starts_(ReadClassStarts(attrs)),
        is_linear_(starts_.back() == 0),
        pairs_(is_linear_ ? 1 : classes_ * (classes_ - 1) / 2),
        vectors_(attrs, starts_.back(), classes_),
        coefficients_(ReadAtLeast(attrs, "coefficients", (classes_ - 1) * starts_.back())),
        rho_(ReadAtLeast(attrs, "rho", pairs_)),
        slopes_(attrs.Floats("prob_a")),
        offsets_(ReadAtLeast(attrs, "prob_b", std::ssize(slopes_))),
        transform_(ReadTransform(attrs)) {
    if (is_linear_) return;
    Require(classes_ >= 2 && std::ssize(starts_) == classes_ + 1,
            {"vectors_per_class has ", starts_.size() - 1, " entries for ", classes_, " labels"});
    if (!slopes_.empty()) ReadAtLeast(attrs, "prob_a", pairs_);
  }

  void Run(RuntimeContext& rt) override {
    const Tensor x = InputAs<float>(rt, 0);
    const Batch batch(x);
    batch.RequireFeatures(vectors_.features());
    const bool scores_pairs = !is_linear_ && slopes_.empty();
    const int64_t width = scores_pairs ? std::max<int64_t>(pairs_, 2) : classes_;
    Tensor winners = rt.Allocate(kInt64, {batch.rows});
    Tensor scores = rt.Allocate(kFloat, {batch.rows, width});
    rt.ParallelFor(batch.rows, vectors_.cost(), [&](int64_t begin, int64_t end) {
      Workspace workspace{rt.Allocate(kFloat, {vectors_.count()}), rt.Allocate(kInt64, {classes_}),
                          rt.Allocate(kDouble, {pairs_}), std::nullopt};
      if (!is_linear_ && !scores_pairs) workspace.coupling.emplace(rt, classes_);
      for (int64_t row = begin; row < end; ++row) {
        const float* in = x.Data<float>() + row * batch.features;
        float* out = scores.MutableData<float>() + row * width;
        winners.MutableData<int64_t>()[row] =
            is_linear_ ? ClassifyLinear(in, out) : ClassifyByPairs(in, workspace, out);
      }
    });
    if (!scores_pairs || pairs_ > 1) TransformRows(transform_, scores);
    rt.SetOutput(0, Pick(rt, labels_, winners));
    rt.SetOutput(1, std::move(scores));
  }

 private:
  struct Workspace {
    Tensor likeness;
    Tensor votes;
    Tensor decisions;
    std::optional<PairwiseCoupling> coupling;
  };

  int64_t ClassifyLinear(const float* row, float* scores) const {
    vectors_.Compare(row, scores);
    for (int64_t i = 0; i < classes_; ++i) scores[i] += rho_[0];
    return Best(scores, classes_);
  }

  // As in libsvm, the votes of the pairs choose the label even where there are probabilities.
  int64_t ClassifyByPairs(const float* row, Workspace& workspace, float* scores) const {
    float* likeness = workspace.likeness.MutableData<float>();
    vectors_.Compare(row, likeness);
    // The coefficients of one class's vectors against another leave out the class itself.
    const auto support = [&](int64_t of, int64_t against) {
      const int64_t line = against > of ? against - 1 : against;
      return Dot(&coefficients_[line * vectors_.count()], likeness, starts_[of], starts_[of + 1]);
    };
    workspace.votes.Zero();
    int64_t* votes = workspace.votes.MutableData<int64_t>();
    double* decisions = workspace.decisions.MutableData<double>();
    for (int64_t i = 0, pair = 0; i < classes_; ++i) {
      for (int64_t j = i + 1; j < classes_; ++j, ++pair) {
        decisions[pair] = support(i, j) + support(j, i) + rho_[pair];
        ++votes[decisions[pair] > 0 ? i : j];
      }
    }
    if (workspace.coupling) {
      for (int64_t pair = 0; pair < pairs_; ++pair) {
        decisions[pair] = 1 / (1 + std::exp(decisions[pair] * slopes_[pair] + offsets_[pair]));
      }
      workspace.coupling->Solve(decisions, scores);
    } else if (pairs_ == 1) {
      const bool is_raw = transform_ == Transform::kNone;
      WriteBothScores(transform_, is_raw ? BinaryScore::kMargin : BinaryScore::kProbability,
                      static_cast<float>(decisions[0]), scores);
    } else {
      std::transform(decisions, decisions + pairs_, scores, NumberCast<float, double>);
    }
    return Best(votes, classes_);
  }

  Tensor labels_;
  int64_t classes_;
  std::vector<int64_t> starts_;
  bool is_linear_;
  int64_t pairs_;
  SupportVectors vectors_;
  std::vector<float> coefficients_;
  std::vector<float> rho_;
  // Of the sigmoid that turns each pair's decision into a probability.
  std::vector<float> slopes_;
  std::vector<float> offsets_;
  Transform transform_;
};

}  // namespace

void RegisterSupportVectorMachines() {
  Register<SvmClassifier>("ai.onnx.ml:SVMClassifier", {1, 1, 2});
  Register<SvmRegressor>("ai.onnx.ml:SVMRegressor", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
