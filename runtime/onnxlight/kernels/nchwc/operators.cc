// The operators that onnxruntime's highest optimization level writes. An image of the shape
// [batch, channels, height, width] lies in memory as [batch, blocks, height, width, block size].
// Each kernel undoes that, runs ONNX's own operator, and lays the result out again.
#include "onnxlight/kernels/microsoft/inner_node.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/microsoft/whole_windows.h"
#include "onnxlight/kernels/nchwc/block_size.h"
#include "onnxlight/kernels/nchwc/register.h"
#include "onnxlight/kernels/toolkit/slices.h"
#include "onnxlight/kernels/toolkit/toolkit.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class BlockedKernel : public KernelBase {
 protected:
  explicit BlockedKernel(RuntimeContext& rt) : block_size_(FindBlockSize(rt)) {}

  int64_t block_size() const { return *block_size_; }

  int64_t BlocksIn(int64_t channels) const {
    Require(channels % block_size() == 0,
            {channels, " channels do not fill blocks of ", block_size()});
    return channels / block_size();
  }

  Tensor Planar(RuntimeContext& rt, const Tensor& x) const {
    RequireRank(x, 4, "X");
    RequireType(x, kFloat, "X");
    const Shape blocked{x.dim(0), BlocksIn(x.dim(1)), x.dim(2), x.dim(3), block_size()};
    return Transposed(rt, x.Reshaped(blocked), {0, 1, 4, 2, 3}).Reshaped(x.shape());
  }

  Tensor Blocked(RuntimeContext& rt, const Tensor& x) const {
    const Shape planar{x.dim(0), BlocksIn(x.dim(1)), block_size(), x.dim(2), x.dim(3)};
    return Transposed(rt, x.Reshaped(planar), {0, 1, 3, 4, 2}).Reshaped(x.shape());
  }

 private:
  std::shared_ptr<const int64_t> block_size_;
};

