// Custom operators: on the C++ wrappers, and from a library.
#include <onnxruntime_lite_custom_op.h>

#include <memory>

#include "client.h"

namespace {

using Ort::Custom::Tensor;

struct InspectKernel {
  InspectKernel(const OrtApi& /*api*/, const OrtKernelInfo* pointer)
      : info(Ort::ConstKernelInfo(pointer).Copy()) {
    Say("attributes", info.GetAttribute<float>("f"), info.GetAttribute<int64_t>("i"),
        info.GetAttribute<std::string>("s"), info.GetAttributes<float>("fs"),
        info.GetAttributes<int64_t>("is"),
        TextOf(info.GetTensorAttribute("t", Ort::AllocatorWithDefaultOptions())));
    Try("absent attribute", [&] { info.GetAttribute<float>("absent"); });
    Try("attribute of another type", [&] { info.GetAttribute<float>("i"); });
    char room[2];
    size_t size = sizeof room;
    SayCode("little room", api.KernelInfoGetAttribute_string(info, "s", room, &size));
    Say("node", size, info.GetNodeName(), info.GetInputCount(), info.GetOutputCount(),
        info.GetInputName(0), info.GetOutputName(0));
    Say("types", TextOf(info.GetInputTypeInfo(0)), TextOf(info.GetInputTypeInfo(1)),
        TextOf(info.GetOutputTypeInfo(0)));
    Try("no such input", [&] { info.GetInputName(2); });
    Try("no such output", [&] { info.GetOutputTypeInfo(1); });
    for (size_t index = 0; index < 2; ++index) {
      int is_constant = -1;
      const Ort::ConstValue constant = info.GetTensorConstantInput(index, &is_constant);
      Say("constant", is_constant, is_constant != 0 ? TextOf(constant) : "");
    }
    OrtAllocator* allocator = nullptr;
    SayCode("the node's allocator",
            api.KernelInfoGetAllocator(pointer, OrtMemTypeDefault, &allocator));
    allocator->Free(allocator, allocator->Alloc(allocator, 16));
    api.ReleaseAllocator(allocator);
    Say("level", info.GetLogger().GetLoggingSeverityLevel());
#if ORT_API_VERSION >= 26
    Say("operator", info.GetOperatorDomain(), info.GetOperatorType(),
        info.GetOperatorSinceVersion(), info.GetAttributes<std::string>("ss"),
        info.GetConfigEntries().GetValue("mine"));
#endif
  }

  void Compute(OrtKernelContext* pointer) const {
    const Ort::KernelContext context(pointer);
    Say("context", context.GetInputCount(), context.GetOutputCount(), TextOf(context.GetInput(0)),
        TextOf(context.GetInput(2)), context.GetGPUComputeStream() == nullptr, info.GetNodeName());
    const Sizes shape = {context.GetInput(0).GetTensorTypeAndShapeInfo().GetShape()[0], 3};
    float* y = context.GetOutput(0, shape).GetTensorMutableData<float>();
    Say("outputs", context.GetOutput(0, shape).GetTensorMutableData<float>() == y,
        TextOf(context.GetOutput(1, shape)));
    Try("output of another shape", [&] { context.GetOutput(0, {1}); });
    const auto fill = [](void* out, size_t index) {
      static_cast<float*>(out)[index] = static_cast<float>(index);
    };
    for (const size_t batches : {0, 4})
      context.ParallelFor(fill, static_cast<size_t>(shape[0] * 3), batches, y);
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
    OrtAllocator* allocator = nullptr;
    SayCode("allocator", api.KernelContext_GetAllocator(pointer, memory, &allocator));
    void* scratch = nullptr;
    SayCode("scratch", api.KernelContext_GetScratchBuffer(pointer, memory, 16, &scratch));
    std::fill_n(static_cast<char*>(scratch), 16, 1);
    allocator->Free(allocator, scratch);
    api.ReleaseAllocator(allocator);
    void* resource = nullptr;
    SayCode("resource", api.KernelContext_GetResource(pointer, 1, 0, &resource));
    SayCode("log",
            context.GetLogger().LogMessage(ORT_LOGGING_LEVEL_ERROR, ORT_TSTR("folder/file.cc"), 12,
                                           "Compute", "from the kernel"));
  }

