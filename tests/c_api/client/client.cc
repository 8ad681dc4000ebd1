#include "client.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <new>

namespace {

constexpr std::align_val_t kAlignment{64};  // onnxruntime's kernels count on it.

template <class T>
void PrintElements(std::ostream& out, const Ort::ConstValue& tensor) {
  const T* elements = tensor.GetTensorData<T>();
  for (size_t index = 0; index < tensor.GetTensorTypeAndShapeInfo().GetElementCount(); ++index) {
    out << ' ' << +elements[index];
  }
}

void PrintTensor(std::ostream& out, const Ort::ConstValue& tensor) {
  const Ort::TensorTypeAndShapeInfo info = tensor.GetTensorTypeAndShapeInfo();
  out << "tensor " << info.GetElementType() << ' ' << info.GetShape();
  switch (info.GetElementType()) {
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT:
      return PrintElements<float>(out, tensor);
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE:
      return PrintElements<double>(out, tensor);
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32:
      return PrintElements<int32_t>(out, tensor);
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64:
      return PrintElements<int64_t>(out, tensor);
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL:
      return PrintElements<bool>(out, tensor);
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING:
      for (size_t index = 0; index < info.GetElementCount(); ++index)
        out << " '" << tensor.GetStringTensorElement(index) << "'";
      return;
    default:
      return;
  }
}

CountingAllocator& Counting(const OrtAllocator* allocator) {
  return *static_cast<CountingAllocator*>(const_cast<OrtAllocator*>(allocator));
}

}  // namespace

void SayCode(const std::string& label, OrtStatus* status) {
  const Ort::Status owned(status);
  if (status == nullptr) return Say(label, "code", 0);
  Say(label, "code", owned.GetErrorCode(),
      owned.GetErrorMessage().empty() ? "without a message" : "");
  std::cerr << label << ": " << owned.GetErrorMessage() << '\n';
}

void Try(const std::string& label, const std::function<void()>& action) {
  try {
    action();
    SayCode(label, nullptr);
  } catch (const Ort::Exception& error) {
    SayCode(label, api.CreateStatus(error.GetOrtErrorCode(), error.what()));
  }
}

std::string TextOf(const OrtValue* pointer) {
  if (pointer == nullptr) return "null";
  const Ort::ConstValue value(pointer);
  if (!value.HasValue()) return "none";
  std::ostringstream out;
  if (value.IsTensor()) {
    PrintTensor(out, value);
    return out.str();
  }
  ONNXType kind = ONNX_TYPE_UNKNOWN;
  Ort::ThrowOnError(api.GetValueType(pointer, &kind));
  out << "kind " << kind << " {";
  for (size_t index = 0; index < value.GetCount(); ++index) {
    out << ' '
        << TextOf(value.GetValue(static_cast<int>(index), Ort::AllocatorWithDefaultOptions()));
  }
  return out.str() + " }";
}

std::string TextOf(const OrtTypeInfo* pointer) {
  const Ort::ConstTypeInfo type(pointer);
  const char* denotation = nullptr;
  size_t length = 0;
  Ort::ThrowOnError(api.GetDenotationFromTypeInfo(pointer, &denotation, &length));
  std::ostringstream out;
  out << "kind " << type.GetONNXType() << " '" << std::string(denotation, length) << "' ";
  if (type.GetONNXType() == ONNX_TYPE_TENSOR) {
    const auto info = type.GetTensorTypeAndShapeInfo();
    std::vector<const char*> names(info.GetDimensionsCount());
    info.GetSymbolicDimensions(names.data(), names.size());
    out << info.GetElementType() << ' ' << info.GetShape() << names;
  } else if (type.GetONNXType() == ONNX_TYPE_SEQUENCE) {
    out << "of " << TextOf(type.GetSequenceTypeInfo().GetSequenceElementType());
  } else if (type.GetONNXType() == ONNX_TYPE_MAP) {
    out << type.GetMapTypeInfo().GetMapKeyType() << " to "
        << TextOf(type.GetMapTypeInfo().GetMapValueType());
  } else if (type.GetONNXType() == ONNX_TYPE_OPTIONAL) {
    out << "maybe " << TextOf(type.GetOptionalTypeInfo().GetOptionalElementType());
  }
  return out.str();
}

std::string TextOf(const std::vector<Ort::Value>& values) {
  std::string text;
  for (const Ort::Value& value : values) text += TextOf(value) + " ; ";
  return text;
}

