#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "onnxlight/kernels/ml/vocabulary.h"
#include "onnxlight/kernels/text/operators.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::text {
namespace {

class TfIdfVectorizer final : public KernelBase {
 public:
  TfIdfVectorizer(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : TfIdfVectorizer(attrs, rt, ml::ReadLabels(attrs, "pool_int64s", "pool_strings")) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Require(x.rank() <= 2, {"the input must have 1 or 2 axes, not ", x.rank()});
    const Tensor tokens = vocabulary_.Find(rt, x);
    Tensor y = rt.Zeros(kFloat, x.rank() == 2 ? Shape{x.dim(0), width_} : Shape{width_});
    const int64_t rows = y.size() / width_;
    const int64_t length = x.rank() == 0 ? 1 : x.dim(-1);
    rt.ParallelFor(rows, 50 * static_cast<double>(length), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        Count(rt, tokens.Data<int64_t>() + row * length, length,
              y.MutableData<float>() + row * width_);
      }
    });
    rt.SetOutput(0, std::move(y));
  }

 private:
  enum class Mode : uint8_t { kTf, kIdf, kTfIdf };

  // A node of the trie of n-grams. One at which none ends has no column.
  struct Prefix {
    int64_t column = -1;
    float weight = 1;
  };

  TfIdfVectorizer(Attributes& attrs, RuntimeContext& rt, const Tensor& pool)
      : vocabulary_(pool),
        mode_(attrs.Choice<Mode>("mode", {"TF", "IDF", "TFIDF"})),
        min_length_(attrs.Int("min_gram_length")),
        max_length_(attrs.Int("max_gram_length")),
        max_skip_(attrs.Int("max_skip_count")) {
    Require(min_length_ >= 1 && min_length_ <= max_length_,
            {"n-grams cannot have from ", min_length_, " to ", max_length_, " items"});
    Require(max_skip_ >= 0, {"max_skip_count is negative"});
    const std::vector<int64_t> columns = attrs.Ints("ngram_indexes");
    Require(!columns.empty() && std::ranges::min(columns) >= 0,
            {"ngram_indexes must have entries, and no negative one"});
    width_ = CheckedAdd(std::ranges::max(columns), 1);
    const std::vector<float> weights = attrs.Floats("weights");
    Require(weights.empty() || weights.size() == columns.size(),
            {"there are ", weights.size(), " weights for ", columns.size(), " ngram_indexes"});

    const std::vector<int64_t> ends =
        AddPool(vocabulary_.Find(rt, pool), attrs.Ints("ngram_counts"));
    Require(ends.size() <= columns.size(),
            {"there are ", columns.size(), " ngram_indexes for ", ends.size(), " n-grams"});
    for (int64_t i = 0; i < std::ssize(ends); ++i) {
      Prefix& gram = prefixes_[ends[i]];
      Require(gram.column < 0, {"n-gram ", i, " of the pool repeats an earlier one"});
      gram.column = columns[i];
      if (mode_ != Mode::kTf && !weights.empty()) gram.weight = weights[i];
    }
  }

  // Returns the node at which each n-gram ends.
  std::vector<int64_t> AddPool(const Tensor& pool, const std::vector<int64_t>& starts) {
    const int64_t* tokens = pool.Data<int64_t>();
    std::vector<int64_t> ends;
    for (int64_t n = 1; n <= std::ssize(starts); ++n) {
      const int64_t begin = starts[n - 1];
      const int64_t end = n < std::ssize(starts) ? starts[n] : pool.size();
      Require(begin >= 0 && begin <= end && end <= pool.size() && (end - begin) % n == 0,
              {"ngram_counts does not mark out whole ", n, "-grams in a pool of ", pool.size()});
      for (int64_t at = begin; at < end; at += n) {
        int64_t node = 0;
        for (int64_t i = at; i < at + n; ++i) {
          const auto [edge, is_new] = edges_.try_emplace({node, tokens[i]}, std::ssize(prefixes_));
          if (is_new) prefixes_.emplace_back();
          node = edge->second;
        }
        ends.push_back(node);
      }
    }
    return ends;
  }

  void Count(const RuntimeContext& rt, const int64_t* tokens, int64_t length, float* out) const {
    const int64_t max_step = max_length_ == 1 ? 1 : std::min(max_skip_, length) + 1;
    for (int64_t step = 1; step <= max_step; ++step) {
      rt.ThrowIfCancelled();
      // Single items have nothing to skip, and count once.
      const int64_t shortest = std::max<int64_t>(min_length_, step == 1 ? 1 : 2);
      for (int64_t start = 0; start < length; ++start) {
        int64_t node = 0;
        for (int64_t n = 1, at = start; n <= max_length_ && at < length; ++n, at += step) {
          const auto edge = edges_.find({node, tokens[at]});
          if (edge == edges_.end()) break;
          node = edge->second;
          const Prefix& gram = prefixes_[node];
          if (n < shortest || gram.column < 0) continue;
          out[gram.column] = gram.weight + (mode_ == Mode::kIdf ? 0 : out[gram.column]);
        }
      }
    }
  }

  ml::Vocabulary vocabulary_;
  Mode mode_;
  int64_t min_length_;
  int64_t max_length_;
  int64_t max_skip_;
  int64_t width_ = 0;
  std::vector<Prefix> prefixes_{Prefix()};
  absl::flat_hash_map<std::pair<int64_t, int64_t>, int64_t> edges_;  // By node and token.
};

}  // namespace

void RegisterTfIdfVectorizer() { Register<TfIdfVectorizer>("TfIdfVectorizer", {1, 1}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::text
