// Written by tools/scripts/make_c_api_header.py, from version 26 of the API.
struct OrtAllocator;
struct OrtApi;
struct OrtArenaCfg;
struct OrtCANNProviderOptions;
struct OrtCUDAProviderOptions;
struct OrtCUDAProviderOptionsV2;
struct OrtCompileApi;
struct OrtCustomHandleType;
struct OrtCustomOp;
struct OrtCustomOpDomain;
struct OrtDeviceEpIncompatibilityDetails;
struct OrtDnnlProviderOptions;
struct OrtEnv;
struct OrtEnvCreationOptions;
struct OrtEpApi;
struct OrtEpAssignedNode;
struct OrtEpAssignedSubgraph;
struct OrtEpDevice;
struct OrtExternalInitializerInfo;
struct OrtGraph;
struct OrtHardwareDevice;
struct OrtInteropApi;
struct OrtIoBinding;
struct OrtKernelContext;
struct OrtKernelInfo;
struct OrtKeyValuePairs;
struct OrtLogger;
struct OrtLoraAdapter;
struct OrtMIGraphXProviderOptions;
struct OrtMapTypeInfo;
struct OrtMemoryInfo;
struct OrtModel;
struct OrtModelEditorApi;
struct OrtModelMetadata;
struct OrtNode;
struct OrtOp;
struct OrtOpAttr;
struct OrtOpenVINOProviderOptions;
struct OrtOptionalTypeInfo;
struct OrtPrepackedWeightsContainer;
struct OrtROCMProviderOptions;
struct OrtRunOptions;
struct OrtSequenceTypeInfo;
struct OrtSession;
struct OrtSessionOptions;
struct OrtShapeInferContext;
struct OrtStatus;
struct OrtSyncStream;
struct OrtTensorRTProviderOptions;
struct OrtTensorRTProviderOptionsV2;
struct OrtTensorTypeAndShapeInfo;
struct OrtThreadPoolCallbacksConfig;
struct OrtThreadingOptions;
struct OrtTrainingApi;
struct OrtTypeInfo;
struct OrtValue;
struct OrtValueInfo;

enum ONNXTensorElementDataType : int {
  ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_COMPLEX64,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_COMPLEX128,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E4M3FN,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E4M3FNUZ,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E5M2,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E5M2FNUZ,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT4,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_INT4,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2,
  ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2,
};

enum ONNXType : int {
  ONNX_TYPE_UNKNOWN,
  ONNX_TYPE_TENSOR,
  ONNX_TYPE_SEQUENCE,
  ONNX_TYPE_MAP,
  ONNX_TYPE_OPAQUE,
  ONNX_TYPE_SPARSETENSOR,
  ONNX_TYPE_OPTIONAL,
};

enum OrtSparseFormat : int {
  ORT_SPARSE_UNDEFINED = 0,
  ORT_SPARSE_COO = 0x1,
  ORT_SPARSE_CSRC = 0x2,
  ORT_SPARSE_BLOCK_SPARSE = 0x4,
};

enum OrtSparseIndicesFormat : int {
  ORT_SPARSE_COO_INDICES,
  ORT_SPARSE_CSR_INNER_INDICES,
  ORT_SPARSE_CSR_OUTER_INDICES,
  ORT_SPARSE_BLOCK_SPARSE_INDICES,
};

enum OrtLoggingLevel : int {
  ORT_LOGGING_LEVEL_VERBOSE,
  ORT_LOGGING_LEVEL_INFO,
  ORT_LOGGING_LEVEL_WARNING,
  ORT_LOGGING_LEVEL_ERROR,
  ORT_LOGGING_LEVEL_FATAL,
};

enum OrtErrorCode : int {
  ORT_OK,
  ORT_FAIL,
  ORT_INVALID_ARGUMENT,
  ORT_NO_SUCHFILE,
  ORT_NO_MODEL,
  ORT_ENGINE_ERROR,
  ORT_RUNTIME_EXCEPTION,
  ORT_INVALID_PROTOBUF,
  ORT_MODEL_LOADED,
  ORT_NOT_IMPLEMENTED,
  ORT_INVALID_GRAPH,
  ORT_EP_FAIL,
  ORT_MODEL_LOAD_CANCELED,
  ORT_MODEL_REQUIRES_COMPILATION,
  ORT_NOT_FOUND,
};

