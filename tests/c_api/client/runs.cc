// Runs: plain, bound, in the background, terminated, and from several threads.
#include <atomic>
#include <future>
#include <thread>

#include "client.h"

namespace {

const char* const kX = "x";
const char* const kY = "y";

void TestMisuse() {
  Ort::Session session = Open("affine");
  const Ort::Value x = Floats({1, 2}, {1, 2});
  Say("overridden", TextOf(Run(session, {{"x", x}, {"bias", Floats({2}, {0, 0})}})));
  Try("no input", [&] { Run(session, {}); });
  Try("unknown input", [&] { Run(session, {{"x", x}, {"v", x}}); });
  Try("constant as an input", [&] { Run(session, {{"x", x}, {"w", Floats({2, 2}, {})}}); });
  Try("empty name", [&] { Run(session, {{"", x}}); });
  Try("null name", [&] { Run(session, {{nullptr, x}}); });
  Try("null input", [&] { Run(session, {{"x", nullptr}}); });
  Try("another type", [&] { Run(session, {{"x", MakeTensor<double>({1, 2}, {1, 2})}}); });
  Try("another rank", [&] { Run(session, {{"x", Floats({2}, {1, 2})}}); });
  Try("another size", [&] { Run(session, {{"x", Floats({1, 3}, {1, 2, 3})}}); });
  const char* outputs[] = {"doubled", "doubled", "product"};
  Try("no output", [&] { session.Run({}, &kX, &x, 1, outputs, 0); });
  Try("unknown output", [&] { session.Run({}, &kX, &x, 1, outputs, 3); });
  Say("one output", TextOf(session.Run({}, &kX, &x, 1, outputs, 1)));
  Say("one output twice", TextOf(session.Run({}, &kX, &x, 1, outputs, 2)));

  const Ort::Value matrix = Floats({2, 3}, {1, 2, 3, 4, 5, 6});
  for (const std::string name : {"Add", "MatMul", "Gemm"}) {
    Ort::Session failing = Open("fails_" + name);
    Try(name, [&] { Run(failing, {{"x", matrix}, {"z", Floats({1, 2}, {1, 2})}}); });
  }
  for (const std::string name : {"Reshape", "Expand", "Gather", "GatherND"}) {
    Ort::Session failing = Open("fails_" + name);
    Try(name, [&] { Run(failing, {{"x", matrix}, {"z", MakeTensor<int64_t>({2}, {5, 5})}}); });
  }
}

void TestOwnership() {
  Ort::Session session = Open("views");
  float elements[2] = {1, 2};
  std::vector<Ort::Value> outputs = Run(session, {{"x", Around({2}, elements)}});
  outputs[0].At<float>({0}) = 8;
  outputs[2].At<float>({0}) = 9;
  elements[1] = 7;
  Say("written outputs", TextOf(outputs), elements[0]);
  Say("the next run", TextOf(Run(session, {{"x", Around({2}, elements)}})));
  session = Open("affine");
  Say("after their session", TextOf(outputs));

  const Ort::Value x = Floats({1, 2}, {1, 2});
  Ort::Value buffer = Around({1, 2}, elements);
  session.Run({}, &kX, &x, 1, &kY, &buffer, 1);
  Say("in my buffer", elements[0], elements[1]);
  const auto run_into = [&](Ort::Value other) { session.Run({}, &kX, &x, 1, &kY, &other, 1); };
  Try("buffer of another batch", [&] { run_into(Floats({2, 2}, {})); });
  Try("buffer of another rank", [&] { run_into(Floats({2}, {})); });
  Try("buffer of another type", [&] { run_into(MakeTensor<double>({1, 2}, {})); });
}

void TestBindings() {
  Ort::Session session = Open("affine");
  Ort::IoBinding binding(session);
  Say("nothing bound", binding.GetOutputNames(), binding.GetOutputValues().size());
  float input[2] = {1, 2};
  float output[2] = {};
  binding.BindInput("x", Around({1, 2}, input));
  Try("without outputs", [&] { session.Run({}, binding); });
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  binding.BindOutput("doubled", memory);
  binding.BindOutput("y", memory);
  binding.BindOutput("y", Around({1, 2}, output));
  Say("before a run", TextOf(binding.GetOutputValues()));
  for (int run = 0; run < 2; ++run) {
    binding.SynchronizeInputs();
    session.Run({}, binding);
    binding.SynchronizeOutputs();
    Say("bound", binding.GetOutputNames(), TextOf(binding.GetOutputValues()), output[0]);
    input[0] = 5;
  }
  binding.ClearBoundOutputs();
  binding.BindOutput("doubled", Around({1, 2}, input));
  session.Run({}, binding);
  Say("in place", input[0], input[1]);
  Try("unknown bound input", [&] { binding.BindInput("v", Around({1, 2}, input)); });
  binding.ClearBoundInputs();
  Try("without inputs", [&] { session.Run({}, binding); });
  binding.BindInput("x", Floats({1, 2}, {1, 2}));
  binding.BindOutput("v", memory);
  Try("unknown bound output", [&] { session.Run({}, binding); });
}

std::string RunInBackground(Ort::Session& session, const Ort::Value& x) {
  std::promise<std::string> result;
  const auto report = [](void* promise, OrtValue** outputs, size_t count, OrtStatus* status) {
    const Ort::Status owned(status);
    const std::string text =
        owned.IsOK() ? TextOf(outputs[0]) : std::to_string(owned.GetErrorCode());
    // Moved, since the other thread's promise may end as soon as it has a value.
    std::promise(std::move(*static_cast<std::promise<std::string>*>(promise)))
        .set_value(std::to_string(count) + " " + text);
  };
  std::future<std::string> future = result.get_future();
  const Ort::RunOptions options;
  Ort::Value y(nullptr);
  session.RunAsync(options, &kX, &x, 1, &kY, &y, 1, report, &result);
  return future.get();
}

void TestThreads() {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(3);
  Ort::Session session = Open("affine", options);
  Say("in the background", RunInBackground(session, Floats({1, 2}, {1, 2})));
  Say("failing in the background", RunInBackground(session, Floats({1}, {1})));

  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      const Ort::Value x = Floats({1, 2}, {static_cast<float>(thread), 0});
      const std::string y = TextOf(
          Floats({1, 2}, {static_cast<float>(thread + 10), static_cast<float>(2 * thread + 20)}));
      for (int run = 0; run < 20; ++run) {
        right +=
            TextOf(Run(session, {{"x", x}})[0]) == y && RunInBackground(session, x) == "1 " + y;
        session.GetOutputTypeInfo(0);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  Say("right from threads", right);
  options.SetIntraOpNumThreads(1);
  session = Open("affine", options);
  Try("background of one thread", [&] { RunInBackground(session, Floats({1, 2}, {1, 2})); });
}

void TestTermination() {
  Ort::Session session = Open("endless");
  Ort::RunOptions options;
  Say("run options", options.GetRunTag(), options.GetRunLogSeverityLevel(),
      options.GetRunLogVerbosityLevel());
  options.SetRunTag("tag").SetRunLogSeverityLevel(4).SetRunLogVerbosityLevel(2);
  options.AddConfigEntry("memory.enable_memory_arena_shrinkage", "cpu:0");
  Say("run options, set", options.GetRunTag(), options.GetRunLogSeverityLevel(),
      options.GetRunLogVerbosityLevel());
#if ORT_API_VERSION >= 26
  Say("run entry", options.GetConfigEntry("memory.enable_memory_arena_shrinkage"),
      options.GetConfigEntry("absent") == nullptr);
#endif
  const auto run = [&](int64_t trips, const OrtRunOptions* with) {
    return TextOf(
        Run(session, {{"trips", MakeTensor<int64_t>({}, {trips})}, {"x", Floats({1}, {1})}}, with));
  };
  std::thread terminator([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    options.SetTerminate();
  });
  Try("terminated", [&] { run(INT64_MAX, options); });
  terminator.join();
  Try("still terminated", [&] { run(1, options); });
  Say("with other options", run(3, nullptr));
  options.UnsetTerminate();
  Say("resumed", run(2, options));
}

// Each step's caches are the next one's inputs. One is read and written on the way.
void TestDecoding() {
  Ort::Session session = Open("llama_kv/model.onnx");
  std::vector<Ort::AllocatedStringPtr> names;
  std::vector<Ort::Value> inputs;
  for (size_t index = 0; index < session.GetInputCount(); ++index) {
    names.push_back(session.GetInputNameAllocated(index, Ort::AllocatorWithDefaultOptions()));
    const Sizes shape = session.GetInputTypeInfo(index).GetTensorTypeAndShapeInfo().GetShape();
    inputs.push_back(shape.size() == 4 ? Floats({1, shape[1], 0, shape[3]}, {})
                                       : Ort::Value(nullptr));
  }
  for (int64_t step = 0; step < 6; ++step) {
    inputs[0] = MakeTensor<int64_t>({1, 1}, {step + 3});
    inputs[1] = MakeTensor({1, step + 1}, Sizes(static_cast<size_t>(step + 1), 1));
    inputs[2] = MakeTensor<int64_t>({1, 1}, {step});
    std::vector<Feed> feeds;
    for (size_t index = 0; index < inputs.size(); ++index)
      feeds.push_back({names[index].get(), inputs[index]});
    std::vector<Ort::Value> outputs = Run(session, feeds);
    const float* logits = outputs[0].GetTensorData<float>();
    Say("~logits", std::vector(logits, logits + 8),
        outputs[1].GetTensorTypeAndShapeInfo().GetShape());
    if (step == 3) std::fill_n(outputs[2].GetTensorMutableData<float>(), 16, 5.0F);
    if (step == 5) Say("~older cache", TextOf(inputs[3]), TextOf(outputs[1]));
    std::move(outputs.begin() + 1, outputs.end(), inputs.begin() + 3);
  }
}

}  // namespace

void TestRuns() {
  TestMisuse();
  TestOwnership();
  TestBindings();
  TestThreads();
  TestTermination();
  TestDecoding();
}
