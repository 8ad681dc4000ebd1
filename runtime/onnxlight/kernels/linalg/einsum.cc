// Einsum, as matrix products of two terms at a time.
#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "onnxlight/kernels/linalg/equation.h"
#include "onnxlight/kernels/linalg/linalg.h"
#include "onnxlight/kernels/toolkit/matrix.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// A tensor with a different label on each axis, and no axis of size 1.
struct Term {
  int Find(int64_t label) const {
    return static_cast<int>(std::ranges::find(labels, label) - labels.begin());
  }
  bool Has(int64_t label) const { return Find(label) < labels.rank(); }

  Tensor values;
  Shape labels;
};

Shape Joined(Shape first, const Shape& second) {
  first.append(second);
  return first;
}

class Contraction {
 public:
  // `sizes` has that of each label, and none is 0.
  Contraction(RuntimeContext& rt, const Shape& sizes, const Shape& output)
      : rt_(rt), sizes_(sizes), uses_(Shape::Filled(sizes.rank(), 0)) {
    for (const int64_t label : output) {
      if (sizes_[label] != 1) output_.push_back(label);
      ++uses_[label];
    }
  }

  // Takes the diagonal where a label repeats. An axis of size 1 is broadcast by dropping it.
  void Add(const Tensor& x, const Shape& labels) {
    const Shape strides = StridesOf(x.shape());
    Term term;
    Layout layout;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (x.dim(axis) == 1) continue;
      if (!term.Has(labels[axis])) {
        term.labels.push_back(labels[axis]);
        layout.strides.push_back(0);
      }
      layout.strides[term.Find(labels[axis])] += strides[axis];
    }
    term.values = Compacted(rt_, x, SizesOf(term.labels), layout);
    Push(std::move(term));
  }

  Tensor Result() {
    for (Term& term : terms_) SumUnshared(term);
    while (terms_.size() > 1) {
      rt_.ThrowIfCancelled();
      const auto [first, second] = CheapestPair();
      const Term b = Take(second);
      const Term a = Take(first);
      Push(Multiply(a, b));
    }
    return Arranged(terms_[0], output_);
  }

 private:
  Shape SizesOf(Shape labels) const {
    for (int64_t& label : labels) label = sizes_[label];
    return labels;
  }
  int64_t CountOf(const Shape& labels) const { return SizesOf(labels).ElementCount(); }

  void Push(Term term) {
    for (const int64_t label : term.labels) ++uses_[label];
    terms_.push_back(std::move(term));
  }
  Term Take(int64_t index) {
    Term term = std::move(terms_[index]);
    terms_.erase(terms_.begin() + index);
    for (const int64_t label : term.labels) --uses_[label];
    return term;
  }

  Tensor Arranged(const Term& term, Shape order) const {
    for (int64_t& label : order) label = term.Find(label);
    return Transposed(rt_, term.values, order);
  }

  // Sums over the labels that nothing else has, as a product with ones.
  void SumUnshared(Term& term) {
    Shape kept;
    Shape summed;
    for (const int64_t label : term.labels) (uses_[label] > 1 ? kept : summed).push_back(label);
    if (summed.empty()) return;
    Tensor ones = rt_.Allocate(kUint8, {CountOf(summed)});
    std::ranges::fill(ones.MutableValues<uint8_t>(), 1);
    const Tensor rows = Arranged(term, Joined(kept, summed)).Reshaped({CountOf(kept), ones.size()});
    term = {MatrixProduct(rt_, rows, Convert(rt_, ones, rows.type())).Reshaped(SizesOf(kept)),
            kept};
  }

  // The two terms whose product is smallest. Only the last few compete, which bounds the search.
  std::pair<int64_t, int64_t> CheapestPair() const {
    const int64_t count = std::ssize(terms_);
    std::pair<int64_t, int64_t> best(count - 2, count - 1);
    double least = std::numeric_limits<double>::infinity();
    for (int64_t i = std::max<int64_t>(count - 12, 0); i < count; ++i) {
      for (int64_t j = i + 1; j < count; ++j) {
        double size = static_cast<double>(terms_[i].values.size()) *
                      static_cast<double>(terms_[j].values.size());
        for (const int64_t label : terms_[i].labels) {
          const auto length = static_cast<double>(sizes_[label]);
          if (terms_[j].Has(label)) size /= uses_[label] > 2 ? length : length * length;
        }
        if (size < least) {
          least = size;
          best = {i, j};
        }
      }
    }
    return best;
  }

  Term Multiply(const Term& a, const Term& b) const {
    Shape batch;
    Shape rows;
    Shape inner;
    Shape columns;
    for (const int64_t label : a.labels) {
      if (!b.Has(label)) {
        rows.push_back(label);
      } else if (uses_[label] > 0) {
        batch.push_back(label);  // It is still needed, so it is not summed over.
      } else {
        inner.push_back(label);
      }
    }
    for (const int64_t label : b.labels) {
      if (!a.Has(label)) columns.push_back(label);
    }
    const auto matrices = [&](const Term& term, const Shape& down, const Shape& across) {
      return Arranged(term, Joined(Joined(batch, down), across))
          .Reshaped({CountOf(batch), CountOf(down), CountOf(across)});
    };
    const Shape labels = Joined(Joined(batch, rows), columns);
    const Tensor product =
        MatrixProduct(rt_, matrices(a, rows, inner), matrices(b, inner, columns));
    return {product.Reshaped(SizesOf(labels)), labels};
  }

  RuntimeContext& rt_;
  const Shape& sizes_;
  Shape output_;
  Shape uses_;  // For each label, how many of the terms and the output have it.
  std::vector<Term> terms_;
};

