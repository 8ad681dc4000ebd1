// RotaryEmbedding, and its form with three positions for each token: in time, height and width.
#include "onnxlight/kernels/attention/rotary.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class RotaryKernel : public KernelBase {
 protected:
  explicit RotaryKernel(Attributes& attrs)
      : heads_(attrs.Int("num_heads", 0)),
        features_(attrs.Int("rotary_embedding_dim", 0)),
        interleaved_(IsSwitchedOn(attrs, "interleaved")) {
    attrs.Ignore("is_packed_batching");  // It only lifts a check of onnxruntime's.
  }

  Rotation ReadTables(RuntimeContext& rt) const {
    const int rank = rt.Input(0).rank();
    Require(rank == 3 || rank == 4, {"the input has rank ", rank, "; expected 3 or 4"});
    Rotation rotation{rt.Input(2), rt.Input(3), interleaved_};
    RequireRank(rotation.cosines, 2, "cos_cache");
    RequireShape(rotation.sines, rotation.cosines.shape(), "sin_cache");
    if (features_ > 0 && features_ / 2 < rotation.cosines.dim(1)) {
      // onnxruntime reads a table that is wider than the turned features as if it were not.
      const Shape narrow{rotation.cosines.dim(0), features_ / 2};
      rotation.cosines = rotation.cosines.Part(0, narrow);
      rotation.sines = rotation.sines.Part(0, narrow);
    }
    return rotation;
  }

  void SetTurned(RuntimeContext& rt, const Rotation& rotation, const Tensor& x,
                 const Tensor& positions) const {
    // Where all features are turned, the tables tell the size of a head.
    const int64_t size = 2 * rotation.cosines.dim(1);
    const int64_t heads = features_ == 0 && size > 0 ? x.dim(-1) / size : heads_;
    SetOutputAs(rt, 0, rotation.ApplyToInput(rt, x, positions, heads, features_),
                rt.Input(0).type());
  }

 private:
  int64_t heads_;
  int64_t features_;
  bool interleaved_;
};

struct MicrosoftRotaryEmbedding final : RotaryKernel {
  explicit MicrosoftRotaryEmbedding(Attributes& attrs) : RotaryKernel(attrs) {
    attrs.Ignore("scale");  // As onnxruntime does.
  }

  void Run(RuntimeContext& rt) override {
    const Rotation rotation = ReadTables(rt);
    const Tensor& x = rt.Input(0);
    Tensor positions = rt.Input(1);
    if (positions.rank() < 2) {
      const int64_t first = ReadInt(positions, "position_ids");
      positions = MakePositions(rt, x.dim(0), x.dim(-2), [&](int64_t /*item*/, int64_t token) {
        return CheckedAdd(first, token);
      });
    }
    SetTurned(rt, rotation, x, positions);
  }
};

class MRotaryEmbedding final : public RotaryKernel {
 public:
  explicit MRotaryEmbedding(Attributes& attrs)
      : RotaryKernel(attrs),
        sections_(attrs.Ints("mrope_section")),
        scale_(attrs.Float("scale", 1)),
        alternates_(attrs.Bool("mrope_layout", false)) {
    Require(sections_.rank() == 3, {"mrope_section must have 3 entries"});
  }

  void Run(RuntimeContext& rt) override {
    Rotation rotation = ReadTables(rt);
    const Tensor x = FloatCopy(rt, 0);
    const int64_t length = x.dim(-2);
    RequireType(rt.Input(1), kInt64, "position_ids");
    RequireShape(rt.Input(1), {3, x.dim(0), length}, "position_ids");
    const int64_t pairs = rotation.cosines.dim(1);
    Require(sections_[0] >= 0 && sections_[1] >= 0 && sections_[2] >= 0 &&
                CheckedAdd(sections_[0], CheckedAdd(sections_[1], sections_[2])) == pairs,
            {"mrope_section must share out the ", pairs, " pairs that are turned"});
    rotation.cosines = RowsOfTokens(rt, rotation.cosines);
    rotation.sines = RowsOfTokens(rt, rotation.sines);
    const auto own_row = [&](int64_t item, int64_t token) { return item * length + token; };
    SetTurned(rt, rotation, x, MakePositions(rt, x.dim(0), length, own_row));
  }

 private:
  // Which of a token's three positions turns this pair of features.
  int64_t StreamOf(int64_t pair) const {
    if (alternates_) return pair / 3 < sections_[pair % 3] ? pair % 3 : 0;
    if (pair < sections_[0]) return 0;
    return pair < sections_[0] + sections_[1] ? 1 : 2;
  }

  // A float table with a row for each token.
  Tensor RowsOfTokens(RuntimeContext& rt, const Tensor& table) const {
    if (!IsReal(table.type()) || BitsOf(table.type()) < 8) FailType(table.type());
    const int64_t tokens = rt.Input(1).size() / 3;
    const int64_t pairs = table.dim(1);
    const auto* positions = rt.Input(1).Data<int64_t>();
    Tensor rows = rt.Allocate(table.type(), {tokens, pairs});
    for (int64_t i = 0; i < rows.size(); ++i) {
      const int64_t position = positions[StreamOf(i % pairs) * tokens + i / pairs];
      Require(position >= 0 && position < table.dim(0),
              {"position ", position, " is outside the ", table.dim(0), " rows of the cache"});
      CopyElements(table, position * pairs + i % pairs, rows, i, 1);
    }
    rows = Convert(rt, rows, kFloat);
    for (float& entry : rows.MutableValues<float>()) entry *= scale_;
    return rows;
  }

  Shape sections_;
  float scale_;
  bool alternates_;
};

}  // namespace

void RegisterMicrosoftRotaryEmbedding() {
  Register<MicrosoftRotaryEmbedding>("com.microsoft:RotaryEmbedding", {4, 4});
  Register<MRotaryEmbedding>("com.microsoft:MRotaryEmbedding", {4, 4});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
