// Operators that select, join, fill in and scale features.
#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "onnxlight/kernels/ml/operators.h"
#include "onnxlight/kernels/ml/scores.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {
namespace {

using FeatureTypes = Types<float, double, int32_t, int64_t>;

int64_t FeatureCount(const Tensor& x) { return x.rank() == 0 ? 1 : x.dim(-1); }

// An attribute with an entry for each feature, or one for all.
template <class T>
class PerFeature {
 public:
  PerFeature(const std::vector<T>& values, int64_t features, const char* name)
      : values_(values.data()), step_(values.size() == 1 ? 0 : 1) {
    Require(values.size() == 1 || std::ssize(values) == features,
            {name, " has ", values.size(), " entries for ", features, " features"});
  }

  T operator[](int64_t feature) const { return values_[feature * step_]; }

 private:
  const T* values_;
  int64_t step_;
};

void ArrayFeatureExtractor(RuntimeContext& rt) {
  const Tensor& x = rt.Input(0);
  const Tensor indices = InputAs<int64_t>(rt, 1);
  Require(x.rank() > 0, {"the input must have an axis"});
  const int64_t width = x.dim(-1);
  for (const int64_t index : indices.Values<int64_t>()) {
    Require(index >= 0 && index < width, {"index ", index, " is outside [0, ", width - 1, "]"});
  }
  Shape shape = x.rank() == 1 ? Shape{1} : x.shape().Slice(0, x.rank() - 1);
  shape.push_back(indices.size());
  Tensor& y = rt.Output(0, x.type(), shape);
  if (y.empty()) return;
  Dispatch(FeatureTypes::With<std::string>(), x.type(), [&]<class T>() {
    const T* in = x.Data<T>();
    T* out = y.MutableData<T>();
    for (int64_t row = 0; row < x.size(); row += width) {
      for (const int64_t index : indices.Values<int64_t>()) *out++ = in[row + index];
    }
  });
}

class FeatureVectorizer final : public KernelBase {
 public:
  explicit FeatureVectorizer(Attributes& attrs) : widths_(attrs.Ints("inputdimensions")) {
    Require(
        std::ssize(widths_) == attrs.input_count(),
        {"inputdimensions has ", widths_.size(), " entries for ", attrs.input_count(), " inputs"});
    for (const int64_t width : widths_) {
      Require(width >= 0, {"inputdimensions has the negative entry ", width});
      total_ = CheckedAdd(total_, width);
    }
  }

  void Run(RuntimeContext& rt) override {
    const auto rows_of = [](const Tensor& x) { return x.rank() < 2 ? 1 : x.dim(0); };
    const int64_t rows = rows_of(rt.Input(0));
    Tensor y = rt.Zeros(kFloat, {rows, total_});
    int64_t column = 0;
    for (int i = 0; i < rt.input_count(); column += widths_[i++]) {
      const Tensor x = InputAs<float>(rt, i);
      Require(rows_of(x) == rows, {"input ", i, " has ", rows_of(x), " rows, not ", rows});
      if (x.empty()) continue;
      // Each input is cut, or padded with zeros, to its stated width.
      const int64_t width = x.size() / rows;
      CopyStrided(rt, {rows, std::min(width, widths_[i])}, x, {{width, 1}}, y,
                  {{total_, 1}, column});
    }
    rt.SetOutput(0, std::move(y));
  }

 private:
  std::vector<int64_t> widths_;
  int64_t total_ = 0;
};

class Binarizer final : public KernelBase {
 public:
  explicit Binarizer(Attributes& attrs) : threshold_(attrs.Float("threshold", 0)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Dispatch(FeatureTypes(), x.type(), [&]<class T>() {
      T* out = rt.Output<T>(0, x.shape());
      for (const T value : x.Values<T>()) *out++ = static_cast<double>(value) > threshold_ ? 1 : 0;
    });
  }

 private:
  float threshold_;
};

class Imputer final : public KernelBase {
 public:
  explicit Imputer(Attributes& attrs)
      : reals_(attrs.Floats("imputed_value_floats")),
        integers_(attrs.Ints("imputed_value_int64s")),
        missing_real_(attrs.Float("replaced_value_float", 0)),
        missing_integer_(attrs.Int("replaced_value_int64", 0)) {}