  Ort::KernelInfo info;
};

struct InspectOp : Ort::CustomOpBase<InspectOp, InspectKernel> {
  void* CreateKernel(const OrtApi& table, const OrtKernelInfo* info) const {
    return new InspectKernel(table, info);
  }
  const char* GetName() const { return "Inspect"; }
  size_t GetInputTypeCount() const { return 2; }
  size_t GetOutputTypeCount() const { return 1; }
  ONNXTensorElementDataType GetInputType(size_t index) const {
    return index == 0 ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT : ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;
  }
  ONNXTensorElementDataType GetOutputType(size_t /*index*/) const {
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  }

  static Ort::Status InferOutputShape(Ort::ShapeInferContext& context) {
    inferred_with =
        std::to_string(context.GetAttrInt("i")) + std::to_string(context.GetAttrFloat("f"));
#if ORT_API_VERSION >= 26
    // In older headers these leak a status, and the first overruns on a newer onnxruntime.
    inferred_with += context.GetAttrString("s") + context.GetAttrStrings("ss").back() +
                     std::to_string(context.GetAttrFloats("fs").back()) +
                     std::to_string(context.GetAttrInts("is").back());
#endif
    return context.SetOutputShape(0, {context.GetInputShape(0)[1], 3});
  }

  static inline std::string inferred_with;
};

// Its first input is required, its second optional, and any more may follow.
struct SumKernel {
  void Compute(OrtKernelContext* pointer) const {
    const Ort::KernelContext context(pointer);
    float sum = 0;
    for (size_t index = 0; index < context.GetInputCount(); ++index) {
      if (const Ort::ConstValue input = context.GetInput(index))
        sum += *input.GetTensorData<float>();
    }
    *context.GetOutput(0, {1}).GetTensorMutableData<float>() = sum;
  }
};

struct SumOp : Ort::CustomOpBase<SumOp, SumKernel> {
  void* CreateKernel(const OrtApi& /*api*/, const OrtKernelInfo* /*info*/) const {
    return new SumKernel;
  }
  const char* GetName() const { return "Sum"; }
  size_t GetInputTypeCount() const { return 3; }
  size_t GetOutputTypeCount() const { return 1; }
  ONNXTensorElementDataType GetInputType(size_t /*index*/) const {
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  }
  ONNXTensorElementDataType GetOutputType(size_t /*index*/) const {
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  }
  OrtCustomOpInputOutputCharacteristic GetInputCharacteristic(size_t index) const {
    return static_cast<OrtCustomOpInputOutputCharacteristic>(index);
  }
  int GetVariadicInputMinArity() const { return 0; }
};

// Its types are open, and here are strings.
struct AnyKernel {
  void Compute(OrtKernelContext* pointer) const {
    const Ort::KernelContext context(pointer);
    context.GetOutput(0, {1}).FillStringTensorElement(
        (context.GetInput(0).GetStringTensorElement(0) + "!").c_str(), 0);
  }
};

struct AnyOp : Ort::CustomOpBase<AnyOp, AnyKernel> {
  void* CreateKernel(const OrtApi& /*api*/, const OrtKernelInfo* /*info*/) const {
    return new AnyKernel;
  }
  const char* GetName() const { return "Any"; }
  size_t GetInputTypeCount() const { return 1; }
  size_t GetOutputTypeCount() const { return 1; }
  ONNXTensorElementDataType GetInputType(size_t /*index*/) const {
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  }
  ONNXTensorElementDataType GetOutputType(size_t /*index*/) const {
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  }
};

template <class T>
void Twice(const Tensor<T>& x, Tensor<T>& y) {
  std::transform(x.Data(), x.Data() + x.NumberOfElement(), y.Allocate(x.Shape()),
                 [](T value) { return 2 * value; });
}

template <class Op, class Kernel, bool kHasStatuses = false>
struct FloatOp : Ort::CustomOpBase<Op, Kernel, kHasStatuses> {
  size_t GetInputTypeCount() const { return 1; }
  size_t GetOutputTypeCount() const { return 1; }
  ONNXTensorElementDataType GetInputType(size_t /*index*/) const {
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  }
  ONNXTensorElementDataType GetOutputType(size_t /*index*/) const {
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  }
};

// Calls the built-in Gemm.
struct NestedKernel {
  static Ort::Op Make(const OrtKernelInfo* info, const char* op_type) {
    const float alpha = 2;
    const int64_t transposed = 1;
    const Ort::OpAttr attributes[] = {{"alpha", &alpha, 1, ORT_OP_ATTR_FLOAT},
                                      {"beta", &alpha, 1, ORT_OP_ATTR_FLOAT},
                                      {"transA", &transposed, 1, ORT_OP_ATTR_INT},
                                      {"transB", &transposed, 1, ORT_OP_ATTR_INT}};
    const char* constraint = "T";
    const ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
    return Ort::Op::Create(info, op_type, "", 13, &constraint, &type, 1, attributes, 4, 2, 1);
  }

