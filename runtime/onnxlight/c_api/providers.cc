// Execution providers and devices. There is one of each.
#include "onnxlight/c_api/allocator.h"
#include "onnxlight/c_api/key_value_pairs.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/c_api/session.h"

// For an entry of another provider, which fails as in a build of onnxruntime for the CPU.
#define NO_PROVIDER(name) api.name = WithoutProvider
// Nothing of that provider can have been made.
#define NO_PROVIDER_RELEASE(name) api.name = DoNothing
// The same, by a function of its own.
#define NO_PROVIDER_CHECKED(name) SERVE(name)

struct OrtHardwareDevice {};
struct OrtEpDevice {};

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

constexpr OrtHardwareDevice kProcessor;
constexpr OrtEpDevice kCpuDevice;
constexpr const OrtEpDevice* kDevices[] = {&kCpuDevice};
constexpr char kNoProvider[] =
    "that execution provider is not enabled: onnxlight has only CPUExecutionProvider";

template <class... InC>
OrtStatus* ORT_API_CALL WithoutProvider(InC... /*arguments*/) {
  return NewStatus(ORT_FAIL, kNoProvider);
}

const OrtKeyValuePairs* NoPairs() {
  static const OrtKeyValuePairs& pairs = *new OrtKeyValuePairs;
  return &pairs;
}

void GetAvailableProviders(char**& names, int& count) {
  names = AllocateTexts(DefaultAllocator(), {workbench::kCpuProvider});
  count = 1;
}

void ReleaseAvailableProviders(char** names, int count) {
  if (names == nullptr) return;
  const FreeWith release = {&DefaultAllocator()};
  for (int index = 0; index < count; ++index) release(names[index]);
  release(names);
}

void SessionOptionsAppendExecutionProvider(OrtSessionOptions& /*options*/, std::string_view name,
                                           const char* const* /*keys*/,
                                           const char* const* /*values*/, size_t /*count*/) {
  if (name != "CPU" && name != workbench::kCpuProvider)
    RefuseArgument({utils::Quoted(name), ": ", kNoProvider});
}

void GetExecutionProviderApi(std::string_view name, uint32_t /*version*/, const void*& table) {
  table = nullptr;
  RefuseArgument({utils::Quoted(name), ": ", kNoProvider});
}

// Bindings ask for it at their start, so this is no error.
const OrtTrainingApi* GetTrainingApi(uint32_t /*version*/) {
  LogForProcess(ORT_LOGGING_LEVEL_INFO, "GetTrainingApi is not implemented in onnxlight");
  return nullptr;
}

void EnableOrtCustomOps(OrtSessionOptions* /*options*/) {
  Refuse(ErrorClass::kFail, {"onnxruntime-extensions is not built in; register its library"});
}

void GetEpDevices(const OrtEnv& /*env*/, const OrtEpDevice* const*& devices, size_t& count) {
  devices = kDevices;
  count = std::size(kDevices);
}

void SessionOptionsAppendExecutionProvider_V2(OrtSessionOptions& /*options*/, OrtEnv& /*env*/,
                                              const OrtEpDevice* const* devices,
                                              size_t device_count, const char* const* /*keys*/,
                                              const char* const* /*values*/, size_t /*count*/) {
  if (!std::ranges::equal(ArrayAt(devices, device_count), kDevices)) {
    RefuseArgument({"expected the one device that GetEpDevices gives"});
  }
}

void ListDevice(size_t ports, std::span<const OrtEpDevice*> devices) {
  if (devices.size() != ports)
    RefuseArgument({"expected room for ", ports, " devices, got ", devices.size()});
  std::ranges::fill(devices, &kCpuDevice);
}

void SessionGetEpDeviceForInputs(const OrtSession& session, const OrtEpDevice** devices,
                                 size_t count) {
  ListDevice(session.hosted.inputs().size(), ArrayAt(devices, count));
}

void SessionGetEpDeviceForOutputs(const OrtSession& session, const OrtEpDevice** devices,
                                  size_t count) {
  ListDevice(session.hosted.outputs().size(), ArrayAt(devices, count));
}

const char* EpDevice_EpName(const OrtEpDevice* /*device*/) { return workbench::kCpuProvider; }
const char* EpDevice_EpVendor(const OrtEpDevice* /*device*/) { return "onnxlight"; }
const OrtKeyValuePairs* EpDevice_EpMetadata(const OrtEpDevice* /*device*/) { return NoPairs(); }
const OrtKeyValuePairs* EpDevice_EpOptions(const OrtEpDevice* /*device*/) { return NoPairs(); }
const OrtHardwareDevice* EpDevice_Device(const OrtEpDevice* /*device*/) { return &kProcessor; }

const OrtMemoryInfo* EpDevice_MemoryInfo(const OrtEpDevice* /*device*/, OrtDeviceMemoryType type) {
  return type == OrtDeviceMemoryType_DEFAULT ? &kCpuMemory : nullptr;
}

size_t GetNumHardwareDevices(const OrtEnv& /*env*/) { return 1; }

void GetHardwareDevices(const OrtEnv& /*env*/, const OrtHardwareDevice*& first, size_t room) {
  if (room == 0) RefuseArgument({"there is no room for the one device"});
  first = &kProcessor;
}