class ReorderInput final : public BlockedKernel {
 public:
  ReorderInput(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : BlockedKernel(rt), channels_last_(attrs.Bool("channels_last", false)) {}

  // Channels of zeros fill the last block.
  void Run(RuntimeContext& rt) override {
    RequireRank(rt.Input(0), 4, "X");
    RequireType(rt.Input(0), kFloat, "X");
    const Tensor x = channels_last_ ? WithChannelsMoved(rt, rt.Input(0), true) : rt.Input(0);
    Shape shape = x.shape();
    shape[1] = CeilDiv(shape[1], block_size()) * block_size();
    Tensor padded = rt.Zeros(kFloat, shape);
    if (!x.empty())
      CopyStrided(rt, x.shape(), x, {StridesOf(x.shape())}, padded, {StridesOf(shape)});
    rt.SetOutput(0, Blocked(rt, padded));
  }

 private:
  bool channels_last_;
};

class ReorderOutput final : public BlockedKernel {
 public:
  ReorderOutput(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : BlockedKernel(rt),
        channels_(attrs.Int("channels")),
        channels_last_(attrs.Bool("channels_last", false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor x = Planar(rt, rt.Input(0));
    Require(channels_ > 0 && channels_ <= x.dim(1),
            {"channels is ", channels_, ", and X has ", x.dim(1)});
    const Tensor y = SliceAlong(rt, x, 1, 0, channels_);
    rt.SetOutput(0, channels_last_ ? WithChannelsMoved(rt, y, false) : y);
  }

 private:
  int64_t channels_;
  bool channels_last_;
};

class BlockedConv final : public BlockedKernel {
 public:
  BlockedConv(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : BlockedKernel(rt),
        has_groups_(attrs.Int("group", 1) != 1),
        has_constant_weights_(rt.ConstantInput(kWeights) != nullptr),
        activation_(ReadConvActivation(attrs)),
        convolution_(MakeConvolution(attrs, rt)) {
    if (has_constant_weights_) rt.ReleaseConstantInput(kWeights);
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(kImage);
    RequireRank(x, 4, "X");
    // An image of less than one block, as a network's first is, comes as it is.
    const bool is_planar = !has_groups_ && x.dim(1) < block_size();
    const Tensor weights = has_constant_weights_ ? Tensor() : PlanarWeights(rt, rt.Input(kWeights));
    Tensor y =
        WideCopy(rt, Blocked(rt, convolution_.Run(rt, {is_planar ? x : Planar(rt, x), weights})));
    if (rt.HasInput(kSum)) {
      RequireShape(rt.Input(kSum), y.shape(), "Sum");
      AddTo(rt, y, rt.Input(kSum));
    }
    Activate(activation_, y);
    rt.SetOutput(0, y);
  }

 private:
  enum Input : uint8_t { kImage, kWeights, kBias, kSum };

  InnerNode MakeConvolution(Attributes& attrs, RuntimeContext& rt) const {
    NodeDraft draft("Conv", 11);
    draft.Inherited(attrs, {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"});
    draft.Argument();
    if (has_constant_weights_) {
      draft.Constant(PlanarWeights(rt, *rt.ConstantInput(kWeights)));
    } else {
      draft.Argument();
    }
    return InnerNode(draft.Forwarded(rt, kBias));
  }

  // They lie as [output blocks, input blocks, height, width, inputs, outputs]. Inputs that are
  // fewer than a block count as blocks of one.
  Tensor PlanarWeights(RuntimeContext& rt, const Tensor& weights) const {
    RequireRank(weights, 4, "W");
    RequireType(weights, kFloat, "W");
    const bool has_input_blocks = weights.dim(1) >= block_size();
    const Shape blocked{BlocksIn(weights.dim(0)),
                        has_input_blocks ? BlocksIn(weights.dim(1)) : weights.dim(1),
                        weights.dim(2),
                        weights.dim(3),
                        has_input_blocks ? block_size() : 1,
                        block_size()};
    return Transposed(rt, weights.Reshaped(blocked), {0, 5, 1, 4, 2, 3}).Reshaped(weights.shape());
  }

  bool has_groups_;
  bool has_constant_weights_;
  std::optional<Activation> activation_;
  InnerNode convolution_;
};

// An operator that treats each channel alike, as the node that `Make` describes does.
template <InnerNode (*Make)(Attributes&)>
class ChannelwiseKernel final : public BlockedKernel {
 public:
  ChannelwiseKernel(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : BlockedKernel(rt), node_(Make(attrs)), windows_(WholeWindows::Of(attrs)) {}

  void Run(RuntimeContext& rt) override {
    Tensor y = node_.Run(rt, {Planar(rt, rt.Input(0))});
    if (windows_) {
      y = WideCopy(rt, y);
      MultiplyBy(rt, y, windows_->Factors(rt, rt.Input(0).shape()));
    }
    rt.SetOutput(0, Blocked(rt, y));
  }

 private:
  InnerNode node_;
  std::optional<WholeWindows> windows_;
};

InnerNode MakePool(Attributes& attrs) {
  return InnerNode(NodeDraft(attrs.node().op_type(), 22)
                       .Inherited(attrs, {"auto_pad", "ceil_mode", "count_include_pad", "dilations",
                                          "kernel_shape", "pads", "storage_order", "strides"})
                       .Argument());
}

InnerNode MakeResize(Attributes& attrs) {
  const std::vector<int64_t> whole_scales = attrs.Ints("scales");
  Require(whole_scales.size() == 4 && whole_scales[0] == 1 && whole_scales[1] == 1,
          {"scales must be 1, 1 and two more factors"});
  const std::vector<float> scales(whole_scales.begin(), whole_scales.end());
  const char* mapping = "coordinate_transformation_mode";
  return InnerNode(NodeDraft("Resize", 13)
                       .Inherited(attrs, {"mode"})
                       .String(mapping, attrs.String(mapping, "asymmetric"))
                       .String("nearest_mode", "floor")
                       .Argument()
                       .Skipped()
                       .Constant(Tensor::Of<float>({4}, scales)));
}

}  // namespace

void RegisterBlockedOperators() {
  const std::string domain = "com.microsoft.nchwc:";
  Register<ReorderInput>(domain + "ReorderInput", {1, 1});
  Register<ReorderOutput>(domain + "ReorderOutput", {1, 1});
  Register<BlockedConv>(domain + "Conv", {2, 4});
  Register<ChannelwiseKernel<MakeResize>>(domain + "Upsample", {1, 1});
  for (const char* pool : {"AveragePool", "MaxPool", "GlobalAveragePool", "GlobalMaxPool"}) {
    Register<ChannelwiseKernel<MakePool>>(domain + pool, {1, 1});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
