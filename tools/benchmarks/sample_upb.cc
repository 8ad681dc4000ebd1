// upb, the C library that Python's protobuf parses with, through its generated tables.
#include <span>

#include "onnx.upb.h"
#include "tools/benchmarks/sample.h"

namespace {

template <class Message, class Element>
std::span<const Element> Repeated(const Element* (*field)(const Message*, size_t*),
                                  const Message* message) {
  size_t count = 0;
  const Element* first = field(message, &count);
  return {first, count};
}

// This and ReadAll look at what those of sample.h do. upb has views, and no std::string.
size_t Glance(upb_StringView text) {
  return text.size == 0 ? 0 : text.size + static_cast<unsigned char>(text.data[text.size - 1]);
}

size_t ReadAttribute(const onnx_AttributeProto* attribute) {
  size_t sum = Glance(onnx_AttributeProto_name(attribute));
  sum += Glance(onnx_AttributeProto_s(attribute));
  if (const onnx_TensorProto* tensor = onnx_AttributeProto_t(attribute)) {
    sum += onnx_TensorProto_raw_data(tensor).size;
  }
  sum +=
      static_cast<size_t>(onnx_AttributeProto_type(attribute) + onnx_AttributeProto_i(attribute));
  sum += onnx_AttributeProto_f(attribute) != 0 ? 1 : 0;
  for (const int64_t value : Repeated(onnx_AttributeProto_ints, attribute)) {
    sum += static_cast<size_t>(value);
  }
  return sum;
}

size_t ReadAll(const onnx_GraphProto* graph) {
  size_t sum = Glance(onnx_GraphProto_name(graph));
  for (const auto* node : Repeated(onnx_GraphProto_node, graph)) {
    sum += Glance(onnx_NodeProto_name(node)) + Glance(onnx_NodeProto_op_type(node));
    for (const auto input : Repeated(onnx_NodeProto_input, node)) sum += Glance(input);
    for (const auto output : Repeated(onnx_NodeProto_output, node)) sum += Glance(output);
    for (const auto* attribute : Repeated(onnx_NodeProto_attribute, node)) {
      sum += ReadAttribute(attribute);
    }
  }
  for (const auto* tensor : Repeated(onnx_GraphProto_initializer, graph)) {
    sum += Glance(onnx_TensorProto_name(tensor));
  }
  for (const auto values :
       {Repeated(onnx_GraphProto_input, graph), Repeated(onnx_GraphProto_output, graph),
        Repeated(onnx_GraphProto_value_info, graph)}) {
    for (const auto* value : values) sum += Glance(onnx_ValueInfoProto_name(value));
  }
  return sum;
}

}  // namespace

int main(int argc, char** argv) {
  using sample::Require;
  const sample::Arguments arguments(argc, argv);
  const std::string bytes = sample::ReadFile(arguments.file);
  const auto parse = [&](upb_Arena* arena) {
    const onnx_ModelProto* model = onnx_ModelProto_parse(bytes.data(), bytes.size(), arena);
    Require(model != nullptr, "parse");
    return model;
  };
  if (const bool reads = arguments.work == "read"; reads || arguments.work == "parse") {
    sample::Measure([&] {
      upb_Arena* arena = upb_Arena_New();
      const onnx_ModelProto* model = parse(arena);
      if (reads) Require(ReadAll(onnx_ModelProto_graph(model)) > 1, "read");
      upb_Arena_Free(arena);
    });
  }
  Require(arguments.work == "serialize", "upb's work is parse, read or serialize");
  const onnx_ModelProto* model = parse(upb_Arena_New());
  upb_Arena* output = nullptr;
  sample::Measure([&] {
    if (output != nullptr) upb_Arena_Free(output);
    output = upb_Arena_New();
    size_t size = 0;
    Require(onnx_ModelProto_serialize(model, output, &size) != nullptr && size == bytes.size(),
            "serialize");
  });
}
