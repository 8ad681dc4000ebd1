#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "onnxlight/ir/functions.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

// y = x * scale + shift, for each channel.
struct Affine {
  std::vector<double> scale;
  std::vector<double> shift;
};

bool IsInference(const ir::Node& norm) {
  if (norm.opset() < 7 && norm.Int("is_test", 0) == 0) return false;
  return norm.Int("training_mode", 0) == 0 && norm.Int("spatial", 1) == 1 &&
         norm.output() != nullptr &&
         std::ranges::count(norm.outputs(), nullptr) + 1 == std::ssize(norm.outputs());
}

std::optional<std::vector<double>> PerChannel(const ir::Value* value, int64_t channels) {
  const TensorProto* tensor = value != nullptr ? value->constant() : nullptr;
  if (tensor == nullptr || tensor->dims_size() != 1 || tensor->dims(0) != channels ||
      tensors::InfoOf(tensor->data_type()).category != tensors::Category::kReal) {
    return std::nullopt;
  }
  return tensors::ReadValues<double>(*tensor);
}

// What the bias of the convolution and the normalization do together.
std::optional<Affine> AffineOf(const ir::Node& conv, const ir::Node& norm, int64_t channels) {
  auto scale = PerChannel(norm.input(1), channels);
  auto shift = PerChannel(norm.input(2), channels);
  const auto mean = PerChannel(norm.input(3), channels);
  const auto variance = PerChannel(norm.input(4), channels);
  const auto bias = PerChannel(conv.input(2), channels);
  if (!scale || !shift || !mean || !variance || (conv.input(2) != nullptr && !bias)) return {};
  const double epsilon = norm.Float("epsilon", 1e-5F);
  for (size_t c = 0; c < scale->size(); ++c) {
    (*scale)[c] /= std::sqrt((*variance)[c] + epsilon);
    (*shift)[c] += ((bias ? (*bias)[c] : 0) - (*mean)[c]) * (*scale)[c];
    if (!std::isfinite(static_cast<float>((*scale)[c]))) return {};
  }
  return Affine{std::move(*scale), std::move(*shift)};
}

// The weights of Conv are [M, C/group, ...], and those of ConvTranspose [C, M/group, ...].
template <class T>
TensorProto ScaledWeights(const TensorProto& weights, const std::vector<double>& scale,
                          bool transposed, size_t groups) {
  const utils::ByteSpan source = tensors::RawBytes(weights);
  const size_t count = source.size() / sizeof(T);
  utils::ByteSpan bytes = utils::ByteSpan::Allocate(source.size());
  T* values = reinterpret_cast<T*>(bytes.mutable_data());
  tensors::ConvertValues(weights, source, 0, count, tensors::DataTypeOf<T>(), values);
  const auto rows = static_cast<size_t>(weights.dims(0));
  const size_t columns = transposed ? static_cast<size_t>(weights.dims(1)) : 1;
  const size_t run = count / (rows * columns);
  for (size_t i = 0; i < rows * columns; ++i) {
    const size_t channel = transposed ? i / columns / (rows / groups) * columns + i % columns : i;
    const auto factor = static_cast<T>(scale[channel]);
    for (T& value : std::span(values + i * run, run)) value *= factor;
  }
  TensorProto scaled;
  if constexpr (std::endian::native == std::endian::little) {
    scaled.set_data_type(weights.data_type());
    *scaled.mutable_dims() = weights.dims();
    scaled.set_raw_data(std::move(bytes));
  } else {
    tensors::StoreValues(scaled, weights.data_type(),
                         {weights.dims().begin(), weights.dims().end()}, tensors::DataTypeOf<T>(),
                         values, count);
  }
  return scaled;
}

bool Fold(ir::Node& conv, ir::Node& norm) {
  const TensorProto* weights = conv.input(1) != nullptr ? conv.input(1)->constant() : nullptr;
  if (weights == nullptr || weights->dims_size() < 3) return false;
  // Narrower weights would be rounded a second time, which shows in the results.
  const int32_t type = weights->data_type();
  if (type != TensorProto::FLOAT && type != TensorProto::DOUBLE) return false;
  const bool transposed = conv.Is("ConvTranspose");
  const int64_t groups = conv.Int("group", 1);
  if (tensors::RawBytes(*weights).empty() || groups < 1 || weights->dims(0) % groups != 0)
    return false;
  const int64_t channels = transposed ? weights->dims(1) * groups : weights->dims(0);
  const std::optional<Affine> affine = AffineOf(conv, norm, channels);
  if (!affine) return false;

  const auto scale = type == TensorProto::FLOAT ? ScaledWeights<float> : ScaledWeights<double>;
  TensorProto scaled = scale(*weights, affine->scale, transposed, static_cast<size_t>(groups));
  scaled.set_name(conv.input(1)->name() + "_scaled");
  ir::Graph& graph = conv.graph();
  ir::Value* bias = graph.AddInitializer(
      tensors::MakeTensor(conv.input(1)->name() + "_bias", {channels}, affine->shift, type));
  std::vector<ir::Value*> read = norm.inputs();
  read.insert(read.end(), {conv.input(1), conv.input(2)});
  conv.SetInputs({conv.input(0), graph.AddInitializer(std::move(scaled)), bias});
  conv.SetOutput(0, norm.output());
  graph.Remove(&norm);
  for (ir::Value* value : read) graph.RemoveIfUnused(value);
  return true;
}

}  // namespace

size_t FoldBatchNormalization(ir::Model& model) {
  const ir::FunctionTable functions(model);
  size_t folded = 0;
  for (ir::Graph* graph : AllGraphs(model)) {
    for (ir::Node* norm : graph->nodes()) {
      const ir::Value* input = norm->Is("BatchNormalization") ? norm->input(0) : nullptr;
      ir::Node* conv = input != nullptr && input->sole_user() == norm ? input->producer() : nullptr;
      if (conv != nullptr && (conv->Is("Conv") || conv->Is("ConvTranspose")) &&
          conv->output() == input && functions.IsStandard(*conv) && functions.IsStandard(*norm) &&
          IsInference(*norm) && Fold(*conv, *norm)) {
        ++folded;
      }
    }
  }
  return folded;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
