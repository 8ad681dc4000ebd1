// The options of sessions: those that are read back, and those that change what a session does.
#include "client.h"

namespace {

Ort::SessionOptions With(const char* key, const char* value) {
  Ort::SessionOptions options;
  options.AddConfigEntry(key, value);
  return options;
}

void TestSettings() {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(2).SetInterOpNumThreads(2).SetExecutionMode(ORT_PARALLEL);
  options.DisableCpuMemArena().EnableCpuMemArena().EnableMemPattern().DisableMemPattern();
  options.SetDeterministicCompute(true).AddConfigEntry("session.intra_op.allow_spinning", "0");
  options.AddConfigEntry("mine", "first").AddConfigEntry("mine", "second");
  const Ort::SessionOptions clone = options.Clone();
  options.AddConfigEntry("later", "1");
  Say("entries", clone.GetConfigEntry("mine"), clone.HasConfigEntry("later"),
      options.HasConfigEntry("later"));
  Say("tuned", RunAffine(Open("affine", clone)));
  char room[2];
  size_t size = sizeof room;
  SayCode("little room", api.GetSessionConfigEntry(clone, "mine", room, &size));
  Say("needed", size);
  Try("absent entry", [&] { clone.GetConfigEntry("absent"); });
  Try("empty key", [&] { options.AddConfigEntry("", "1"); });
  for (const size_t length : {1024, 1025, 8192, 8193}) {
    Try("long key", [&] { options.AddConfigEntry(std::string(length, 'k').c_str(), "1"); });
    Try("long value", [&] { options.AddConfigEntry("key", std::string(length, 'v').c_str()); });
  }
  for (const int level : {0, 1, 2, 3, 4, 99}) {
    Try("level", [&] {
      options.SetGraphOptimizationLevel(static_cast<GraphOptimizationLevel>(level));
      Ort::Session session = Open("quantized", options);
      Say("quantized", level, TextOf(Run(session, {{"x", Floats({1, 2}, {1, 2})}})));
    });
  }
  Try("no fallback", [] { Open("affine", With("session.disable_cpu_ep_fallback", "1")); });
  Try("stale shape", [] { Open("stale"); });
  Try("stale shape, strictly",
      [] { Open("stale", With("session.strict_shape_type_inference", "1")); });
#if ORT_API_VERSION >= 26
  Ort::SessionOptions cancelled;
  cancelled.SetLoadCancellationFlag(true);
  Try("cancelled load", [&] { Open("affine", cancelled); });
  cancelled.SetLoadCancellationFlag(false);
  Try("resumed load", [&] { Open("affine", cancelled); });
  OrtKeyValuePairs* entries = nullptr;
  Ort::ThrowOnError(api.GetSessionOptionsConfigEntries(clone, &entries));
  Say("all entries", Ort::KeyValuePairs(entries).GetKeyValuePairs().size());
#endif
}

// First in its process, since onnxruntime sets the mode of the calling thread only once, and for
// good.
void TestDenormals() {
  Ort::SessionOptions options = With("session.set_denormal_as_zero", "1");
  options.SetIntraOpNumThreads(2);
  Ort::Session session = Open("product", options);
  Say("flushed denormals", CountFlushed(session));
}

void TestDimensions() {
  Ort::SessionOptions by_name;
  Ort::ThrowOnError(api.AddFreeDimensionOverrideByName(by_name, "batch", 3));
  SayPorts("by name", Open("affine", by_name));
  Try("another batch", [&] { RunAffine(Open("affine", by_name)); });
  Ort::SessionOptions by_denotation;
  Ort::ThrowOnError(api.AddFreeDimensionOverride(by_denotation, "data_batch", 1));
  SayPorts("by denotation", Open("affine", by_denotation));
}

void TestInitializers() {
  float weights[4] = {0, 1, 1, 0};
  const Ort::Value matrix = Around({2, 2}, weights);
  Ort::SessionOptions shared;
  shared.AddInitializer("w", matrix).AddInitializer("unused", matrix);
  Say("added", RunAffine(Open("affine", shared)));
  Try("added twice", [&] { shared.AddInitializer("w", matrix); });
  Try("added from the library's memory", [&] {
    shared.AddInitializer("bias", Floats({2}, {1, 2}));
  });

  const auto with_external = [&](const std::string& name, const Sizes& shape) {
    std::vector<Ort::Value> values;
    values.push_back(Around(shape, weights));
    Ort::SessionOptions options;
    options.AddExternalInitializers({name}, values);
    return options;
  };
  Ort::Session external = Open("lost/model.onnx", with_external("w", {2, 2}));
  weights[0] = 100;
  Say("external", RunAffine(std::move(external)));
  Try("external of another shape", [&] { Open("lost/model.onnx", with_external("w", {4})); });
  Try("external of another name", [&] { Open("external/model.onnx", with_external("v", {2, 2})); });
  Try("external that is inline", [&] { Open("affine", with_external("w", {2, 2})); });

  const auto with_file = [&](const char* name, size_t size) {
    Ort::SessionOptions options;
    options.AddExternalInitializersFromFilesInMemory({PathOf(name).native()},
                                                     {reinterpret_cast<char*>(weights)}, {size});
    return options;
  };
  Ort::Session in_memory = Open("lost/model.onnx", with_file("w.bin", sizeof weights));
  weights[0] = 200;
  Say("file in memory", RunAffine(std::move(in_memory)));
  Try("short file in memory", [&] { Open("lost/model.onnx", with_file("w.bin", 8)); });
  Try("other file in memory", [&] { Open("lost/model.onnx", with_file("v.bin", sizeof weights)); });
}

void TestSaving() {
  for (const char* name : {"saved.onnx", "saved.ort"}) {
    Ort::SessionOptions options;
    options.SetOptimizedModelFilePath(PathOf(name).c_str());
    Open("affine", options);
    Say(name, RunAffine(Open(name)), ContentOf(name).substr(4, 4) == "ORTM");
  }
  Ort::SessionOptions options =
      With("session.optimized_model_external_initializers_file_name", "saved.data");
  options.AddConfigEntry("session.optimized_model_external_initializers_min_size_in_bytes", "12");
  options.SetOptimizedModelFilePath(ORT_TSTR("split.onnx"));
  Open("affine", options);
  Say("saved with a data file", RunAffine(Open("split")), ContentOf("saved.data").size());
}

// The test reads the files.
void TestProfiling() {
  Ort::AllocatorWithDefaultOptions allocator;
  Ort::SessionOptions options;
  options.EnableProfiling(PathOf("ended").c_str());
  Ort::Session session = Open("product", options);
  const Ort::Value x = Floats({1}, {2});
  for (int run = 0; run < 2; ++run) Run(session, {{"x", x}, {"z", x}});
  const std::string name = session.EndProfilingAllocated(allocator).get();
  Say("profile", name.substr(0, 8), std::filesystem::exists(name),
      session.GetProfilingStartTimeNs() > 0);
  Say("ended twice", session.EndProfilingAllocated(allocator).get());
  options.EnableProfiling(PathOf("released").c_str());
  Open("product", options);
  options.DisableProfiling();
  Ort::Session plain = Open("product", options);
  Say("no profile", plain.EndProfilingAllocated(allocator).get());
#if ORT_API_VERSION >= 26
  Ort::RunOptions run;
  run.EnableProfiling(PathOf("run").c_str());
  Run(plain, {{"x", x}, {"z", x}}, run);
  run.DisableProfiling();
  Run(plain, {{"x", x}, {"z", x}}, run);
#endif
}

}  // namespace

void TestOptions() {
  TestDenormals();
  TestSettings();
  TestDimensions();
  TestInitializers();
  TestSaving();
  TestProfiling();
}
