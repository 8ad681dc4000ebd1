// Loading, and what a session tells of its model.
#include <algorithm>

#include "client.h"

namespace {

// It is older than all that the library makes on demand, and so ends after that.
struct {
  Ort::Env env{nullptr};
  Ort::Session session{nullptr};
  std::vector<Ort::Value> outputs;
} until_exit;

Ort::Session OpenBytes(const std::string& name, const Ort::SessionOptions& options = {}) {
  std::string bytes = ContentOf(name);
  Ort::Session session(Environment(), bytes.data(), bytes.size(), options);
  std::fill(bytes.begin(), bytes.end(), 'x');  // The session must not need them any more.
  return session;
}

void SayMetadata(const Ort::ModelMetadata& metadata) {
  Ort::AllocatorWithDefaultOptions allocator;
  Say("metadata", metadata.GetProducerNameAllocated(allocator).get(),
      metadata.GetGraphNameAllocated(allocator).get(), metadata.GetDomainAllocated(allocator).get(),
      metadata.GetDescriptionAllocated(allocator).get(),
      metadata.GetGraphDescriptionAllocated(allocator).get(), metadata.GetVersion());
  std::vector<std::string> entries;
  for (const auto& key : metadata.GetCustomMetadataMapKeysAllocated(allocator)) {
    entries.push_back(std::string(key.get()) + "=" +
                      metadata.LookupCustomMetadataMapAllocated(key.get(), allocator).get());
  }
  std::sort(entries.begin(), entries.end());
  Say("entries", entries,
      metadata.LookupCustomMetadataMapAllocated("absent", allocator) == nullptr);
}

void TestLoading() {
  for (const char* name : {"affine.onnx", "affine.ort", "naïve 模型.onnx"}) {
    Say(std::string("file ") + name, RunAffine(Open(name)));
    Say(std::string("bytes ") + name, RunAffine(OpenBytes(name)));
  }
  Say("external data", RunAffine(Open("external/model.onnx")));
  Say("no options",
      RunAffine({Environment(), PathOf("affine.onnx").c_str(), Ort::SessionOptions(nullptr)}));
  OrtPrepackedWeightsContainer* container = nullptr;
  Ort::ThrowOnError(api.CreatePrepackedWeightsContainer(&container));
  const std::string bytes = ContentOf("affine.onnx");
  Say("container",
      RunAffine({Environment(), PathOf("affine.onnx").c_str(), Ort::SessionOptions(), container}),
      RunAffine({Environment(), bytes.data(), bytes.size(), Ort::SessionOptions(), container}));
  api.ReleasePrepackedWeightsContainer(container);

  for (const char* name : {"absent.onnx", "absent.ort", "lost/model.onnx"})
    Try(name, [&] { Open(name); });
  for (const std::string name :
       {"empty.onnx", "bytes.onnx", "bytes.ort", "operator.onnx", "domain.onnx", "undefined.onnx",
        "cycle.onnx", "output.onnx", "twice.onnx", "count.onnx", "attribute.onnx"}) {
    Try("file bad_" + name, [&] { Open("bad_" + name); });
    Try("bytes bad_" + name, [&] { OpenBytes("bad_" + name); });
  }

  Ort::SessionOptions elsewhere;
  Try("bytes with external data", [&] { OpenBytes("external/model.onnx", elsewhere); });
  elsewhere.AddConfigEntry("session.model_external_initializers_file_folder_path", "external");
  Say("bytes with their folder", RunAffine(OpenBytes("lost/model.onnx", elsewhere)));
  Ort::SessionOptions as_ort;
  as_ort.AddConfigEntry("session.load_model_format", "ORT");
  std::filesystem::copy_file("affine.ort", "affine.bin");
  Say("named format", RunAffine(Open("affine.bin", as_ort)));
  Try("wrong format", [&] { Open("affine", as_ort); });
}

void TestDescriptions() {
  for (const char* name : {"affine", "affine.ort", "inferred"}) SayPorts(name, Open(name));
  for (const char* name : {"affine", "affine.ort", "views"})
    SayMetadata(Open(name).GetModelMetadata());
  const Ort::Session session = Open("affine");
  Ort::AllocatorWithDefaultOptions allocator;
  Try("no such input", [&] { session.GetInputNameAllocated(1, allocator); });
  Try("no such output", [&] { session.GetOutputNameAllocated(2, allocator); });
  Try("no such input's type", [&] { session.GetInputTypeInfo(1); });
  Try("no such output's type", [&] { session.GetOutputTypeInfo(2); });
  const Ort::TypeInfo type = session.GetInputTypeInfo(0);
  const OrtMapTypeInfo* map = nullptr;
  SayCode("tensor as a map", api.CastTypeInfoToMapTypeInfo(type, &map));
  Say("that map", map == nullptr);
}

}  // namespace

void TestSessions() {
  TestLoading();
  TestDescriptions();
  until_exit.env = Ort::Env();
  until_exit.session = Open("affine");
  until_exit.outputs = Run(until_exit.session, {{"x", Floats({1, 2}, {1, 2})}});
}
