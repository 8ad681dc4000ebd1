#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "onnxlight/passes/edit_rules.h"
#include "onnxlight/passes/folding.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

using namespace ir::pattern;

// Narrower weights would be rounded a second time, which shows in the results.
bool AreWideFilters(const ir::Value& weights) {
  const int32_t type = weights.data_type();
  return (type == TensorProto::FLOAT || type == TensorProto::DOUBLE) &&
         weights.constant()->dims_size() >= 3;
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

}  // namespace

Pattern FoldableConvolution() {
  const auto convolution = [](const char* op_type) {
    return Op(op_type, Any("x"), Constant("weights").If(AreWideFilters),
              Constant("bias").OrSkipped())
        .Knowing({"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"});
  };
  const Pattern transposed =
      convolution("ConvTranspose").Knowing({"output_padding", "output_shape"});
  return (convolution("Conv") | transposed).As("convolution");
}

bool FoldIntoConvolution(const Match& match, Affine affine, const FoldOptions& options,
                         Folding& folding) {
  ir::Node& conv = *match.node("convolution");
  ir::Value* filters = match["weights"];
  const TensorProto& weights = *filters->constant();
  const int32_t type = weights.data_type();
  const bool transposed = conv.Is("ConvTranspose");
  const int64_t groups = conv.Int("group", 1);
  const auto bytes = static_cast<int64_t>(tensors::RawBytes(weights).size());
  if (bytes == 0 || groups < 1 || weights.dims(0) % groups != 0) return false;
  const int64_t channels = transposed ? weights.dims(1) * groups : weights.dims(0);
  if (std::ssize(affine.scale) != channels || !JoinBias(match["bias"], type, affine)) return false;

  ir::Graph& graph = conv.graph();
  // Without the suffix of an earlier fold, or the name would grow with each.
  const std::string name = filters->name().substr(0, filters->name().rfind("_scaled"));
  if (std::ranges::any_of(affine.scale, [](double factor) { return factor != 1; })) {
    // Weights that other nodes read too need a copy.
    const int64_t growth = filters->uses().size() > 1 ? bytes : 0;
    if (growth > 0 && folding.growth_bytes + growth > options.max_total_growth_bytes) return false;
    const auto scale = type == TensorProto::FLOAT ? ScaledWeights<float> : ScaledWeights<double>;
    std::optional<TensorProto> scaled = scale(weights, affine.scale, transposed, groups);
    if (!scaled) return false;
    folding.growth_bytes += growth;
    scaled->set_name(name + "_scaled");
    filters = graph.AddInitializer(std::move(*scaled));
    if (folding.on_new_constant) folding.on_new_constant(*filters);
  }
  ir::Value* bias =
      graph.AddInitializer(tensors::MakeTensor(name + "_bias", {channels}, affine.shift, type));
  ir::Node& follower = match.root();
  std::vector<ir::Value*> read = follower.inputs();
  read.insert(read.end(), {match["weights"], match["bias"]});
  conv.SetInputs({match["x"], filters, bias});
  conv.SetOutput(0, follower.output());
  graph.Remove(&follower);
  for (ir::Value* value : read) graph.RemoveIfUnused(value);
  return true;
}

size_t FoldBatchNormalization(ir::Model& model) {
  Folding folding;
  return FoldBatchNormalizationWithin(model, {}, folding);
}

size_t FoldBatchNormalizationWithin(ir::Model& model, const FoldOptions& options,
                                    Folding& folding) {
  static const Pattern pattern = Normalized(FoldableConvolution());
  const EditRules rules(model);
  size_t folded = 0;
  for (const ir::Graph* graph : AllGraphs(model)) {
    for (const ir::Node* node : graph->nodes()) {
      const std::optional<Match> match = Find(pattern, node->output(), rules.standard_nodes());
      std::optional<Affine> affine = match ? AffineOf(*match) : std::nullopt;
      if (affine && FoldIntoConvolution(*match, std::move(*affine), options, folding)) ++folded;
    }
  }
  return folded;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
