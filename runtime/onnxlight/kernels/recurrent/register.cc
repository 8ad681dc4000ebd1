#include "onnxlight/kernels/recurrent/layer.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

template <CellKind kind>
struct LayerOf final : RecurrentLayer {
  explicit LayerOf(Attributes& attrs) : RecurrentLayer(attrs, kind) {}
};

}  // namespace

void RegisterRecurrentKernels() {
  Register<LayerOf<CellKind::kRnn>>("RNN", {3, 6, 2});
  Register<LayerOf<CellKind::kGru>>("GRU", {3, 6, 2});
  Register<LayerOf<CellKind::kLstm>>("LSTM", {3, 8, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
