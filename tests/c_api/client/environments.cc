// Versions, statuses, logging, global threads and providers.
#include <algorithm>
#include <utility>

#include "client.h"

namespace {

struct Heard {
  static void ORT_API_CALL Hear(void* self, OrtLoggingLevel level, const char* category,
                                const char* id, const char* /*location*/, const char* /*message*/) {
    static_cast<Heard*>(self)->lines.push_back(std::to_string(level) + " " + category + " " + id);
  }

  std::vector<std::string> lines;
};

void FailARun(const Ort::Env& env, const Ort::SessionOptions& options,
              const OrtRunOptions* run = nullptr) {
  Ort::Session session(env, PathOf("fails_Add.onnx").c_str(), options);
  Try("failing run", [&] {
    Run(session, {{"x", Floats({1, 2}, {})}, {"z", Floats({1, 3}, {})}}, run);
  });
}

void TestLogging() {
  Heard heard;
  Ort::Env env(ORT_LOGGING_LEVEL_ERROR, "first", Heard::Hear, &heard);
  const Ort::Env second(ORT_LOGGING_LEVEL_VERBOSE, "second");
  Say("one environment", static_cast<OrtEnv*>(env) == static_cast<OrtEnv*>(second));
  env.EnableTelemetryEvents().DisableTelemetryEvents();
  Ort::SessionOptions options;
  options.SetLogId("session");
  SayCode("verbosity", api.SetSessionLogVerbosityLevel(options, 1));
  FailARun(env, options);
  Say("heard", std::exchange(heard.lines, {}));
  Ort::RunOptions run;
  run.SetRunTag("tag");
  FailARun(env, options, run);
  Say("heard with a tag", std::exchange(heard.lines, {}));
  run.SetRunLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
  FailARun(env, options, run);
  Say("heard from a quiet run", std::exchange(heard.lines, {}));

  env.UpdateEnvWithCustomLogLevel(ORT_LOGGING_LEVEL_FATAL);
  FailARun(env, options);
  Say("heard in a quiet environment", heard.lines);
  Heard own;
  options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_ERROR);
  SayCode("own logger", api.SetUserLoggingFunction(options, Heard::Hear, &own));
  FailARun(env, options);
  Say("heard by the session's logger", own.lines, heard.lines);
  options.SetLogSeverityLevel(9);
  Try("no such level", [&] { FailARun(env, options); });

  Ort::SessionOptions threadless;
  threadless.DisablePerSessionThreads();
  Try("no global threads", [&] { Ort::Session(env, PathOf("affine.onnx").c_str(), threadless); });
}

void TestGlobalThreads() {
  Ort::ThreadingOptions threading;
  threading.SetGlobalIntraOpNumThreads(2).SetGlobalInterOpNumThreads(1).SetGlobalSpinControl(0);
  Try("spin control", [&] { threading.SetGlobalSpinControl(2); });
  const Ort::Env env(threading, ORT_LOGGING_LEVEL_FATAL, "global");
  Ort::SessionOptions options;
  options.DisablePerSessionThreads();
  Say("on global threads", RunAffine({env, PathOf("affine.onnx").c_str(), options}));
}

void TestGlobalDenormals() {
  Ort::ThreadingOptions threading;
  threading.SetGlobalIntraOpNumThreads(2).SetGlobalDenormalAsZero();
  SayCode("affinity", api.SetGlobalIntraOpThreadAffinity(threading, "1"));
  Heard heard;
  const Ort::Env env(threading, Heard::Hear, &heard, ORT_LOGGING_LEVEL_ERROR, "global");
  Ort::SessionOptions options;
  options.DisablePerSessionThreads().AddConfigEntry("session.set_denormal_as_zero", "1");
  Ort::Session session(env, PathOf("product.onnx").c_str(), options);
  Say("flushed on global threads", CountFlushed(session));
  FailARun(env, options);
  Say("heard from global threads", heard.lines.size());
}

#if ORT_API_VERSION >= 26
void TestCreationOptions() {
  Heard heard;
  OrtEnvCreationOptions options = {ORT_API_VERSION, 7,       "made", Heard::Hear,
                                   &heard,          nullptr, nullptr};
  Try("no such level of an environment", [&] { const Ort::Env env(&options); });
  options.logging_severity_level = ORT_LOGGING_LEVEL_ERROR;
  FailARun(Ort::Env(&options), {});
  Say("heard by those options", heard.lines.size());
}