enum OrtOpAttrType : int {
  ORT_OP_ATTR_UNDEFINED = 0,
  ORT_OP_ATTR_INT,
  ORT_OP_ATTR_INTS,
  ORT_OP_ATTR_FLOAT,
  ORT_OP_ATTR_FLOATS,
  ORT_OP_ATTR_STRING,
  ORT_OP_ATTR_STRINGS,
  ORT_OP_ATTR_GRAPH,
  ORT_OP_ATTR_TENSOR,
};

enum GraphOptimizationLevel : int {
  ORT_DISABLE_ALL = 0,
  ORT_ENABLE_BASIC = 1,
  ORT_ENABLE_EXTENDED = 2,
  ORT_ENABLE_LAYOUT = 3,
  ORT_ENABLE_ALL = 99,
};

enum ExecutionMode : int {
  ORT_SEQUENTIAL = 0,
  ORT_PARALLEL = 1,
};

enum OrtLanguageProjection : int {
  ORT_PROJECTION_C = 0,
  ORT_PROJECTION_CPLUSPLUS = 1,
  ORT_PROJECTION_CSHARP = 2,
  ORT_PROJECTION_PYTHON = 3,
  ORT_PROJECTION_JAVA = 4,
  ORT_PROJECTION_WINML = 5,
  ORT_PROJECTION_NODEJS = 6,
};

enum OrtAllocatorType : int {
  OrtInvalidAllocator = -1,
  OrtDeviceAllocator = 0,
  OrtArenaAllocator = 1,
  OrtReadOnlyAllocator = 2,
};

enum OrtMemType : int {
  OrtMemTypeCPUInput = -2,
  OrtMemTypeCPUOutput = -1,
  OrtMemTypeCPU = OrtMemTypeCPUOutput,
  OrtMemTypeDefault = 0,
};

enum OrtDeviceMemoryType : int {
  OrtDeviceMemoryType_DEFAULT = 0,
  OrtDeviceMemoryType_HOST_ACCESSIBLE = 5,
};

enum OrtMemoryInfoDeviceType : int {
  OrtMemoryInfoDeviceType_CPU = 0,
  OrtMemoryInfoDeviceType_GPU = 1,
  OrtMemoryInfoDeviceType_FPGA = 2,
  OrtMemoryInfoDeviceType_NPU = 3,
};

enum OrtHardwareDeviceType : int {
  OrtHardwareDeviceType_CPU,
  OrtHardwareDeviceType_GPU,
  OrtHardwareDeviceType_NPU,
};

enum OrtExecutionProviderDevicePolicy : int {
  OrtExecutionProviderDevicePolicy_DEFAULT,
  OrtExecutionProviderDevicePolicy_PREFER_CPU,
  OrtExecutionProviderDevicePolicy_PREFER_NPU,
  OrtExecutionProviderDevicePolicy_PREFER_GPU,
  OrtExecutionProviderDevicePolicy_MAX_PERFORMANCE,
  OrtExecutionProviderDevicePolicy_MAX_EFFICIENCY,
  OrtExecutionProviderDevicePolicy_MIN_OVERALL_POWER,
};

enum OrtCompiledModelCompatibility : int {
  OrtCompiledModelCompatibility_EP_NOT_APPLICABLE = 0,
  OrtCompiledModelCompatibility_EP_SUPPORTED_OPTIMAL,
  OrtCompiledModelCompatibility_EP_SUPPORTED_PREFER_RECOMPILATION,
  OrtCompiledModelCompatibility_EP_UNSUPPORTED,
};

enum OrtCustomOpInputOutputCharacteristic : int {
  INPUT_OUTPUT_REQUIRED = 0,
  INPUT_OUTPUT_OPTIONAL,
  INPUT_OUTPUT_VARIADIC,
};

using OrtLoggingFunction = void (ORT_API_CALL*)(void*, OrtLoggingLevel, const char*, const char*, const char*, const char*);
using EpSelectionDelegate = OrtStatus* (ORT_API_CALL*)(const OrtEpDevice**, size_t, const OrtKeyValuePairs*, const OrtKeyValuePairs*, const OrtEpDevice**, size_t, size_t*, void*);
using OrtThreadWorkerFn = void (*)(void*);
using OrtCustomThreadHandle = const struct OrtCustomHandleType*;
using OrtCustomCreateThreadFn = OrtCustomThreadHandle (*)(void*, OrtThreadWorkerFn, void*);
using OrtCustomJoinThreadFn = void (*)(OrtCustomThreadHandle);
using RunAsyncCallbackFn = void (*)(void*, OrtValue**, size_t, OrtStatus*);

