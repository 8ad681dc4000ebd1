// Tensors, strings, sequences, maps and optionals.
#include <cstring>

#include "client.h"

namespace {

constexpr auto kFloatType = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;

// Through the model "types", which hands each input on.
void TestEveryType() {
  Ort::Session session = Open("types");
  SayPorts("types", session);
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  alignas(8) char bytes[32] = {1, 0, 1, 1, 5, 6, 7, 8};
  const int64_t size = 4;
  std::vector<Ort::AllocatedStringPtr> names;
  std::vector<Ort::Value> inputs;
  std::vector<Feed> feeds;
  for (size_t index = 0; index < session.GetInputCount(); ++index) {
    const auto type = session.GetInputTypeInfo(index).GetTensorTypeAndShapeInfo().GetElementType();
    names.push_back(session.GetInputNameAllocated(index, Ort::AllocatorWithDefaultOptions()));
    inputs.push_back(type == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING
                         ? Strings({"a", "", "ü", "d"})
                         : Ort::Value::CreateTensor(memory, bytes, sizeof bytes, &size, 1, type));
    feeds.push_back({names.back().get(), inputs.back()});
  }
  for (const Ort::Value& output : Run(session, feeds)) {
    const auto type = output.GetTensorTypeAndShapeInfo().GetElementType();
    if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) continue;
    size_t needed = 1;
    OrtValue* smallest = nullptr;
    while (!Ort::Status(api.CreateTensorWithDataAsOrtValue(memory, bytes, needed, &size, 1, type,
                                                           &smallest))
                .IsOK())
      ++needed;
    Say("type", TextOf(output), needed, std::memcmp(output.GetTensorRawData(), bytes, needed));
#if ORT_API_VERSION >= 26
    Say("bytes", output.GetTensorSizeInBytes());
#endif
    api.ReleaseValue(smallest);
  }
}

void TestTensors() {
  Ort::AllocatorWithDefaultOptions allocator;
  Ort::Value matrix = Floats({2, 3}, {1, 2, 3, 4, 5, 6});
  matrix.At<float>({1, 0}) = 9;
  Say("matrix", TextOf(matrix), TextOf(matrix.GetTypeInfo()), matrix.IsSparseTensor());
  Say("scalar and empty", TextOf(Floats({}, {3})), TextOf(Floats({0, 2}, {})),
      TextOf(Around({0}, nullptr)));
  Try("at another rank", [&] { matrix.At<float>({1}); });
  Try("at no element", [&] { matrix.At<float>({1, 3}); });
  Try("at a negative place", [&] { matrix.At<float>({-1, 0}); });
  Try("count of a tensor", [&] { matrix.GetCount(); });
  Try("item of a tensor", [&] { matrix.GetValue(0, allocator); });
  Try("strings of numbers", [&] { matrix.GetStringTensorDataLength(); });
  Try("negative size", [] { Floats({-1}, {}); });
  Try("negative size on my memory", [] { Around({0, -1}, nullptr); });
  Try("overflow", [] { Floats({int64_t{1} << 40, int64_t{1} << 40}, {}); });
  const int64_t size = 3;
  Try("no type", [&] {
    Ort::Value::CreateTensor(allocator, &size, 1, ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED);
  });
  float elements[3] = {};
  Try("small buffer",
      [&] { Ort::Value::CreateTensor(allocator.GetInfo(), elements, 11, &size, 1, kFloatType); });
  Say("on my memory", Around({3}, elements).GetTensorData<float>() == elements);

  OrtTensorTypeAndShapeInfo* made = nullptr;
  Ort::ThrowOnError(api.CreateTensorTypeAndShapeInfo(&made));
  const Ort::TensorTypeAndShapeInfo info(made);
  Say("new info", info.GetElementType(), info.GetShape(), info.GetElementCount());
  const Sizes sizes = {-1, 4, -2};
  const char* names[] = {"n", ""};
  SayCode("sizes under -1", api.SetDimensions(made, sizes.data(), 3));
  SayCode("sizes", api.SetDimensions(made, sizes.data(), 2));
  SayCode("names", api.SetSymbolicDimensions(made, names, 2));
  SayCode("element type", api.SetTensorElementType(made, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8));
  Say("filled info", info.GetElementType(), info.GetShape());
#if ORT_API_VERSION >= 26
  ONNXTensorElementDataType type{};
  const int64_t* shape = nullptr;
  size_t rank = 0;
  SayCode("shape in place",
          api.GetTensorElementTypeAndShapeDataReference(matrix, &type, &shape, &rank));
  Say("that shape", type, Sizes(shape, shape + rank), info.HasShape());
  Try("bytes of strings", [] { Strings({"a"}).GetTensorSizeInBytes(); });
#endif
}