void TestDevices() {
  const Ort::ConstEpDevice device = Environment().GetEpDevices().back();
  const Ort::ConstHardwareDevice processor = device.Device();
  Say("device", device.EpName(), processor.Type(), device.EpVendor() != nullptr,
      processor.Vendor() != nullptr, device.EpOptions().GetKeyValuePairs().size(),
      device.EpMetadata().GetValue("absent") == nullptr,
      processor.Metadata().GetValue("absent") == nullptr,
      device.GetMemoryInfo(OrtDeviceMemoryType_HOST_ACCESSIBLE) == nullptr);
  size_t count = 0;
  SayCode("count of devices", api.GetNumHardwareDevices(Environment(), &count));
  std::vector<const OrtHardwareDevice*> all(count);
  SayCode("devices", api.GetHardwareDevices(Environment(), all.data(), count));
  Say("the processor among them",
      std::count_if(all.begin(), all.end(), [&](const OrtHardwareDevice* each) {
        return api.HardwareDevice_Type(each) == processor.Type() &&
               api.HardwareDevice_VendorId(each) == processor.VendorId() &&
               api.HardwareDevice_DeviceId(each) == processor.DeviceId();
      }));
  Ort::SessionOptions chosen;
  chosen.AppendExecutionProvider_V2(Environment(), {device}, Ort::KeyValuePairs());
  Say("on that device", RunAffine(Open("affine", chosen)));
  Ort::SessionOptions by_policy;
  by_policy.SetEpSelectionPolicy(OrtExecutionProviderDevicePolicy_PREFER_GPU);
  Say("by policy", RunAffine(Open("affine", by_policy)));
  for (const Ort::SessionOptions& options : {chosen.Clone(), Ort::SessionOptions()}) {
    const Ort::Session session = Open("product", options);
    Say("memory of ports", session.GetMemoryInfoForInputs()[1].GetAllocatorName(),
        session.GetMemoryInfoForOutputs()[0].GetAllocatorName());
    Say("device of ports", session.GetEpDeviceForInputs()[1] != nullptr,
        session.GetEpDeviceForOutputs()[0] != nullptr);
  }
}
#endif

void TestProviders() {
  const std::vector<std::string> providers = Ort::GetAvailableProviders();
  Say("last provider", providers.back());
  Ort::SessionOptions options;
  Try("CUDA", [&] { options.AppendExecutionProvider_CUDA({}); });
  Try("ROCm", [&] { options.AppendExecutionProvider_ROCM({}); });
  Try("TensorRT", [&] { options.AppendExecutionProvider_TensorRT({}); });
  Try("MIGraphX", [&] { options.AppendExecutionProvider_MIGraphX({}); });
  Try("OpenVINO", [&] { options.AppendExecutionProvider_OpenVINO({}); });
  Try("OpenVINO 2", [&] { options.AppendExecutionProvider_OpenVINO_V2({}); });
  Try("VitisAI", [&] { options.AppendExecutionProvider_VitisAI({}); });
  for (const char* name : {"XNNPACK", "QNN", "CoreML", "WebGPU", "Nothing", "CPU"}) {
    Try(name, [&] { options.AppendExecutionProvider(name); });
  }
  OrtCUDAProviderOptionsV2* cuda = nullptr;
  OrtTensorRTProviderOptionsV2* tensorrt = nullptr;
  OrtDnnlProviderOptions* dnnl = nullptr;
  OrtCANNProviderOptions* cann = nullptr;
  OrtROCMProviderOptions* rocm = nullptr;
  SayCode("CUDA options", api.CreateCUDAProviderOptions(&cuda));
  SayCode("TensorRT options", api.CreateTensorRTProviderOptions(&tensorrt));
  SayCode("oneDNN options", api.CreateDnnlProviderOptions(&dnnl));
  SayCode("CANN options", api.CreateCANNProviderOptions(&cann));
  SayCode("ROCm options", api.CreateROCMProviderOptions(&rocm));
  api.ReleaseCUDAProviderOptions(cuda);
  SayCode("GPU", api.SetCurrentGpuDeviceId(0));
  const void* table = nullptr;
  SayCode("DirectML", api.GetExecutionProviderApi("DML", ORT_API_VERSION, &table));
  SayCode("extensions", api.EnableOrtCustomOps(options));
  Say("after all that", RunAffine(Open("affine", options)));
  const char* dynamic[] = {"ep.dynamic.workload_type", "Efficient"};
  Try("dynamic options", [&] { Open("affine").SetEpDynamicOptions(&dynamic[0], &dynamic[1], 1); });
}

}  // namespace

void TestEnvironments() {
  Say("version", OrtGetApiBase()->GetVersionString());
  for (const uint32_t version : {0, 1, 14, 32, 33})
    Say("table", version, OrtGetApiBase()->GetApi(version) != nullptr);
  Say("training", api.GetTrainingApi(ORT_API_VERSION) != nullptr);
  const Ort::Status status("text", ORT_NO_MODEL);
  Say("status", status.GetErrorCode(), status.GetErrorMessage());
  TestGlobalDenormals();  // First, since onnxruntime sets the mode of this thread only once.
  TestLogging();
  TestGlobalThreads();
#if ORT_API_VERSION >= 26
  TestCreationOptions();
  TestDevices();
#endif
  TestProviders();
}