struct OrtAllocator {
  uint32_t version;
  void* (ORT_API_CALL* Alloc)(OrtAllocator*, size_t);
  void (ORT_API_CALL* Free)(OrtAllocator*, void*);
  const OrtMemoryInfo* (ORT_API_CALL* Info)(const OrtAllocator*);
  void* (ORT_API_CALL* Reserve)(OrtAllocator*, size_t);
  OrtStatus* (ORT_API_CALL* GetStats)(const OrtAllocator*, OrtKeyValuePairs**);
  void* (ORT_API_CALL* AllocOnStream)(OrtAllocator*, size_t, OrtSyncStream*);
  OrtStatus* (ORT_API_CALL* Shrink)(OrtAllocator*);
};

struct OrtApiBase {
  const OrtApi* (ORT_API_CALL* GetApi)(uint32_t);
  const char* (ORT_API_CALL* GetVersionString)();
};

struct OrtCustomOp {
  uint32_t version;
  void* (ORT_API_CALL* CreateKernel)(const OrtCustomOp*, const OrtApi*, const OrtKernelInfo*);
  const char* (ORT_API_CALL* GetName)(const OrtCustomOp*);
  const char* (ORT_API_CALL* GetExecutionProviderType)(const OrtCustomOp*);
  ONNXTensorElementDataType (ORT_API_CALL* GetInputType)(const OrtCustomOp*, size_t);
  size_t (ORT_API_CALL* GetInputTypeCount)(const OrtCustomOp*);
  ONNXTensorElementDataType (ORT_API_CALL* GetOutputType)(const OrtCustomOp*, size_t);
  size_t (ORT_API_CALL* GetOutputTypeCount)(const OrtCustomOp*);
  void (ORT_API_CALL* KernelCompute)(void*, OrtKernelContext*);
  void (ORT_API_CALL* KernelDestroy)(void*);
  OrtCustomOpInputOutputCharacteristic (ORT_API_CALL* GetInputCharacteristic)(const OrtCustomOp*, size_t);
  OrtCustomOpInputOutputCharacteristic (ORT_API_CALL* GetOutputCharacteristic)(const OrtCustomOp*, size_t);
  OrtMemType (ORT_API_CALL* GetInputMemoryType)(const OrtCustomOp*, size_t);
  int (ORT_API_CALL* GetVariadicInputMinArity)(const OrtCustomOp*);
  int (ORT_API_CALL* GetVariadicInputHomogeneity)(const OrtCustomOp*);
  int (ORT_API_CALL* GetVariadicOutputMinArity)(const OrtCustomOp*);
  int (ORT_API_CALL* GetVariadicOutputHomogeneity)(const OrtCustomOp*);
  OrtStatus* (ORT_API_CALL* CreateKernelV2)(const OrtCustomOp*, const OrtApi*, const OrtKernelInfo*, void**);
  OrtStatus* (ORT_API_CALL* KernelComputeV2)(void*, OrtKernelContext*);
  OrtStatus* (ORT_API_CALL* InferOutputShapeFn)(const OrtCustomOp*, OrtShapeInferContext*);
  int (ORT_API_CALL* GetStartVersion)(const OrtCustomOp*);
  int (ORT_API_CALL* GetEndVersion)(const OrtCustomOp*);
  size_t (ORT_API_CALL* GetMayInplace)(int**, int**);
  void (ORT_API_CALL* ReleaseMayInplace)(int*, int*);
  size_t (ORT_API_CALL* GetAliasMap)(int**, int**);
  void (ORT_API_CALL* ReleaseAliasMap)(int*, int*);
};

struct OrtEnvCreationOptions {
  uint32_t version;
  int32_t logging_severity_level;
  const char* log_id;
  OrtLoggingFunction custom_logging_function;
  void* custom_logging_param;
  const OrtThreadingOptions* threading_options;
  const OrtKeyValuePairs* config_entries;
};