void TestStrings() {
  Ort::Value texts = Strings({"This", "", "is a test"});
  texts.FillStringTensorElement("ünï", 1);
  std::memcpy(texts.GetResizedStringTensorElementBuffer(0, 3), "a\0b", 3);
  std::string content(texts.GetStringTensorDataLength(), ' ');
  std::vector<size_t> offsets(3);
  texts.GetStringTensorContent(content.data(), content.size(), offsets.data(), 3);
  Say("content", content.size(), content.substr(2), offsets, texts.GetStringTensorElementLength(0));
  Try("little room", [&] { texts.GetStringTensorContent(content.data(), 3, offsets.data(), 3); });
  Try("few offsets",
      [&] { texts.GetStringTensorContent(content.data(), content.size(), offsets.data(), 2); });
  Try("little room for one", [&] { texts.GetStringTensorElement(1, 2, content.data()); });
  Try("no such string", [&] { texts.GetStringTensorElementLength(3); });
  Try("fill no such string", [&] { texts.FillStringTensorElement("x", 3); });
  Try("resize no such string", [&] { texts.GetResizedStringTensorElementBuffer(3, 1); });
  const char* one = "x";
  Try("fill with too few", [&] { texts.FillStringTensor(&one, 1); });
  Try("fill numbers", [&] { Floats({1}, {1}).FillStringTensor(&one, 1); });
  Try("address of a string", [&] { texts.At<char>({0}); });
  Ort::Session session = Open("strings");
  Say("strings", TextOf(Run(session, {{"x", Strings({"one", ""})}})));
}

Ort::Value Collect(ONNXType kind, const std::vector<const OrtValue*>& parts) {
  OrtValue* value = nullptr;
  Ort::ThrowOnError(api.CreateValue(parts.data(), parts.size(), kind, &value));
  return Ort::Value(value);
}

void TestCollections() {
  Ort::AllocatorWithDefaultOptions allocator;
  const Ort::Value sequence = Collect(ONNX_TYPE_SEQUENCE, {Floats({1}, {1}), Floats({2}, {2, 3})});
  Say("sequence", TextOf(sequence), TextOf(sequence.GetTypeInfo()));
  sequence.GetValue(0, allocator).At<float>({0}) = 7;
  Say("an item is a copy", TextOf(sequence));
  Ort::Session inserting = Open("sequences");
  SayPorts("sequences", inserting);
  Say("inserted", TextOf(Run(inserting, {{"items", sequence}, {"last", Floats({}, {4})}})));
  Try("tensor for a sequence", [&] {
    Run(inserting, {{"items", Floats({}, {4})}, {"last", Floats({}, {4})}});
  });
  Try("no such item", [&] { sequence.GetValue(2, allocator); });
  Try("shape of a sequence", [&] { sequence.GetTensorTypeAndShapeInfo(); });
  Try("elements of a sequence", [&] { sequence.GetTensorRawData(); });
  Try("writable elements of a sequence",
      [&] { Collect(ONNX_TYPE_SEQUENCE, {Floats({}, {1})}).GetTensorMutableRawData(); });
  Try("memory of a sequence", [&] { sequence.GetTensorMemoryInfo(); });
  Try("strings of a sequence", [&] { sequence.GetStringTensorDataLength(); });
  Try("sequence of nothing", [] { Collect(ONNX_TYPE_SEQUENCE, {}); });
  Try("sequence of two types", [] {
    Collect(ONNX_TYPE_SEQUENCE, {Floats({}, {1}), Strings({"a"})});
  });
  Try("sequence of sequences", [&] { Collect(ONNX_TYPE_SEQUENCE, {sequence}); });
  Try("tensor of tensors", [] { Collect(ONNX_TYPE_TENSOR, {Floats({}, {1})}); });

  const Ort::Value map = Collect(ONNX_TYPE_MAP, {Strings({"c", "a", "c"}), Floats({3}, {1, 2, 3})});
  Say("map", TextOf(map), TextOf(map.GetTypeInfo()));
  Say("other map", TextOf(Collect(ONNX_TYPE_MAP,
                                  {MakeTensor<int64_t>({2}, {5, 4}), Strings({"five", "four"})})));
  Say("sequence of maps", TextOf(Collect(ONNX_TYPE_SEQUENCE, {map, map})));
  Ort::Session mapping = Open("maps");
  SayPorts("maps", mapping);
  const std::vector<Ort::Value> zipped = Run(mapping, {{"x", map}});
  Say("zipped", TextOf(zipped), TextOf(zipped[0].GetTypeInfo()));
  Try("third part of a map", [&] { map.GetValue(2, allocator); });
  Try("map of one part", [] { Collect(ONNX_TYPE_MAP, {Strings({"a"})}); });
  Try("map with float keys", [] { Collect(ONNX_TYPE_MAP, {Floats({1}, {1}), Floats({1}, {1})}); });
  Try("map with too few values", [] {
    Collect(ONNX_TYPE_MAP, {Strings({"a", "b"}), Floats({1}, {1})});
  });
}

void TestOptionals() {
  Ort::Session session = Open("optionals");
  SayPorts("optionals", session);
  Say("given", TextOf(Run(session, {{"x", Floats({2}, {1, 2})}})));
  const std::vector<Ort::Value> empty = Run(session, {});
  Say("left out", TextOf(empty));

  Try("shape of none", [&] { empty[1].GetTensorTypeAndShapeInfo(); });
}

}  // namespace

void TestValues() {
  TestEveryType();
  TestTensors();
  TestStrings();
  TestCollections();
  TestOptionals();
}
