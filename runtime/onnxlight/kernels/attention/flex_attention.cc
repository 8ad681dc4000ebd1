#include <optional>

#include "onnxlight/core/session.h"
#include "onnxlight/kernels/attention/dot_product.h"
#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/attention/register.h"
#include "onnxlight/kernels/normalization/rows.h"
#include "onnxlight/kernels/toolkit/matrix.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// A subgraph from a tensor to another of that type and shape. An absent one changes nothing.
class Modifier {
 public:
  Modifier(Attributes& attrs, const char* name, RuntimeContext& rt) : name_(name) {
    if (!attrs.Has(name)) return;
    const GraphProto& graph = attrs.Graph(name);
    Require(graph.input_size() == 1 && graph.output_size() == 1,
            {name, " must have one input and one output"});
    session_.emplace(graph);
    session_->Prepare(rt);
  }

  Tensor Apply(RuntimeContext& rt, const Tensor& x) const {
    if (!session_) return x;
    // The inputs after the first are what the subgraph reads from the graph around it.
    NamedValues inputs;
    for (const Port& port : session_->inputs()) {
      inputs.emplace(port.name, inputs.empty() ? Value(x) : rt.Get(port.name));
    }
    const NamedValues outputs = session_->Run(inputs, rt);
    const Tensor& y = outputs.begin()->second.tensor();
    RequireType(y, x.type(), name_);
    RequireShape(y, x.shape(), name_);
    return y;
  }

 private:
  const char* name_;
  std::optional<RuntimeSession> session_;
};

class FlexAttention final : public KernelBase {
 public:
  FlexAttention(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : score_mod_(attrs, "score_mod", rt),
        prob_mod_(attrs, "prob_mod", rt),
        precision_(attrs.Type("softmax_precision")) {
    Require(precision_ == kUndefined || IsReal(precision_),
            {"softmax_precision must be a floating-point type"});
    if (attrs.Has("scale")) scale_ = attrs.Float("scale");
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& query = rt.Input(0);
    const Tensor& key = rt.Input(1);
    const Tensor& value = rt.Input(2);
    CheckHeads(query, key, value);
    const DataType precision = precision_ != kUndefined ? precision_ : Widened(query.type());

    Tensor scores = GroupedProduct(rt, query, Transposed(rt, key, {0, 1, 3, 2}));
    Dispatch(Reals(), scores.type(), [&]<class T>() {
      const auto scale = static_cast<T>(ScaleOrDefault(scale_, query.dim(3)));
      for (T& score : scores.MutableValues<T>()) score *= scale;
    });
    scores = score_mod_.Apply(rt, Convert(rt, scores, precision));
    scores = MapRows(rt, scores, {3},
                     [](const auto* x, int64_t count, auto* y) { SoftmaxRow(x, count, y); });
    scores = prob_mod_.Apply(rt, Convert(rt, scores, precision));
    SetOutputAs(rt, 0, GroupedProduct(rt, scores, Convert(rt, value, precision)), query.type());
  }

 private:
  // The heads of `a` that share one of `b` are stacked into one matrix.
  static Tensor GroupedProduct(RuntimeContext& rt, const Tensor& a, const Tensor& b) {
    const Shape stacked{a.dim(0), b.dim(1), a.dim(1) / b.dim(1) * a.dim(2), a.dim(3)};
    return MatrixProduct(rt, a.Reshaped(stacked), b)
        .Reshaped({a.dim(0), a.dim(1), a.dim(2), b.dim(3)});
  }

  Modifier score_mod_;
  Modifier prob_mod_;
  DataType precision_;
  std::optional<float> scale_;
};

}  // namespace

void RegisterFlexAttention() { Register<FlexAttention>("ai.onnx.preview:FlexAttention", {3, 3}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
