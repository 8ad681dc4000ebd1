// Operators that onnxruntime had before ONNX did, or has in another layout. ONNX's own run them.
#include <algorithm>

#include "onnxlight/kernels/microsoft/inner_node.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/matrix.h"
#include "onnxlight/kernels/toolkit/slices.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// A kernel whose inner node, which `Make` describes, needs no arguments and gives its one output.
template <InnerNode (*Make)(Attributes&, RuntimeContext&)>
class Renamed final : public KernelBase {
 public:
  Renamed(Attributes& attrs, int /*opset*/, RuntimeContext& rt) : node_(Make(attrs, rt)) {}
  void Run(RuntimeContext& rt) override { rt.SetOutput(0, node_.Run(rt)); }

 private:
  InnerNode node_;
};

InnerNode MakeGatherNd(Attributes& /*attrs*/, RuntimeContext& rt) {
  return InnerNode(NodeDraft("GatherND", 13).Forwarded(rt, 0).Forwarded(rt, 1));
}

InnerNode MakeGridSample(Attributes& attrs, RuntimeContext& rt) {
  return InnerNode(NodeDraft("GridSample", 16)
                       .Inherited(attrs, {"align_corners", "mode", "padding_mode"})
                       .Forwarded(rt, 0)
                       .Forwarded(rt, 1));
}

InnerNode MakeTrilu(Attributes& attrs, RuntimeContext& rt) {
  return InnerNode(
      NodeDraft("Trilu", 14).Inherited(attrs, {"upper"}).Forwarded(rt, 0).Forwarded(rt, 1));
}

InnerNode MakeDynamicSlice(Attributes& /*attrs*/, RuntimeContext& rt) {
  NodeDraft draft("Slice", 11);
  for (int input = 0; input < 4; ++input) draft.Forwarded(rt, input);
  return InnerNode(draft);
}

class MicrosoftPad final : public KernelBase {
 public:
  MicrosoftPad(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : pad_(NodeDraft("Pad", 13)
                 .Inherited(attrs, {"mode"})
                 .Forwarded(rt, 0)
                 .Argument()
                 .Forwarded(rt, 2)) {}

  // The pads may be a matrix of one row.
  void Run(RuntimeContext& rt) override {
    rt.SetOutput(0, pad_.Run(rt, {rt.Input(1).Reshaped({rt.Input(1).size()})}));
  }

 private:
  InnerNode pad_;
};

class MicrosoftRange final : public KernelBase {
 public:
  MicrosoftRange(Attributes& /*attrs*/, int /*opset*/, RuntimeContext& rt)
      : range_(NodeDraft("Range", 11).Forwarded(rt, 0).Forwarded(rt, 1).Argument()) {}

  void Run(RuntimeContext& rt) override {
    const Tensor one = Convert(rt, Tensor::Of<int32_t>({}, {1}), rt.Input(0).type());
    rt.SetOutput(0, range_.Run(rt, {rt.HasInput(2) ? rt.Input(2) : one}));
  }

 private:
  InnerNode range_;
};

class MicrosoftUnique final : public KernelBase {
 public:
  MicrosoftUnique(Attributes& /*attrs*/, int /*opset*/, RuntimeContext& rt)
      : unique_(NodeDraft("Unique", 11, 4).Int("sorted", 0).Forwarded(rt, 0)) {}

  // It lacks the second output of ONNX's, where each value first occurs.
  void Run(RuntimeContext& rt) override {
    RequireRank(rt.Input(0), 1, "x");
    const Tensors results = unique_.RunForAll(rt);
    rt.SetOutput(0, results[0]);
    rt.SetOutput(1, results[2]);
    rt.SetOutput(2, results[3]);
  }

 private:
  InnerNode unique_;
};

class NhwcMaxPool final : public KernelBase {
 public:
  explicit NhwcMaxPool(Attributes& attrs)
      : pool_(NodeDraft("MaxPool", 22)
                  .Inherited(attrs, {"auto_pad", "ceil_mode", "dilations", "kernel_shape", "pads",
                                     "strides"})
                  .Argument()) {}

