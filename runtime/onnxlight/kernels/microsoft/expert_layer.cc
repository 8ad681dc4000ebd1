#include "onnxlight/kernels/microsoft/expert_layer.h"

#include "onnxlight/kernels/microsoft/packed_codes.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/microsoft/weight_rows.h"
#include "onnxlight/kernels/toolkit/matrix.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// One expert's share of a tensor that has one for each, as float.
Tensor ShareOf(RuntimeContext& rt, const Tensor& all, int64_t expert, int64_t size) {
  return Convert(rt, all.Part(expert * size, {size}), kFloat);
}

// The zero points of an expert fill whole bytes, and with blocks so do those of each output.
int64_t ZeroPointBytes(const ExpertLayer& layer) {
  if (layer.scales->rank() < 3) return CeilDiv(layer.outputs * layer.bits, 8);
  return layer.outputs * CeilDiv(layer.blocks * layer.bits, 8);
}

int ZeroPointOf(const ExpertLayer& layer, int64_t expert, int64_t output, int64_t block) {
  if (layer.zero_points == nullptr) return 1 << (layer.bits - 1);
  const int64_t bytes = ZeroPointBytes(layer);
  const uint8_t* points = layer.zero_points->Data<uint8_t>() + expert * bytes;
  if (layer.scales->rank() < 3) return CodeAt(points, output, layer.bits);
  return CodeAt(points + output * (bytes / layer.outputs), block, layer.bits);
}

// `scales` are those of the expert.
void DecodeOutput(const ExpertLayer& layer, int64_t expert, int64_t output, const float* scales,
                  float* out) {
  const auto* codes = layer.weights->Data<uint8_t>();
  const int64_t size = layer.depth / layer.blocks;
  int64_t index = (expert * layer.outputs + output) * layer.depth;
  for (int64_t block = 0; block < layer.blocks; ++block) {
    const int zero_point = ZeroPointOf(layer, expert, output, block);
    const float scale = scales[output * layer.blocks + block];
    for (int64_t i = 0; i < size; ++i) {
      *out++ = static_cast<float>(CodeAt(codes, index++, layer.bits) - zero_point) * scale;
    }
  }
}

}  // namespace

int64_t ExpertLayer::WeightCount() const {
  return bits == 0 ? weights->size() : weights->size() * (8 / bits);
}

void ExpertLayer::SetSizes(int64_t expert_count, int64_t output_count, int64_t row_length) {
  outputs = output_count;
  depth = row_length;
  // Only the sizes count: early exporters declared the same bytes with two axes swapped.
  const int64_t rows = CheckedMul(expert_count, outputs);
  Require(WeightCount() == CheckedMul(rows, depth), {"the weights are not ", outputs, " by ", depth,
                                                     " for each of ", expert_count, " experts"});
  if (bias != nullptr) RequireSize(*bias, rows, "the experts' bias");
  if (bits == 0) return;
  RequireType(*weights, kUint8, "the experts' weights");
  Require(scales != nullptr, {"the weights need their scales"});
  blocks = scales->rank() == 3 ? scales->dim(2) : 1;
  Require(blocks > 0 && depth % blocks == 0,
          {"rows of ", depth, " weights do not split into ", blocks, " blocks"});
  RequireSize(*scales, rows * blocks, "the experts' scales");
  if (zero_points == nullptr) return;
  RequireType(*zero_points, kUint8, "the experts' zero points");
  RequireSize(*zero_points, expert_count * ZeroPointBytes(*this), "the experts' zero points");
}

Tensor ExpertLayer::Apply(RuntimeContext& rt, int64_t expert, const Tensor& x) const {
  Tensor y = rt.Zeros(kFloat, {x.dim(0), outputs});
  if (bits == 0) {
    const Tensor matrix = ShareOf(rt, *weights, expert, outputs * depth);
    AddProduct<float>(rt, x.dim(0), outputs, depth, {x.Data<float>(), depth},
                      MatrixView<float>{matrix.Data<float>(), depth}.Transposed(),
                      y.MutableData<float>(), outputs);
  } else {
    const Tensor factors = ShareOf(rt, *scales, expert, outputs * blocks);
    const auto decode = [&](int64_t output, float* row) {
      DecodeOutput(*this, expert, output, factors.Data<float>(), row);
    };
    AddProductWithRows(rt, x, depth, decode, y);
  }
  if (bias != nullptr) AddTo(rt, y, ShareOf(rt, *bias, expert, outputs));
  return y;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
