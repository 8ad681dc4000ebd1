// Lets a kernel run one of ONNX's own operators as a step. The step gets the backend's tuned kernel
// and its packed weights, as a node of the model would.
#pragma once

#include <initializer_list>
#include <memory>
#include <string_view>
#include <vector>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE {
class ModelProto;
namespace core::runtime {
class RuntimeSession;
}
}  // namespace ONNX_LIGHT_NAMESPACE

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Describes the node while the outer kernel is made. Inputs are added in their order.
class ONNX_LIGHT_KERNELS_API NodeDraft {
 public:
  NodeDraft(std::string_view op_type, int opset, int outputs = 1);
  ~NodeDraft();

  // An input that each run is given as an argument.
  NodeDraft& Argument();
  NodeDraft& Constant(const Tensor& value);
  NodeDraft& Skipped();
  // That input of the outer node, be it constant, skipped or neither.
  NodeDraft& Forwarded(RuntimeContext& rt, int outer_input);

  NodeDraft& Int(std::string_view name, int64_t value);
  NodeDraft& String(std::string_view name, std::string_view value);
  // Copies those of the attributes that the outer node has.
  NodeDraft& Inherited(Attributes& attrs, std::initializer_list<std::string_view> names);

 private:
  friend class InnerNode;
  static constexpr int kArgument = -1;

  NodeDraft& Input(int source);

  std::unique_ptr<ModelProto> model_;
  std::vector<int> sources_;  // For each input of the graph: an outer input, or kArgument.
};

class ONNX_LIGHT_KERNELS_API InnerNode {
 public:
  explicit InnerNode(const NodeDraft& draft);
  ~InnerNode();

  // The results may be shared, so they are not to be written.
  Tensors RunForAll(RuntimeContext& rt, std::initializer_list<Tensor> arguments = {}) const;
  Tensor Run(RuntimeContext& rt, std::initializer_list<Tensor> arguments = {}) const {
    return RunForAll(rt, arguments)[0];
  }

 private:
  std::unique_ptr<RuntimeSession> session_;
  std::vector<int> sources_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