  explicit NestedKernel(const OrtKernelInfo* info) : gemm(Make(info, "Gemm")) {
#if ORT_API_VERSION >= 26
    const Ort::OpAttr text("name", "abc", 3, ORT_OP_ATTR_STRING);
    Ort::Value tensor(nullptr);
    Say("attribute", text.GetName(), text.GetType());
    SayCode("attribute as a tensor", text.GetTensorAttributeAsOrtValue(tensor).release());
#endif
    Try("no such built-in operator", [&] { Make(info, "Frobnicate"); });
  }

  void Compute(OrtKernelContext* pointer) {
    const Ort::KernelContext context(pointer);
    const OrtValue* inputs[] = {context.GetInput(0), context.GetInput(0)};
    OrtValue* output = context.GetOutput(0, {2, 2});
    Try("too few inputs", [&] { gemm.Invoke(pointer, inputs, 1, &output, 1); });
    gemm.Invoke(pointer, inputs, 2, &output, 1);
  }

  Ort::Op gemm;
};

struct NestedOp : FloatOp<NestedOp, NestedKernel> {
  void* CreateKernel(const OrtApi& /*api*/, const OrtKernelInfo* info) const {
    return new NestedKernel(info);
  }
  const char* GetName() const { return "Nested"; }
};

struct FailKernel {
  OrtStatus* ComputeV2(OrtKernelContext* /*context*/) const {
    if (when == 2) throw std::runtime_error("thrown");
    return api.CreateStatus(ORT_EP_FAIL, "in a run");
  }