Ort::Value Around(const Sizes& shape, float* elements) {
  size_t count = 1;
  for (const int64_t size : shape) count *= static_cast<size_t>(size);
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  return Ort::Value::CreateTensor(memory, elements, count, shape.data(), shape.size());
}

Ort::Value Strings(const std::vector<const char*>& texts) {
  const auto count = static_cast<int64_t>(texts.size());
  Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), &count, 1,
                                              ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING);
  value.FillStringTensor(texts.data(), texts.size());
  return value;
}

std::filesystem::path PathOf(const std::string& name) { return std::filesystem::u8path(name); }

std::string ContentOf(const std::string& name) {
  std::ostringstream content;
  content << std::ifstream(PathOf(name), std::ios::binary).rdbuf();
  return content.str();
}

Ort::Env& Environment() {
  static Ort::Env env(ORT_LOGGING_LEVEL_FATAL, "client");
  return env;
}

Ort::Session Open(const std::string& name, const Ort::SessionOptions& options) {
  return {Environment(),
          PathOf(name.find('.') == std::string::npos ? name + ".onnx" : name).c_str(), options};
}

void SayPorts(const std::string& label, const Ort::Session& session) {
  Ort::AllocatorWithDefaultOptions allocator;
  for (size_t index = 0; index < session.GetInputCount(); ++index) {
    Say(label + " input", session.GetInputNameAllocated(index, allocator).get(),
        TextOf(session.GetInputTypeInfo(index)));
  }
  for (size_t index = 0; index < session.GetOverridableInitializerCount(); ++index) {
    Say(label + " initializer",
        session.GetOverridableInitializerNameAllocated(index, allocator).get(),
        TextOf(session.GetOverridableInitializerTypeInfo(index)));
  }
  for (size_t index = 0; index < session.GetOutputCount(); ++index) {
    Say(label + " output", session.GetOutputNameAllocated(index, allocator).get(),
        TextOf(session.GetOutputTypeInfo(index)));
  }
}

std::vector<Ort::Value> Run(Ort::Session& session, const std::vector<Feed>& feeds,
                            const OrtRunOptions* options) {
  std::vector<const char*> input_names;
  std::vector<const OrtValue*> inputs;
  for (const Feed& feed : feeds) {
    input_names.push_back(feed.name);
    inputs.push_back(feed.value);
  }
  std::vector<Ort::AllocatedStringPtr> names;
  std::vector<const char*> output_names;
  for (size_t index = 0; index < session.GetOutputCount(); ++index) {
    names.push_back(session.GetOutputNameAllocated(index, Ort::AllocatorWithDefaultOptions()));
    output_names.push_back(names.back().get());
  }
  std::vector<OrtValue*> outputs(names.size());
  Ort::ThrowOnError(api.Run(session, options, input_names.data(), inputs.data(), inputs.size(),
                            output_names.data(), outputs.size(), outputs.data()));
  return {outputs.begin(), outputs.end()};
}

std::string RunAffine(Ort::Session session) {
  return TextOf(Run(session, {{"x", Floats({1, 2}, {1, 2})}}));
}

int64_t CountFlushed(Ort::Session& session) {
  constexpr int64_t kCount = 1 << 18;
  const Ort::Value tiny = Floats({kCount}, std::vector<float>(kCount, 1e-20F));
  const std::vector<Ort::Value> squares = Run(session, {{"x", tiny}, {"z", tiny}});
  const auto* bits = static_cast<const uint32_t*>(squares[0].GetTensorRawData());
  return std::count(bits, bits + kCount, 0);
}

CountingAllocator::CountingAllocator() : OrtAllocator() {
  version = 14;
  Alloc = [](OrtAllocator* self, size_t bytes) {
    ++Counting(self).given;
    ++Counting(self).live;
    return operator new(bytes, kAlignment);
  };
  Reserve = Alloc;
  Free = [](OrtAllocator* self, void* address) {
    if (address != nullptr) --Counting(self).live;
    operator delete(address, kAlignment);
  };
  Info = [](const OrtAllocator* self) -> const OrtMemoryInfo* { return Counting(self).memory; };
}

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> parts = {
      {"environments", TestEnvironments}, {"memory", TestMemory},   {"values", TestValues},
      {"sessions", TestSessions},         {"options", TestOptions}, {"runs", TestRuns},
      {"custom", TestCustomOperators}};
  if (argc != 2 || parts.count(argv[1]) == 0) return 2;
  std::cerr << Ort::GetBuildInfoString() << '\n';
  parts.at(argv[1])();
  Say("end", argv[1]);
  return 0;
}