// 0 and "" are what onnxruntime gives for a processor that it does not know.
OrtHardwareDeviceType HardwareDevice_Type(const OrtHardwareDevice* /*device*/) {
  return OrtHardwareDeviceType_CPU;
}
uint32_t HardwareDevice_VendorId(const OrtHardwareDevice* /*device*/) { return 0; }
const char* HardwareDevice_Vendor(const OrtHardwareDevice* /*device*/) { return ""; }
uint32_t HardwareDevice_DeviceId(const OrtHardwareDevice* /*device*/) { return 0; }
const OrtKeyValuePairs* HardwareDevice_Metadata(const OrtHardwareDevice* /*device*/) {
  return NoPairs();
}

}  // namespace

void ServeProviders(OrtApi& api) {
  SERVE(GetAvailableProviders);
  SERVE(ReleaseAvailableProviders);
  SERVE(SessionOptionsAppendExecutionProvider);
  SERVE(GetEpDevices);
  SERVE(SessionOptionsAppendExecutionProvider_V2);
  SERVE(SessionGetEpDeviceForInputs);
  SERVE(SessionGetEpDeviceForOutputs);
  SERVE(EpDevice_EpName);
  SERVE(EpDevice_EpVendor);
  SERVE(EpDevice_EpMetadata);
  SERVE(EpDevice_EpOptions);
  SERVE(EpDevice_Device);
  SERVE(EpDevice_MemoryInfo);
  SERVE(GetNumHardwareDevices);
  SERVE(GetHardwareDevices);
  SERVE(HardwareDevice_Type);
  SERVE(HardwareDevice_VendorId);
  SERVE(HardwareDevice_Vendor);
  SERVE(HardwareDevice_DeviceId);
  SERVE(HardwareDevice_Metadata);
  ACCEPT(SetEpDynamicOptions);
  ACCEPT(SessionOptionsSetEpSelectionPolicy);  // Every policy falls back to the CPU.

  NO_PROVIDER_CHECKED(GetExecutionProviderApi);
  NO_PROVIDER_CHECKED(GetTrainingApi);
  NO_PROVIDER_CHECKED(EnableOrtCustomOps);
  NO_PROVIDER(SessionOptionsAppendExecutionProvider_CUDA);
  NO_PROVIDER(SessionOptionsAppendExecutionProvider_ROCM);
  NO_PROVIDER(SessionOptionsAppendExecutionProvider_OpenVINO);
  NO_PROVIDER(SessionOptionsAppendExecutionProvider_TensorRT);
  NO_PROVIDER(SetCurrentGpuDeviceId);
  NO_PROVIDER(GetCurrentGpuDeviceId);
  NO_PROVIDER(SessionOptionsAppendExecutionProvider_TensorRT_V2);
  NO_PROVIDER(CreateTensorRTProviderOptions);
  NO_PROVIDER(UpdateTensorRTProviderOptions);
  NO_PROVIDER(GetTensorRTProviderOptionsAsString);
  NO_PROVIDER_RELEASE(ReleaseTensorRTProviderOptions);
  NO_PROVIDER(SessionOptionsAppendExecutionProvider_CUDA_V2);
  NO_PROVIDER(CreateCUDAProviderOptions);
  NO_PROVIDER(UpdateCUDAProviderOptions);
  NO_PROVIDER(GetCUDAProviderOptionsAsString);
  NO_PROVIDER_RELEASE(ReleaseCUDAProviderOptions);
  NO_PROVIDER(SessionOptionsAppendExecutionProvider_MIGraphX);
  NO_PROVIDER(SessionOptionsAppendExecutionProvider_CANN);
  NO_PROVIDER(CreateCANNProviderOptions);
  NO_PROVIDER(UpdateCANNProviderOptions);
  NO_PROVIDER(GetCANNProviderOptionsAsString);
  NO_PROVIDER_RELEASE(ReleaseCANNProviderOptions);
  NO_PROVIDER(SessionOptionsAppendExecutionProvider_Dnnl);
  NO_PROVIDER(CreateDnnlProviderOptions);
  NO_PROVIDER(UpdateDnnlProviderOptions);
  NO_PROVIDER(GetDnnlProviderOptionsAsString);
  NO_PROVIDER_RELEASE(ReleaseDnnlProviderOptions);
  NO_PROVIDER(CreateROCMProviderOptions);
  NO_PROVIDER(UpdateROCMProviderOptions);
  NO_PROVIDER(GetROCMProviderOptionsAsString);
  NO_PROVIDER_RELEASE(ReleaseROCMProviderOptions);
  NO_PROVIDER(UpdateTensorRTProviderOptionsWithValue);
  NO_PROVIDER(GetTensorRTProviderOptionsByName);
  NO_PROVIDER(UpdateCUDAProviderOptionsWithValue);
  NO_PROVIDER(GetCUDAProviderOptionsByName);
  NO_PROVIDER(SessionOptionsAppendExecutionProvider_OpenVINO_V2);
  NO_PROVIDER(SessionOptionsAppendExecutionProvider_VitisAI);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