class Einsum final : public KernelBase {
 public:
  explicit Einsum(Attributes& attrs) : equation_(attrs.String("equation")) {
    Require(std::ssize(equation_.inputs) == attrs.input_count(),
            {"the equation has ", equation_.inputs.size(), " terms for ", attrs.input_count(),
             " inputs"});
  }

  void Run(RuntimeContext& rt) override {
    const DataType type = rt.Input(0).type();
    if (!IsReal(type) && !IsInteger(type)) FailType(type);
    Shape sizes = Shape::Filled(kLetterCount, 1);
    for (int i = 0; i < rt.input_count(); ++i) {
      RequireType(rt.Input(i), type, "each input");
      MergeSizes(rt.Input(i), LabelsOfInput(rt, i), sizes);
    }
    const Shape output = equation_.output.Labels(sizes.rank() - kLetterCount);
    Shape shape;
    for (const int64_t label : output) shape.push_back(sizes[label]);
    if (std::ranges::count(sizes, 0) != 0) return rt.SetOutput(0, rt.Zeros(type, shape));

    const DataType wide = IsInteger(type) && BitsOf(type) < 32 ? kInt32 : Widened(type);
    Contraction contraction(rt, sizes, output);
    for (int i = 0; i < rt.input_count(); ++i)
      contraction.Add(Convert(rt, rt.Input(i), wide), LabelsOfInput(rt, i));
    SetOutputAs(rt, 0, contraction.Result().Reshaped(shape), type);
  }

 private:
  Shape LabelsOfInput(RuntimeContext& rt, int index) const {
    const Subscripts& term = equation_.inputs[index];
    const int rank = rt.Input(index).rank();
    const int spare = rank - term.letters.rank();
    Require(
        term.ellipsis ? spare >= 0 : spare == 0,
        {"input ", index, " has rank ", rank, ", and its term ", term.letters.rank(), " letters"});
    return term.Labels(spare);
  }

  static void MergeSizes(const Tensor& x, const Shape& labels, Shape& sizes) {
    Shape own = Shape::Filled(kLetterCount + x.rank(), -1);
    for (int axis = 0; axis < x.rank(); ++axis) {
      const int64_t label = labels[axis];
      const int64_t size = x.dim(axis);
      while (sizes.rank() <= label) sizes.push_back(1);
      // Sizes broadcast between inputs, but not along a diagonal.
      const bool repeats = own[label] >= 0;
      const int64_t known = repeats ? own[label] : sizes[label];
      if (size != known && (repeats || (size != 1 && known != 1))) {
        Fail({NameOfLabel(label), " has the sizes ", known, " and ", size});
      }
      own[label] = size;
      if (size != 1) sizes[label] = size;
    }
  }

  Equation equation_;
};

}  // namespace

void RegisterEinsumKernel() { Register<Einsum>("Einsum", {1, kMany}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
