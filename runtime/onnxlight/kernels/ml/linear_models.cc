#include <algorithm>
#include <utility>
#include <vector>

#include "onnxlight/kernels/ml/operators.h"
#include "onnxlight/kernels/ml/scores.h"
#include "onnxlight/kernels/ml/vocabulary.h"
#include "onnxlight/kernels/toolkit/matrix.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {
namespace {

// A row of coefficients and an intercept for each score.
class LinearMap {
 public:
  explicit LinearMap(Attributes& attrs)
      : coefficients_(attrs.Floats("coefficients")), intercepts_(attrs.Floats("intercepts")) {
    Require(!coefficients_.empty(), {"coefficients is empty"});
  }

  // How many scores the attributes make for an input.
  int64_t Width(const Batch& batch) const {
    if (!intercepts_.empty()) return std::ssize(intercepts_);
    return std::max<int64_t>(std::ssize(coefficients_) / std::max<int64_t>(batch.features, 1), 1);
  }

  Tensor Apply(RuntimeContext& rt, const Batch& batch, int64_t width) const {
    Require(std::ssize(coefficients_) == CheckedMul(width, batch.features),
            {"there are ", coefficients_.size(), " coefficients for ", width, " scores of ",
             batch.features, " features"});
    Require(intercepts_.empty() || std::ssize(intercepts_) == width,
            {"there are ", intercepts_.size(), " intercepts for ", width, " scores"});
    const Tensor x = InputAs<float>(rt, 0);
    Tensor scores = rt.Zeros(kFloat, {batch.rows, width});
    float* out = scores.MutableData<float>();
    for (int64_t row = 0; row < batch.rows; ++row)
      std::ranges::copy(intercepts_, out + row * width);
    AddProduct<float>(rt, batch.rows, width, batch.features, {x.Data<float>(), batch.features},
                      {coefficients_.data(), 1, batch.features}, out, width);
    return scores;
  }

 private:
  std::vector<float> coefficients_;
  std::vector<float> intercepts_;
};

class LinearRegressor final : public KernelBase {
 public:
  explicit LinearRegressor(Attributes& attrs)
      : map_(attrs), targets_(attrs.Int("targets", 1)), transform_(ReadTransform(attrs)) {}

  void Run(RuntimeContext& rt) override {
    Tensor scores = map_.Apply(rt, Batch(rt.Input(0)), targets_);
    TransformRows(transform_, scores);
    rt.SetOutput(0, std::move(scores));
  }

 private:
  LinearMap map_;
  int64_t targets_;
  Transform transform_;
};

class LinearClassifier final : public KernelBase {
 public:
  explicit LinearClassifier(Attributes& attrs)
      : map_(attrs),
        labels_(ReadLabels(attrs, "classlabels_ints", "classlabels_strings")),
        transform_(ReadTransform(attrs)) {
    attrs.Ignore("multi_class");  // It tells how the model was trained.
  }

  void Run(RuntimeContext& rt) override {
    const Batch batch(rt.Input(0));
    const int64_t width = map_.Width(batch);
    Tensor scores = map_.Apply(rt, batch, width);
    Require(labels_.size() == std::max<int64_t>(width, 2),
            {"there are ", labels_.size(), " labels for ", width, " scores"});
    const float* in = scores.Data<float>();
    Tensor winners = rt.Allocate(kInt64, {batch.rows});
    int64_t* winner = winners.MutableData<int64_t>();
    if (width == 1) {
      float* both = rt.Output<float>(1, {batch.rows, 2});
      for (int64_t row = 0; row < batch.rows; ++row) {
        winner[row] = in[row] > 0 ? 1 : 0;
        WriteBothScores(transform_, BinaryScore::kProbability, in[row], both + 2 * row);
      }
    } else {
      for (int64_t row = 0; row < batch.rows; ++row) winner[row] = Best(in + row * width, width);
      TransformRows(transform_, scores);
      rt.SetOutput(1, std::move(scores));
    }
    rt.SetOutput(0, Pick(rt, labels_, winners));
  }

 private:
  LinearMap map_;
  Tensor labels_;
  Transform transform_;
};

}  // namespace

void RegisterLinearModels() {
  Register<LinearClassifier>("ai.onnx.ml:LinearClassifier", {1, 1, 2});
  Register<LinearRegressor>("ai.onnx.ml:LinearRegressor", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
