// Operators that take or give maps.
#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "onnxlight/kernels/ml/operators.h"
#include "onnxlight/kernels/ml/scores.h"
#include "onnxlight/kernels/ml/vocabulary.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {
namespace {

const Map& MapOfScalars(RuntimeContext& rt) {
  const Map& map = rt.InputValue(0).map();
  RequireSize(map.values, map.keys.size(), "the list of the map's values");
  return map;
}

class ZipMap final : public KernelBase {
 public:
  explicit ZipMap(Attributes& attrs)
      : labels_(ReadLabels(attrs, "classlabels_int64s", "classlabels_strings").ReadOnly()) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    RequireType(x, kFloat, "the input");
    const Batch batch(x);
    Require(batch.features == labels_.size(),
            {"there are ", labels_.size(), " labels for ", batch.features, " columns"});
    Sequence maps;
    maps.items.reserve(static_cast<size_t>(batch.rows));
    for (int64_t row = 0; row < batch.rows; ++row) {
      maps.items.emplace_back(Map{labels_, x.Part(row * batch.features, {batch.features})});
    }
    rt.SetOutput(0, std::move(maps));
  }

 private:
  Tensor labels_;
};

class DictVectorizer final : public KernelBase {
 public:
  explicit DictVectorizer(Attributes& attrs)
      : vocabulary_(ReadLabels(attrs, "int64_vocabulary", "string_vocabulary")) {}

  void Run(RuntimeContext& rt) override {
    const Map& map = MapOfScalars(rt);
    const Tensor positions = Vocabulary(map.keys).Find(rt, vocabulary_);
    const Tensor y = Pick(rt, map.values, positions, rt.Zeros(map.values.type(), {}));
    rt.SetOutput(0, y.Reshaped({1, y.size()}));
  }

 private:
  Tensor vocabulary_;
};

template <class T>
T ParseNumber(const std::string& text) {
  // Whole numbers are read as such, since a double cannot hold them all.
  if (int64_t whole = 0; absl::SimpleAtoi(text, &whole)) return static_cast<T>(whole);
  double real = 0;
  if (!absl::SimpleAtod(text, &real)) Fail({utils::Quoted(text), " is not a number"});
  return NumberCast<T>(real);
}

class CastMap final : public KernelBase {
 public:
  explicit CastMap(Attributes& attrs)
      : type_(kTypes[attrs.Choice("cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"})]),
        is_sparse_(attrs.Choice("map_form", {"DENSE", "SPARSE"}) == 1),
        length_(attrs.Int("max_map", 1)) {
    Require(!is_sparse_ || length_ > 0, {"max_map must be positive, not ", length_});
  }

  void Run(RuntimeContext& rt) override {
    const Map& map = MapOfScalars(rt);
    // onnxruntime writes the gaps among strings so.
    const Tensor gap =
        type_ == kString ? Tensor::Of<std::string>({}, {"0.f"}) : rt.Zeros(type_, {});
    rt.SetOutput(0, Pick(rt, Cast(rt, map.values), Order(rt, map.keys.Values<int64_t>()), gap));
  }

 private:
  static constexpr DataType kTypes[] = {kFloat, kString, kInt64};

  // For each place of the output, the entry that goes there, or -1.
  Tensor Order(RuntimeContext& rt, std::span<const int64_t> keys) const {
    Tensor order = rt.Allocate(kInt64, {1, is_sparse_ ? length_ : std::ssize(keys)});
    const std::span<int64_t> places = order.MutableValues<int64_t>();
    if (!is_sparse_) {
      std::iota(places.begin(), places.end(), 0);
      std::ranges::sort(places, {}, [&](int64_t entry) { return keys[entry]; });
      return order;
    }
    std::ranges::fill(places, -1);
    int64_t entry = 0;
    for (const int64_t key : keys) {
      Require(key >= 0, {"key ", key, " is negative"});
      // As in onnxruntime, max_map cuts the map short.
      if (key < length_) places[key] = entry;
      ++entry;
    }
    return order;
  }

  Tensor Cast(RuntimeContext& rt, const Tensor& values) const {
    if ((values.type() == kString) == (type_ == kString)) return Convert(rt, values, type_);
    Tensor result = rt.Allocate(type_, values.shape());
    if (type_ == kString) {
      std::ranges::transform(values.Values<float>(), result.MutableData<std::string>(),
                             [](float value) { return std::to_string(value); });
      return result;
    }
    Dispatch(Types<float, int64_t>(), type_, [&]<class T>() {
      std::ranges::transform(values.Values<std::string>(), result.MutableData<T>(), ParseNumber<T>);
    });
    return result;
  }

  DataType type_;
  bool is_sparse_;
  int64_t length_;
};

}  // namespace

void RegisterMaps() {
  Register<CastMap>("ai.onnx.ml:CastMap", {1, 1});
  Register<DictVectorizer>("ai.onnx.ml:DictVectorizer", {1, 1});
  Register<ZipMap>("ai.onnx.ml:ZipMap", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