  void Run(RuntimeContext& rt) override {
    Dispatch(FeatureTypes(), rt.Input(0).type(), [&]<class T>() {
      if constexpr (std::is_integral_v<T>) {
        Impute<T>(rt, missing_integer_, integers_, "imputed_value_int64s");
      } else {
        Impute<T>(rt, missing_real_, reals_, "imputed_value_floats");
      }
    });
  }

 private:
  template <class T, class Stated>
  static void Impute(RuntimeContext& rt, Stated missing, const std::vector<Stated>& values,
                     const char* name) {
    const Tensor& x = rt.Input(0);
    const int64_t width = FeatureCount(x);
    const PerFeature<Stated> imputed(values, width, name);
    const bool nan_is_missing = std::isnan(missing);
    const T* in = x.Data<T>();
    T* out = rt.Output<T>(0, x.shape());
    for (int64_t row = 0; row < x.size(); row += width) {
      for (int64_t i = 0; i < width; ++i) {
        const T value = in[row + i];
        const bool is_missing = nan_is_missing ? std::isnan(value) : value == missing;
        out[row + i] = is_missing ? static_cast<T>(imputed[i]) : value;
      }
    }
  }

  std::vector<float> reals_;
  std::vector<int64_t> integers_;
  float missing_real_;
  int64_t missing_integer_;
};

class Scaler final : public KernelBase {
 public:
  explicit Scaler(Attributes& attrs)
      : offsets_(attrs.Floats("offset")), scales_(attrs.Floats("scale")) {
    if (offsets_.empty()) offsets_ = {0};
    if (scales_.empty()) scales_ = {1};
  }

  void Run(RuntimeContext& rt) override {
    const int64_t width = FeatureCount(rt.Input(0));
    const PerFeature<float> offsets(offsets_, width, "offset");
    const PerFeature<float> scales(scales_, width, "scale");
    // Rounded as in onnxruntime, since a tree that follows may split on the last bit.
    Dispatch(Reals(), rt.Input(0).type() == kDouble ? kDouble : kFloat, [&]<class T>() {
      const Tensor x = InputAs<T>(rt, 0);
      const T* in = x.Data<T>();
      float* out = rt.Output<float>(0, x.shape());
      for (int64_t row = 0; row < x.size(); row += width) {
        for (int64_t i = 0; i < width; ++i) {
          out[row + i] = static_cast<float>((in[row + i] - offsets[i]) * scales[i]);
        }
      }
    });
  }

 private:
  std::vector<float> offsets_;
  std::vector<float> scales_;
};

class Normalizer final : public KernelBase {
 public:
  explicit Normalizer(Attributes& attrs) : norm_(attrs.Choice<Norm>("norm", {"MAX", "L1", "L2"})) {}

  void Run(RuntimeContext& rt) override {
    const Tensor x = InputAs<float>(rt, 0);
    const auto width = static_cast<size_t>(Batch(x).features);
    const std::span<const float> all = x.Values<float>();
    float* out = rt.Output<float>(0, x.shape());
    for (size_t at = 0; at < all.size(); at += width) {
      const std::span<const float> row = all.subspan(at, width);
      const double divisor = Divisor(row);
      for (const float value : row) {
        *out++ = divisor == 0 ? value : static_cast<float>(value / divisor);
      }
    }
  }

 private:
  enum class Norm : uint8_t { kMax, kL1, kL2 };

  double Divisor(std::span<const float> row) const {
    if (norm_ == Norm::kMax) {
      float largest = row[0];
      for (const float value : row) largest = std::fmax(largest, value);
      return largest;
    }
    double sum = 0;
    for (const double value : row) sum += norm_ == Norm::kL1 ? std::abs(value) : value * value;
    return norm_ == Norm::kL1 ? sum : std::sqrt(sum);
  }

  Norm norm_;
};

}  // namespace

void RegisterPreprocessors() {
  Register("ai.onnx.ml:ArrayFeatureExtractor", {2, 2}, ArrayFeatureExtractor);
  Register<Binarizer>("ai.onnx.ml:Binarizer", {1, 1});
  Register<FeatureVectorizer>("ai.onnx.ml:FeatureVectorizer", {1, kMany});
  Register<Imputer>("ai.onnx.ml:Imputer", {1, 1});
  Register<Normalizer>("ai.onnx.ml:Normalizer", {1, 1});
  Register<Scaler>("ai.onnx.ml:Scaler", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