  int64_t when;
};

struct FailOp : FloatOp<FailOp, FailKernel, true> {
  OrtStatus* CreateKernelV2(const OrtApi& /*api*/, const OrtKernelInfo* info, void** kernel) const {
    const auto when = Ort::ConstKernelInfo(info).GetAttribute<int64_t>("when");
    if (when == 0) return api.CreateStatus(ORT_INVALID_ARGUMENT, "at the start");
    *kernel = new FailKernel{when};
    return nullptr;
  }
  const char* GetName() const { return "Fail"; }
};

void ORT_API_CALL HearKernel(void* /*parameter*/, OrtLoggingLevel level, const char* /*category*/,
                             const char* /*id*/, const char* location, const char* message) {
  if (std::string(message) == "from the kernel") Say("logged", level, location);
}

std::string RunOn(const std::string& name, const Ort::SessionOptions& options,
                  const Ort::Value& x) {
  Ort::Session session = Open("custom_" + name, options);
  SayPorts(name, session);
  return TextOf(Run(session, {{"x", x}}));
}

void TestOwnOperators() {
  const InspectOp inspect;
  const SumOp sum;
  const AnyOp any;
  const NestedOp nested;
  const FailOp fail;
  using Ort::Custom::CreateLiteCustomOp;
  using Lite =
      std::unique_ptr<Ort::Custom::OrtLiteCustomFunc<const Tensor<float>&, Tensor<float>&>>;
  using LiteOfIntegers =
      std::unique_ptr<Ort::Custom::OrtLiteCustomFunc<const Tensor<int64_t>&, Tensor<int64_t>&>>;
  const Lite floats(static_cast<Lite::pointer>(
      CreateLiteCustomOp("Twice", "CPUExecutionProvider", Twice<float>)));
  const LiteOfIntegers integers(static_cast<LiteOfIntegers::pointer>(
      CreateLiteCustomOp("Twice", "CPUExecutionProvider", Twice<int64_t>)));
  Ort::CustomOpDomain domain("acme");
  for (const OrtCustomOp* op : std::vector<const OrtCustomOp*>{&inspect, &sum, &any, &nested, &fail,
                                                               floats.get(), integers.get()})
    domain.Add(op);
  Ort::SessionOptions options;
  options.Add(domain)
      .AddConfigEntry("mine", "value")
      .SetIntraOpNumThreads(2)
      .SetLogSeverityLevel(ORT_LOGGING_LEVEL_ERROR);
  Ort::ThrowOnError(api.SetUserLoggingFunction(options, HearKernel, nullptr));

  const Ort::Value matrix = Floats({2, 2}, {-1, 2, 3, 4});
  const Ort::Value one = Floats({1}, {3});
  Say("inspected", RunOn("Inspect", options, matrix));
  Say("inferred with", InspectOp::inferred_with);
  Say("summed", RunOn("Sum", options, one));
  Say("any", RunOn("Any", options, Strings({"text"})));
  Say("nested", RunOn("Nested", options, matrix));
  Ort::Session twice = Open("custom_Twice", options);
  Say("twice", TextOf(Run(twice, {{"x", one},
                                  {"i", MakeTensor<int64_t>({1}, {5})},
                                  {"go", MakeTensor<bool>({}, {true})}})));
  for (const char* name : {"Fail", "Throw", "bad_start", "bad_count", "bad_type", "Negate"}) {
    Try(name, [&] { RunOn(name, options, one); });
  }
  Say("a model without any", RunAffine(Open("affine", options)));

  const Lite relu(
      static_cast<Lite::pointer>(CreateLiteCustomOp("Relu", "CPUExecutionProvider", Twice<float>)));
  Ort::CustomOpDomain standard("");
  standard.Add(relu.get());
  Ort::SessionOptions replacing;
  replacing.Add(standard);
  Say("in place of Relu", RunOn("Relu", replacing, matrix));
}

void TestLibraries() {
  const std::filesystem::path library = std::filesystem::absolute("operators.library");
  const auto open = [&] {
    Ort::SessionOptions options;
    options.RegisterCustomOpsLibrary(library.c_str());
    return Open("custom_Negate", options);
  };
  Ort::Session session = open();
  Say("after its options", TextOf(Run(session, {{"x", Floats({1}, {3})}})));
  Ort::SessionOptions options;
  void* handle = nullptr;
  SayCode("by handle", api.RegisterCustomOpsLibrary(options, library.string().c_str(), &handle));
  Say("with a handle", handle != nullptr, RunOn("Negate", options, Floats({1}, {4})));
  Try("no such library", [&] { options.RegisterCustomOpsLibrary(ORT_TSTR("absent.library")); });
  Try("no such function", [&] { options.RegisterCustomOpsUsingFunction("RegisterNothing"); });
  Try("function", [&] { options.RegisterCustomOpsUsingFunction("RefuseToRegister"); });
}

}  // namespace

// The program exports it.
extern "C" OrtStatus* ORT_API_CALL RefuseToRegister(OrtSessionOptions* /*options*/,
                                                    const OrtApiBase* base) {
  return base->GetApi(ORT_API_VERSION)->CreateStatus(ORT_NO_MODEL, "refused");
}

void TestCustomOperators() {
  TestOwnOperators();
  TestLibraries();
}
