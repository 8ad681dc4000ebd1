// Models that multiply by weights.
#pragma once

#include <cmath>

#include "tests/core/graphs.h"

namespace ONNX_LIGHT_NAMESPACE::test {

// Its sums round differently in each order.
inline Tensor Waves(int64_t rows, int64_t columns) {
  Tensor waves(kFloat, {rows, columns});
  float phase = 0;
  for (float& value : waves.MutableValues<float>()) value = std::sin(++phase);
  return waves;
}

// From x to y through `layers` products, each with weights of its own and a Relu.
inline ModelProto Products(int layers, int64_t width) {
  GraphProto graph = Graph({});
  const Tensor weights = Waves(width, width);
  for (int layer = 0; layer < layers; ++layer) {
    const std::string number = std::to_string(layer);
    const std::string next = layer + 1 == layers ? "y" : "x" + std::to_string(layer + 1);
    *graph.add_node() = Node("MatMul", {layer == 0 ? "x" : "x" + number, "w" + number}, {number});
    *graph.add_node() = Node("Relu", {number}, {next});
    TensorProto& proto = *graph.add_initializer() = ToProto(weights, "w" + number);
    proto.set_raw_data(weights.bytes(), weights.byte_size());
  }
  return Model(std::move(graph));
}

}  // namespace ONNX_LIGHT_NAMESPACE::test
