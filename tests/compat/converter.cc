// Written as a converter or optimizer would be, for libprotobuf. It is compiled against both
// libraries, and must write the same bytes. Usage: converter IN OUT
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>
#include <unordered_map>
#include <vector>

#include "onnx.pb.h"

namespace {

namespace protobuf = google::protobuf;

// As llvm::StringRef is.
struct StringRef {
  StringRef(const std::string& text) : data(text.data()), size(text.size()) {}
  StringRef(std::string_view text) : data(text.data()), size(text.size()) {}
  const char* data;
  size_t size;
};

size_t Measure(StringRef bytes) { return bytes.size; }
const std::string& BytesOf(const onnx::TensorProto& tensor) { return tensor.raw_data(); }

void ReadRawData(const onnx::TensorProto& tensor, std::ostream& log) {
  const std::string copied = tensor.raw_data();
  const std::string direct(tensor.raw_data());
  const std::string& bound = tensor.raw_data();
  const std::string_view view = tensor.raw_data();
  std::string assigned;
  assigned = tensor.raw_data();
  assigned += tensor.raw_data();
  std::vector<std::string> kept;
  kept.push_back(tensor.raw_data());
  const std::vector<char> characters(tensor.raw_data().begin(), tensor.raw_data().end());
  const char* pointer = tensor.raw_data().c_str();
  log << tensor.raw_data().size() << tensor.raw_data().empty() << Measure(tensor.raw_data())
      << assigned.size() << (copied == tensor.raw_data()) << (tensor.raw_data() != direct)
      << (tensor.raw_data() == "x") << (bound.data() == BytesOf(tensor).data()) << (view == kept[0])
      << characters.size() << std::strlen(pointer) << tensor.raw_data().substr(0, 3)
      << (tensor.raw_data() + "x").size();
}

void WriteRawData(onnx::TensorProto& tensor, onnx::TensorProto& twin) {
  std::string* bytes = tensor.mutable_raw_data();
  twin = tensor;
  bytes->resize(8);
  const float value = 1.5F;
  std::memcpy(bytes->data(), &value, sizeof value);
  bytes->append(twin.raw_data(), 0, 4);
  std::string swapped(5, 's');
  twin.mutable_raw_data()->swap(swapped);
  twin.set_raw_data(std::move(swapped));
  tensor.add_string_data(tensor.raw_data());
  std::unique_ptr<std::string> released(twin.release_raw_data());
  twin.set_raw_data(&value, sizeof value);
  twin.set_doc_string(twin.raw_data().empty() ? "empty" : "full");
  twin.set_raw_data(tensor.raw_data());
  twin.mutable_raw_data()->assign("twin");
  tensor.set_allocated_raw_data(released.release());
}

void RemoveIdentities(onnx::GraphProto& graph) {
  std::unordered_map<std::string, std::string> renamed;
  protobuf::RepeatedPtrField<onnx::NodeProto>* nodes = graph.mutable_node();
  for (onnx::NodeProto& node : *nodes) {
    for (std::string& input : *node.mutable_input()) {
      if (renamed.count(input) != 0) input = renamed[input];
    }
    if (node.op_type() == "Identity") renamed[node.output(0)] = node.input(0);
  }
  nodes->erase(std::remove_if(nodes->begin(), nodes->end(),
                              [](const auto& node) { return node.op_type() == "Identity"; }),
               nodes->end());
}

void LiftConstants(onnx::GraphProto& graph) {
  for (int i = graph.node_size() - 1; i >= 0; --i) {
    onnx::NodeProto* node = graph.mutable_node(i);
    if (node->op_type() != "Constant" || !node->attribute(0).has_t()) continue;
    onnx::TensorProto* value = node->mutable_attribute(0)->release_t();
    value->set_allocated_name(node->mutable_output()->ReleaseLast());
    graph.mutable_initializer()->AddAllocated(value);
    graph.mutable_node()->DeleteSubrange(i, 1);
  }
  std::stable_sort(graph.mutable_initializer()->begin(), graph.mutable_initializer()->end(),
                   [](const auto& a, const auto& b) { return a.name() < b.name(); });
}

void WrapInIf(onnx::ModelProto& model) {
  auto outer = std::make_unique<onnx::GraphProto>();
  if (!protobuf::TextFormat::ParseFromString("node { op_type: 'If' attribute { type: GRAPH } }",
                                             outer.get()))
    std::abort();
  outer->mutable_input()->Swap(model.mutable_graph()->mutable_input());
  outer->mutable_output()->MergeFrom(model.graph().output());
  onnx::AttributeProto& branch = outer->mutable_node(0)->mutable_attribute()->at(0);
  branch.set_allocated_g(model.release_graph());
  const std::vector<protobuf::int64> axes = {3, -1, 2};
  std::copy(axes.begin(), axes.end(), protobuf::RepeatedFieldBackInserter(branch.mutable_ints()));
  branch.mutable_ints()->SwapElements(0, 2);
  branch.mutable_ints()->RemoveLast();
  *branch.mutable_floats()->Add() = static_cast<float>(branch.ints().data()[1]);
  model.mutable_graph()->Swap(outer.get());
}

void RetypeInputs(onnx::GraphProto& graph, std::ostream& log) {
  for (onnx::ValueInfoProto& input : *graph.mutable_input()) {
    log << input.type().value_case()
        << onnx::TensorProto_DataType_Name(input.type().tensor_type().elem_type())
        << input.ShortDebugString().size();
    if (input.type().value_case() != onnx::TypeProto::ValueCase::kTensorType) continue;
    onnx::TypeProto_Tensor* tensor = input.mutable_type()->release_tensor_type();
    for (auto& dim : *tensor->mutable_shape()->mutable_dim())
      dim.set_dim_param(std::to_string(dim.dim_value()));
    input.mutable_type()->mutable_sequence_type()->mutable_elem_type()->set_allocated_tensor_type(
        tensor);
    input.mutable_type()->MergeFrom(onnx::TypeProto::default_instance());
  }
}

}  // namespace

int main(int argc, char** argv) {
  GOOGLE_PROTOBUF_VERIFY_VERSION;
  if (argc != 3) return 2;
  onnx::ModelProto model;
  std::ifstream file(argv[1], std::ios::binary);
  protobuf::io::IstreamInputStream stream(&file);
  protobuf::io::CodedInputStream coded(&stream);
  coded.SetTotalBytesLimit(INT32_MAX);
  if (!model.ParseFromCodedStream(&coded)) return 1;

  std::ostringstream log;
  onnx::GraphProto& graph = *model.mutable_graph();
  RemoveIdentities(graph);
  LiftConstants(graph);
  for (int i = 0, count = graph.initializer_size(); i < count; ++i) {
    onnx::TensorProto& tensor = *graph.mutable_initializer(i);
    ReadRawData(tensor, log);
    WriteRawData(tensor, *graph.add_initializer());
  }
  RetypeInputs(graph, log);
  WrapInIf(model);
  std::string text;
  protobuf::TextFormat::PrintToString(model, &text);
  std::ofstream output(argv[2], std::ios::binary);
  const bool written = model.SerializeToOstream(&output) && output << model.ByteSizeLong()
                                                                   << log.str() << text;
  protobuf::ShutdownProtobufLibrary();
  return written ? 0 : 1;
}
