// Threads share the sessions of the exported models, from before they are prepared.
#include <thread>

#include "onnxlight/core/exchange.h"
#include "onnxlight/core/session.h"
#include "onnxlight/kernels/kernels.h"
#include "tests/support/models.h"
#ifdef ONNXLIGHT_WITH_CPU
#include "onnxlight/cpu/cpu.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

using namespace core::runtime;

std::string BytesOf(const NamedValues& values) {
  std::string bytes;
  for (const auto& [name, value] : values) bytes += ToOptionalProto(value).SerializeAsString();
  return bytes;
}

void ShareModel(const fs::path& folder) {
  const RuntimeSession session = RuntimeSession::Load(folder / "model.onnx");
  NamedValues inputs;
  for (const Port& port : session.inputs()) {
    TensorProto tensor;
    tensor.ParseFromFile(folder /
                         ("test_data_set_0/input_" + std::to_string(inputs.size()) + ".pb"));
    inputs[port.name] = FromProto(tensor);
  }
  std::vector<std::thread> threads(4);
  std::vector<std::string> results(threads.size());
  const auto run = [&](size_t index) {
    RuntimeContext rt;
    rt.set_num_threads(2);
    session.Run(inputs, rt);
    results[index] = BytesOf(session.Run(inputs, rt));
  };
  for (size_t index = 0; index < threads.size(); ++index) threads[index] = std::thread(run, index);
  for (std::thread& thread : threads) thread.join();
  run(0);
  EXPECT_TRUE(results == std::vector(threads.size(), results[0])) << folder;
}

TEST(SharedSession, GivesEachThreadTheResultOfALoneRun) {
  const auto share_all = [] {
    for (const auto& entry : fs::directory_iterator(MODELS)) {
      if (entry.is_directory()) ShareModel(entry.path());
    }
  };
  onnx_kernels::RegisterKernelFunctions();
  share_all();
#ifdef ONNXLIGHT_WITH_CPU
  cpu::RegisterBackend();
  share_all();
#endif
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