  void Run(RuntimeContext& rt) override {
    const Tensor y = pool_.Run(rt, {WithChannelsMoved(rt, rt.Input(0), true)});
    rt.SetOutput(0, WithChannelsMoved(rt, y, false));
  }

 private:
  InnerNode pool_;
};

// The pads of a transposed convolution cut its result.
class ConvTransposeWithDynamicPads final : public KernelBase {
 public:
  ConvTransposeWithDynamicPads(Attributes& attrs, int /*opset*/, RuntimeContext& rt)
      : convolution_(NodeDraft("ConvTranspose", 11)
                         .Inherited(attrs, {"auto_pad", "dilations", "group", "kernel_shape",
                                            "output_padding", "strides"})
                         .Forwarded(rt, 0)
                         .Forwarded(rt, 1)
                         .Forwarded(rt, 3)),
        pads_itself_(attrs.String("auto_pad", "").starts_with("SAME")) {}

  void Run(RuntimeContext& rt) override {
    Tensor y = convolution_.Run(rt);
    if (pads_itself_ || !rt.HasInput(2)) return rt.SetOutput(0, y);
    const int axes = y.rank() - 2;
    RequireSize(rt.Input(2), 2 * int64_t{axes}, "Pads");
    const Shape pads = ReadInts(rt.Input(2), "Pads");
    for (int axis = 0; axis < axes; ++axis) {
      const int64_t before = pads[axis];
      const int64_t after = pads[axes + axis];
      const int64_t length = y.dim(2 + axis);
      Require(before >= 0 && after >= 0 && before <= length - after,
              {"the pads ", before, " and ", after, " do not fit an axis of length ", length});
      y = SliceAlong(rt, y, 2 + axis, before, length - before - after);
    }
    rt.SetOutput(0, y);
  }

 private:
  InnerNode convolution_;
  bool pads_itself_;
};

void ExpandDims(RuntimeContext& rt) {
  Shape shape = rt.Input(0).shape();
  shape.insert(Axis(ReadInt(rt.Input(1), "axis"), shape.rank() + 1), 1);
  rt.SetOutput(0, rt.Input(0).Reshaped(shape));
}

void MatMulInteger16(RuntimeContext& rt) {
  bool is_signed = false;
  for (const DataType type : {rt.Input(0).type(), rt.Input(1).type()}) {
    if (type != kInt16 && type != kUint16) FailType(type);
    is_signed = is_signed || type == kInt16;
  }
  const Tensor y = MatrixProduct(rt, InputAs<int32_t>(rt, 0), InputAs<int32_t>(rt, 1));
  rt.SetOutput(0, y.Reinterpreted(is_signed ? kInt32 : kUint32));
}

// With one device, a copy to or from the host has nothing to do.
void PassOn(RuntimeContext& rt) { rt.SetOutput(0, rt.TakeInput(0)); }

}  // namespace

void RegisterForerunners() {
  Register<ConvTransposeWithDynamicPads>("com.microsoft:ConvTransposeWithDynamicPads", {2, 4});
  Register("com.microsoft:ExpandDims", {2, 2}, ExpandDims);
  Register<Renamed<MakeGatherNd>>("com.microsoft:GatherND", {2, 2});
  Register<Renamed<MakeGridSample>>("com.microsoft:GridSample", {2, 2});
  Register("com.microsoft:MatMulInteger16", {2, 2}, MatMulInteger16);
  Register<NhwcMaxPool>("com.microsoft:NhwcMaxPool", {1, 1});
  Register<MicrosoftPad>("com.microsoft:Pad", {2, 3});
  Register<MicrosoftRange>("com.microsoft:Range", {2, 3});
  Register<Renamed<MakeTrilu>>("com.microsoft:Trilu", {1, 2});
  Register<MicrosoftUnique>("com.microsoft:Unique", {1, 1, 3});
  // onnxruntime keeps these in the default domain.
  Register<Renamed<MakeDynamicSlice>>("DynamicSlice", {3, 4});
  Register("MemcpyFromHost", {1, 1}, PassOn);
  Register("MemcpyToHost", {1, 1}, PassOn);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
