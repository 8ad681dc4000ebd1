#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "onnxlight/passes/batch_normalization.h"
#include "onnxlight/passes/edit_rules.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

using namespace ir::pattern;

// Narrower weights would be rounded a second time, which shows in the results.
bool AreWideFilters(const ir::Value& weights) {
  const int32_t type = weights.data_type();
  return (type == TensorProto::FLOAT || type == TensorProto::DOUBLE) &&
         weights.constant()->dims_size() >= 3;
}

Pattern NormalizedConvolution() {
  const auto convolution = [](const char* op_type) {
    return Op(op_type, Any("x"), Constant("weights").If(AreWideFilters),
              Constant("bias").OrSkipped())
        .Knowing({"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"});
  };
  const Pattern transposed =
      convolution("ConvTranspose").Knowing({"output_padding", "output_shape"});
  return Normalized((convolution("Conv") | transposed).As("convolution"));
}

// The weights of Conv are [M, C/group, ...], and those of ConvTranspose [C, M/group, ...]. Nothing
// if one would overflow, and so make NaN of sums that were finite.
template <class T>
std::optional<TensorProto> ScaledWeights(const TensorProto& weights,
                                         const std::vector<double>& scale, bool transposed,
                                         size_t groups) {
  std::vector<T> values = tensors::ReadValues<T>(weights);
  const auto rows = static_cast<size_t>(weights.dims(0));
  const size_t columns = transposed ? static_cast<size_t>(weights.dims(1)) : 1;
  const size_t run = values.size() / (rows * columns);
  for (size_t i = 0; i < rows * columns; ++i) {
    const size_t channel = transposed ? i / columns / (rows / groups) * columns + i % columns : i;
    const auto factor = static_cast<T>(scale[channel]);
    for (T& value : std::span(&values[i * run], run)) value *= factor;
  }
  if (!std::ranges::all_of(values, [](T value) { return std::isfinite(value); })) return {};
  return tensors::MakeTensor<T>("", {weights.dims().begin(), weights.dims().end()}, values);
}

// Lets the shift do the work of the convolution's bias too. Returns false if they do not fit.
bool JoinBias(const ir::Value* bias, int32_t type, Affine& affine) {
  if (bias == nullptr) return true;
  if (bias->data_type() != type || bias->constant()->dims_size() != 1) return false;
  const std::vector<double> values = tensors::ReadValues<double>(*bias->constant());
  if (values.size() != affine.shift.size()) return false;
  for (size_t c = 0; c < values.size(); ++c) affine.shift[c] += values[c] * affine.scale[c];
  return true;
}

// `spare_bytes` pays for a copy of weights that other nodes read too.
bool FoldIntoConvolution(const Match& match, int64_t& spare_bytes) {
  ir::Node& conv = *match.node("convolution");
  const TensorProto& weights = *match["weights"]->constant();
  const int32_t type = weights.data_type();
  const bool transposed = conv.Is("ConvTranspose");
  const int64_t groups = conv.Int("group", 1);
  const auto bytes = static_cast<int64_t>(tensors::RawBytes(weights).size());
  const int64_t growth = match["weights"]->uses().size() > 1 ? bytes : 0;
  if (bytes == 0 || growth > spare_bytes || groups < 1 || weights.dims(0) % groups != 0)
    return false;
  const int64_t channels = transposed ? weights.dims(1) * groups : weights.dims(0);
  std::optional<Affine> affine = AffineOf(match);
  if (!affine || std::ssize(affine->scale) != channels || !JoinBias(match["bias"], type, *affine)) {
    return false;
  }
  const auto scale = type == TensorProto::FLOAT ? ScaledWeights<float> : ScaledWeights<double>;
  std::optional<TensorProto> scaled = scale(weights, affine->scale, transposed, groups);
  if (!scaled) return false;

  spare_bytes -= growth;
  const std::string& name = match["weights"]->name();
  scaled->set_name(name + "_scaled");
  ir::Graph& graph = conv.graph();
  ir::Value* bias =
      graph.AddInitializer(tensors::MakeTensor(name + "_bias", {channels}, affine->shift, type));
  ir::Node& norm = match.root();
  std::vector<ir::Value*> read = norm.inputs();
  read.insert(read.end(), {match["weights"], match["bias"]});
  conv.SetInputs({match["x"], graph.AddInitializer(std::move(*scaled)), bias});
  conv.SetOutput(0, norm.output());
  graph.Remove(&norm);
  for (ir::Value* value : read) graph.RemoveIfUnused(value);
  return true;
}

}  // namespace

size_t FoldBatchNormalization(ir::Model& model) {
  static const Pattern pattern = NormalizedConvolution();
  const EditRules rules(model);
  int64_t spare_bytes = FoldOptions().max_total_growth_bytes;
  size_t folded = 0;
  for (const ir::Graph* graph : AllGraphs(model)) {
    for (const ir::Node* node : graph->nodes()) {
      const std::optional<Match> match = Find(pattern, node->output(), rules.standard_nodes());
      if (match && FoldIntoConvolution(*match, spare_bytes)) ++folded;
    }
  }
  return folded;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
