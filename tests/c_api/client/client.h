// A client of onnxruntime's C++ header. It prints what it sees, which must not depend on the
// library that it runs on. Its working folder has the models of client_models.py.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <filesystem>
#include <functional>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

inline const OrtApi& api = *OrtGetApiBase()->GetApi(ORT_API_VERSION);
using Sizes = std::vector<int64_t>;

template <class T>
std::ostream& operator<<(std::ostream& out, const std::vector<T>& items) {
  out << '[';
  for (const T& item : items) out << ' ' << item;
  return out << " ]";
}

// One line. The numbers after a label that starts with ~ may differ by rounding.
template <class... T>
void Say(const std::string& label, const T&... values) {
  std::cout << label << ':';
  ((std::cout << ' ' << values), ...);
  std::cout << std::endl;
}

// Both print the error code, which is 0 for none.
void SayCode(const std::string& label, OrtStatus* status);
void Try(const std::string& label, const std::function<void()>& action);

std::string TextOf(const OrtValue* pointer);
std::string TextOf(const OrtTypeInfo* pointer);
std::string TextOf(const std::vector<Ort::Value>& values);

template <class T>
Ort::Value MakeTensor(const Sizes& shape, const std::vector<T>& elements) {
  Ort::Value value =
      Ort::Value::CreateTensor<T>(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size());
  std::copy(elements.begin(), elements.end(), value.GetTensorMutableData<T>());
  return value;
}

inline Ort::Value Floats(const Sizes& shape, const std::vector<float>& elements) {
  return MakeTensor(shape, elements);
}
// On the caller's memory.
Ort::Value Around(const Sizes& shape, float* elements);
Ort::Value Strings(const std::vector<const char*>& texts);

std::filesystem::path PathOf(const std::string& name);
std::string ContentOf(const std::string& name);
Ort::Env& Environment();
// Of the file NAME, or else NAME.onnx.
Ort::Session Open(const std::string& name, const Ort::SessionOptions& options = {});
void SayPorts(const std::string& label, const Ort::Session& session);

struct Feed {
  const char* name;
  const OrtValue* value;
};

// Gives all the outputs.
std::vector<Ort::Value> Run(Ort::Session& session, const std::vector<Feed>& feeds,
                            const OrtRunOptions* options = nullptr);
// The outputs of a session of the model "affine".
std::string RunAffine(Ort::Session session);

// How many of 2^18 denormal results a session of the model "product" gives as zero.
int64_t CountFlushed(Ort::Session& session);

// Counts what it has given, and what is not back yet.
struct CountingAllocator : OrtAllocator {
  CountingAllocator();

  Ort::MemoryInfo memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  int given = 0;
  int live = 0;
};

void TestEnvironments();
void TestMemory();
void TestValues();
void TestSessions();
void TestOptions();
void TestRuns();
void TestCustomOperators();
