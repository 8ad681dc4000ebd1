// Operators that turn categories into other categories, or into one-hot rows.
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "onnxlight/kernels/ml/operators.h"
#include "onnxlight/kernels/ml/vocabulary.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {
namespace {

template <class T>
Tensor ScalarOf(const T& value) {
  return Tensor::Of<T>({}, {value});
}

// Maps strings to integers or back, as the type of the input asks.
class TwoWayMapper : public KernelBase {
 public:
  TwoWayMapper(Attributes& attrs, const std::vector<std::string>& strings,
               const std::vector<int64_t>& integers)
      : strings_(ListOf(strings)),
        integers_(ListOf(integers)),
        string_positions_(strings_),
        integer_positions_(integers_),
        default_string_(ScalarOf(attrs.String("default_string", "_Unused"))),
        default_integer_(ScalarOf(attrs.Int("default_int64", -1))) {
    Require(strings.size() == integers.size(),
            {"there are ", strings.size(), " strings for ", integers.size(), " integers"});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    rt.SetOutput(0, x.type() == kString
                        ? Pick(rt, integers_, string_positions_.Find(rt, x), default_integer_)
                        : Pick(rt, strings_, integer_positions_.Find(rt, x), default_string_));
  }

 private:
  Tensor strings_;
  Tensor integers_;
  Vocabulary string_positions_;
  Vocabulary integer_positions_;
  Tensor default_string_;
  Tensor default_integer_;
};

class CategoryMapper final : public TwoWayMapper {
 public:
  explicit CategoryMapper(Attributes& attrs)
      : TwoWayMapper(attrs, attrs.Strings("cats_strings"), attrs.Ints("cats_int64s")) {}
};

// The one attribute of keys_* or values_* that is set.
Tensor ReadColumn(Attributes& attrs, const std::string& prefix) {
  std::vector<Tensor> given;
  const auto consider = [&](const auto& list) {
    if (!list.empty()) given.push_back(ListOf(list));
  };
  consider(attrs.Strings(prefix + "_strings"));
  consider(attrs.Ints(prefix + "_int64s"));
  consider(attrs.Floats(prefix + "_floats"));
  if (const std::optional<Tensor> tensor = attrs.TensorValue(prefix + "_tensor")) {
    given.push_back(*tensor);
  }
  Require(given.size() == 1, {"exactly one of the ", prefix, "_* attributes must be set"});
  return given[0];
}

class LabelEncoder final : public KernelBase {
 public:
  // Version 4 says that the last of repeated keys wins. Before, onnxruntime takes the first.
  LabelEncoder(Attributes& attrs, int opset)
      : keys_(ReadColumn(attrs, "keys"),
              opset < 4 ? Vocabulary::Repeats::kFirstWins : Vocabulary::Repeats::kLastWins),
        values_(ReadColumn(attrs, "values")) {
    Require(keys_.size() == values_.size(),
            {"there are ", keys_.size(), " keys for ", values_.size(), " values"});
    const Tensor text = ScalarOf(attrs.String("default_string", "_Unused"));
    const Tensor integer = ScalarOf(attrs.Int("default_int64", -1));
    const Tensor real = ScalarOf(attrs.Float("default_float", -0.0F));
    const Tensor& number = IsReal(values_.type()) ? real : integer;
    default_ =
        attrs.TensorValue("default_tensor").value_or(values_.type() == kString ? text : number);
    RequireSize(default_, 1, "default_tensor");
    if (attrs.Has("default_tensor")) RequireType(default_, values_.type(), "default_tensor");
  }

  void Run(RuntimeContext& rt) override {
    const Tensor fallback = Convert(rt, default_, values_.type());
    rt.SetOutput(0, Pick(rt, values_, keys_.Find(rt, rt.Input(0)), fallback));
  }

 private:
  Vocabulary keys_;
  Tensor values_;
  Tensor default_;
};

KernelBase* MakeLabelEncoder(Attributes& attrs, RuntimeContext& rt) {
  if (rt.opset() >= 2) return new LabelEncoder(attrs, rt.opset());
  const std::vector<std::string> classes = attrs.Strings("classes_strings");
  std::vector<int64_t> positions(classes.size());
  std::iota(positions.begin(), positions.end(), 0);
  return new TwoWayMapper(attrs, classes, positions);
}

class OneHotEncoder final : public KernelBase {
 public:
  explicit OneHotEncoder(Attributes& attrs)
      : categories_(ReadLabels(attrs, "cats_int64s", "cats_strings")),
        allows_unknown_(attrs.Bool("zeros", true)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor positions = Positions(rt, rt.Input(0));
    Shape shape = positions.shape();
    shape.push_back(categories_.size());
    Tensor y = rt.Zeros(kFloat, shape);
    float* out = y.MutableData<float>();
    int64_t element = 0;
    for (const int64_t position : positions.Values<int64_t>()) {
      if (position >= 0) {
        out[element * categories_.size() + position] = 1;
      } else if (!allows_unknown_) {
        Fail({"element ", element, " is of no known category, and zeros is 0"});
      }
      ++element;
    }
    rt.SetOutput(0, std::move(y));
  }

 private:
  Tensor Positions(RuntimeContext& rt, const Tensor& x) const {
    if (!IsReal(x.type())) return categories_.Find(rt, x);
    Tensor positions = categories_.Find(rt, Convert(rt, x, kInt64));
    // A missing value is not category 0, which it converts to.
    const Tensor reals = Convert(rt, x, kDouble);
    int64_t* position = positions.MutableData<int64_t>();
    for (const double value : reals.Values<double>()) {
      if (std::isnan(value)) *position = -1;
      ++position;
    }
    return positions;
  }

  Vocabulary categories_;
  bool allows_unknown_;
};

}  // namespace

void RegisterEncoders() {
  Register<CategoryMapper>("ai.onnx.ml:CategoryMapper", {1, 1});
  Register("ai.onnx.ml:LabelEncoder", KernelFactory{{1, 1}, MakeLabelEncoder});
  Register<OneHotEncoder>("ai.onnx.ml:OneHotEncoder", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
