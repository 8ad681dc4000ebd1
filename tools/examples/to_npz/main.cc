// Converts a model of any size to an .npz file: an array for each weight, and the rest as JSON.
#include <onnxlight/json/json_format.h>
#include <onnxlight/onnx.h>

#include <cctype>
#include <deque>
#include <iostream>
#include <map>
#include <string>

#include "npz_file.h"

namespace {

using onnx::TensorProto;

const std::map<int, std::string> kDtypes = {
    {TensorProto::FLOAT16, "<f2"},   {TensorProto::FLOAT, "<f4"},
    {TensorProto::DOUBLE, "<f8"},    {TensorProto::INT8, "|i1"},
    {TensorProto::INT16, "<i2"},     {TensorProto::INT32, "<i4"},
    {TensorProto::INT64, "<i8"},     {TensorProto::UINT8, "|u1"},
    {TensorProto::UINT16, "<u2"},    {TensorProto::UINT32, "<u4"},
    {TensorProto::UINT64, "<u8"},    {TensorProto::BOOL, "|b1"},
    {TensorProto::COMPLEX64, "<c8"}, {TensorProto::COMPLEX128, "<c16"},
};

class Converter {
 public:
  explicit Converter(const std::string& path) : file_(path) {}

  void Convert(onnx::ModelProto& model) {
    MoveWeights(*model.mutable_graph());
    for (onnx::FunctionProto& function : *model.mutable_functions()) {
      for (onnx::NodeProto& node : *function.mutable_node()) MoveWeights(node);
    }
    const std::string json = onnx::json_format::ToString(model);
    file_.AddFile("model.json", {json});
    file_.Close();

    uint64_t bytes = 0;
    for (const onnx::utils::ByteSpan& data : weights_) bytes += data.size();
    std::cout << "wrote " << weights_.size() << " arrays of " << bytes << " bytes in all\n";
  }

 private:
  void MoveWeights(onnx::GraphProto& graph) {
    for (TensorProto& tensor : *graph.mutable_initializer()) Move(tensor, tensor.name());
    for (onnx::NodeProto& node : *graph.mutable_node()) MoveWeights(node);
  }

  // Some exporters keep weights in Constant nodes, or in the branches of an If.
  void MoveWeights(onnx::NodeProto& node) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_t() && node.output_size() > 0) Move(*attribute.mutable_t(), node.output(0));
      if (attribute.has_g()) MoveWeights(*attribute.mutable_g());
    }
  }

  // Puts the elements in the archive, and leaves a note in the tensor that says where.
  void Move(TensorProto& tensor, const std::string& name) {
    if (tensor.data_type() == TensorProto::STRING) return;  // They read better in the JSON.
    const std::string key = NewKey(name);
    // This shares the mapped file. It only copies elements that are not in raw_data.
    const onnx::utils::ByteSpan& data = weights_.emplace_back(onnx::tensors::RawBytes(tensor));
    if (const auto dtype = kDtypes.find(tensor.data_type()); dtype != kDtypes.end()) {
      file_.AddArray(key, dtype->second, {tensor.dims().begin(), tensor.dims().end()}, data.view());
    } else {  // numpy lacks bfloat16, int4 and the like, so they stay bytes.
      file_.AddArray(key, "|u1", {static_cast<int64_t>(data.size())}, data.view());
    }

    tensor.clear_raw_data();
    tensor.clear_float_data();
    tensor.clear_double_data();
    tensor.clear_int32_data();
    tensor.clear_int64_data();
    tensor.clear_uint64_data();
    tensor.set_data_location(TensorProto::EXTERNAL);
    onnx::StringStringEntryProto& note = *tensor.add_external_data();
    note.set_key("location");
    note.set_value(key + ".npy");
  }

  // A name in a model may be any text, and two subgraphs may share it. A file name is stricter.
  std::string NewKey(const std::string& name) {
    std::string key = name.substr(0, 200);
    for (char& letter : key) {
      if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '.') letter = '_';
    }
    const int uses = ++uses_[key];
    return uses == 1 ? key : key + "-" + std::to_string(uses);
  }

  std::deque<onnx::utils::ByteSpan> weights_;
  std::map<std::string, int> uses_;
  NpzFile file_;
};

}  // namespace

int main(int argc, char** argv) {
  // The suffix keeps swapped arguments from overwriting the model.
  if (argc != 3 || !std::string(argv[2]).ends_with(".npz")) {
    std::cerr << "usage: to_npz MODEL.onnx OUT.npz\n";
    return 2;
  }
  try {
    onnx::ParseOptions options;
    options.no_copy = true;  // Maps the model and its data files, instead of reading them.
    onnx::ModelProto model = onnx::LoadModel(argv[1], options);
    onnx::InlineExternalData(model);  // Forgets which file each tensor came from.
    Converter(argv[2]).Convert(model);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
