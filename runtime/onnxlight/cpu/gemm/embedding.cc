// A Gather of the rows or the columns of a constant, which needs no copy of it: the table stays in
// its file but for what is read, or is read where a product has packed it.
#include <cstring>
#include <optional>

#include "onnxlight/cpu/gemm/operators.h"
#include "onnxlight/cpu/gemm/packed_matrix.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

class Embedding final : public TunedKernel {
 public:
  Embedding(Attributes& attrs, RuntimeContext& rt)
      : table_(StoredWeights::Of(attrs, rt, 0)), by_columns_(attrs.Bool("by_columns", false)) {
    if (!table_ || table_->type() == kString || BitsOf(table_->type()) % 8 != 0) {
      Fail({"it has no table of whole bytes"});
    }
    type_ = table_->type();
    shape_ = table_->shape();
    const bool shares_packing = attrs.Bool("shares_packing", false);
    if (by_columns_ || shares_packing) {
      Require(shape_.rank() == 2 && shape_.ElementCount() != 0, {"its table is not a matrix"});
    }
    if (by_columns_) shape_ = {shape_[1], shape_[0]};
    if (shares_packing) {
      Require(IsFloatOrHalf(type_), {"its table does not hold floats"});
      packed_ = PackedMatrix::For(rt, 0, *table_, !by_columns_);
      if (packed_.is_permanent()) table_.reset();
    }
    Release(rt, 0);
  }

 private:
  Tensor Restore(RuntimeContext& rt, int /*input*/) const override {
    return table_ ? table_->Read(rt, 0, table_->shape()) : packed_.Get()->Unpacked(rt);
  }

  bool TryRun(RuntimeContext& rt) override {
    if (shape_.rank() == 0 || (rt.Input(1).type() != kInt64 && rt.Input(1).type() != kInt32)) {
      return false;
    }
    const Tensor indices = InputAs<int64_t>(rt, 1);
    const int64_t entries = shape_[0];
    for (const int64_t index : indices.Values<int64_t>()) {
      if (index < -entries || index >= entries) return false;
    }
    const Shape entry = shape_.Slice(1, shape_.rank());
    Shape shape = indices.shape();
    shape.append(entry);
    const std::shared_ptr<const PackedMatrix> packed = packed_.Get();
    Tensor found = rt.Allocate(packed ? kFloat : type_, shape);

    const int64_t length = entry.ElementCount();
    const int64_t bytes = length * BitsOf(found.type()) / 8;
    const double cost = static_cast<double>(length) * (packed || by_columns_ ? 8 : 0.5);
    rt.ParallelFor(indices.size(), cost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t given = indices.Data<int64_t>()[i];
        const int64_t index = given < 0 ? given + entries : given;
        if (packed) {
          packed->ReadColumn(index, found.MutableData<float>() + i * length, 1);
        } else {
          ReadStored(index, bytes, static_cast<char*>(found.mutable_bytes()) + i * bytes);
        }
      }
    });
    rt.SetOutput(0, found.type() == type_ ? std::move(found) : OtherPrecision(rt, found));
    return true;
  }

  void ReadStored(int64_t index, int64_t bytes, char* to) const {
    if (!table_) return;
    if (!by_columns_) {
      std::memcpy(to, table_->bytes() + index * bytes, bytes);
      return;
    }
    const int64_t size = BitsOf(type_) / 8;
    for (int64_t i = 0; i < shape_[1]; ++i) {
      std::memcpy(to + i * size, table_->bytes() + (i * shape_[0] + index) * size, size);
    }
  }

  std::optional<StoredWeights> table_;  // Unless the packed form is permanent.
  bool by_columns_;
  DataType type_ = kUndefined;
  Shape shape_;  // As it is looked up.
  PackedForm<PackedMatrix> packed_;
};

}  // namespace

void RegisterEmbedding(Backend& backend) { RegisterFused(backend, "Embedding", Make<Embedding>); }

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
