// Loads the library WORK, which has onnxruntime's C API, and runs the model FILE, which takes one
// float as "x" and gives "y". Prints the milliseconds from the library's file to the first result,
// the peak MiB, the milliseconds of a million later calls, and those to a ready session.
#include <dlfcn.h>

#include <algorithm>

#include "onnxlight/c_api/abi.h"
#include "tools/benchmarks/sample.h"

namespace {

class Client {
 public:
  void Load(const sample::Arguments& arguments) {
    void* library = dlopen(arguments.work.c_str(), RTLD_NOW);
    sample::Require(library != nullptr, "load the library");
    api_ = reinterpret_cast<const OrtApiBase* (*)()>(dlsym(library, "OrtGetApiBase"))()->GetApi(14);
    OrtEnv* env = nullptr;
    OrtSessionOptions* options = nullptr;
    Check(api_->CreateEnv(ORT_LOGGING_LEVEL_WARNING, "sample", &env));
    Check(api_->CreateSessionOptions(&options));
    Check(api_->SetIntraOpNumThreads(options, arguments.threads));
    Check(api_->CreateSession(env, arguments.file.c_str(), options, &session_));
    Check(api_->CreateRunOptions(&run_options_));
    Check(api_->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory_));
  }

  // All that a caller does for one result.
  void Call() {
    float x = 2;
    const int64_t size = 1;
    const char* names[] = {"x", "y"};
    OrtValue* input = nullptr;
    OrtValue* output = nullptr;
    void* y = nullptr;
    Check(api_->CreateTensorWithDataAsOrtValue(memory_, &x, sizeof x, &size, 1,
                                               ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &input));
    Check(api_->Run(session_, run_options_, &names[0], &input, 1, &names[1], 1, &output));
    Check(api_->GetTensorMutableData(output, &y));
    sample::Require(*static_cast<float*>(y) == 4, "the result");
    api_->ReleaseValue(input);
    api_->ReleaseValue(output);
  }

 private:
  void Check(const OrtStatus* status) const {
    if (status != nullptr) sample::Require(false, api_->GetErrorMessage(status));
  }

  const OrtApi* api_ = nullptr;
  OrtSession* session_ = nullptr;
  OrtRunOptions* run_options_ = nullptr;
  OrtMemoryInfo* memory_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  const sample::Arguments arguments(argc, argv);
  Client client;
  const double ready = sample::Milliseconds([&] { client.Load(arguments); });
  const double first = ready + sample::Milliseconds([&] { client.Call(); });
  constexpr int kCalls = 1000;
  std::vector<double> batches(51);
  for (double& batch : batches) {
    batch = sample::Milliseconds([&] {
      for (int call = 0; call < kCalls; ++call) client.Call();
    });
  }
  std::ranges::sort(batches);
  const double million = batches[batches.size() / 2] * 1e6 / kCalls;
  std::cout << first << ' ' << sample::PeakMebibytes() << ' ' << million << ' ' << ready
            << std::endl;
  std::_Exit(0);
}
