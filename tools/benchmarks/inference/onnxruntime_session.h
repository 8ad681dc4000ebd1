// onnxruntime through the C library in its Python package, so that no time or memory of Python's is
// charged to it. The package has no headers; the places in the table of functions never change.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <string>
#include <vector>

#include "onnxlight/core/tensor.h"
#include "tools/benchmarks/sample.h"

namespace sample {

// It lives until the process ends, and so frees nothing but the results of its runs.
class OnnxruntimeSession {
 public:
  using Tensor = ONNX_LIGHT_NAMESPACE::core::runtime::Tensor;

  OnnxruntimeSession(const std::string& library, const std::vector<Tensor>& inputs) {
    void* handle = dlopen(library.c_str(), RTLD_NOW);
    Require(handle != nullptr, "open the library of onnxruntime");
    using GetApi = void* const* (*)(uint32_t version);
    functions_ = (*reinterpret_cast<const GetApi* (*)()>(dlsym(handle, "OrtGetApiBase"))())(1);
    Call(kCreateEnv, kLogErrors, "sample", &environment_);
    Call(kGetAllocatorWithDefaultOptions, &allocator_);
    for (const Tensor& input : inputs) inputs_.push_back(ValueOf(input));
  }

  void Load(const std::string& path, int threads) {
    void* options = nullptr;
    Call(kCreateSessionOptions, &options);
    Call(kSetSessionGraphOptimizationLevel, options, kAllOptimizations);
    Call(kSetIntraOpNumThreads, options, threads);
    Call(kCreateSession, environment_, path.c_str(), options, &session_);
    input_names_ = Names(kSessionGetInputCount, kSessionGetInputName);
    output_names_ = Names(kSessionGetOutputCount, kSessionGetOutputName);
    outputs_.resize(output_names_.size());
    Require(input_names_.size() == inputs_.size(), "a file for each input");
  }

  void Run() {
    Call(kRun, session_, static_cast<void*>(nullptr), input_names_.data(), inputs_.data(),
         inputs_.size(), output_names_.data(), outputs_.size(), outputs_.data());
    for (void*& output : outputs_) {
      reinterpret_cast<void (*)(void*)>(functions_[kReleaseValue])(output);
      output = nullptr;
    }
  }

 private:
  enum Function : uint8_t {
    kGetErrorMessage = 2,
    kCreateEnv = 3,
    kCreateSession = 7,
    kRun = 9,
    kCreateSessionOptions = 10,
    kSetSessionGraphOptimizationLevel = 23,
    kSetIntraOpNumThreads = 24,
    kSessionGetInputCount = 30,
    kSessionGetOutputCount = 31,
    kSessionGetInputName = 36,
    kSessionGetOutputName = 37,
    kCreateTensorAsOrtValue = 48,
    kGetTensorMutableData = 51,
    kFillStringTensor = 52,
    kGetAllocatorWithDefaultOptions = 78,
    kReleaseValue = 96,
  };
  static constexpr int kLogErrors = 3;
  static constexpr int kAllOptimizations = 99;

  template <class... Parameters>
  void Call(Function function, Parameters... values) const {
    void* status = reinterpret_cast<void* (*)(Parameters...)>(functions_[function])(values...);
    if (status == nullptr) return;
    Require(false, reinterpret_cast<const char* (*)(void*)>(functions_[kGetErrorMessage])(status));
  }

  void* ValueOf(const Tensor& tensor) const {
    void* value = nullptr;
    Call(kCreateTensorAsOrtValue, allocator_, tensor.shape().data(), tensor.shape().size(),
         static_cast<int>(tensor.type()), &value);
    if (tensor.type() == ONNX_LIGHT_NAMESPACE::core::runtime::kString) {
      std::vector<const char*> texts;
      for (const std::string& text : tensor.Values<std::string>()) texts.push_back(text.c_str());
      Call(kFillStringTensor, value, texts.data(), texts.size());
    } else {
      char* bytes = nullptr;
      Call(kGetTensorMutableData, value, &bytes);
      std::copy_n(static_cast<const char*>(tensor.bytes()), tensor.byte_size(), bytes);
    }
    return value;
  }

  std::vector<char*> Names(Function get_count, Function get_name) const {
    size_t count = 0;
    Call(get_count, session_, &count);
    std::vector<char*> names(count);
    for (size_t i = 0; i < count; ++i) Call(get_name, session_, i, allocator_, &names[i]);
    return names;
  }

  void* const* functions_ = nullptr;
  void* environment_ = nullptr;
  void* allocator_ = nullptr;
  void* session_ = nullptr;
  std::vector<char*> input_names_;
  std::vector<char*> output_names_;
  std::vector<void*> inputs_;
  std::vector<void*> outputs_;
};

}  // namespace sample
