// A shared object with its own copy of onnxlight.
#include <onnxlight/onnx.h>

#include <string>

// Parses on threads, and uses statics that have destructors.
extern "C" [[gnu::visibility("default")]] int CountNodes(int count) {
  using namespace ONNX_LIGHT_NAMESPACE;
  ModelProto model;
  for (int i = 0; i < count; ++i) {
    model.mutable_graph()->add_node()->set_name(
        TensorProto::DataType_Name(TensorProto::FLOAT8E4M3FNUZ));
  }
  ParseOptions options;
  options.num_threads = 2;
  ModelProto read;
  read.ParseFromString(model.SerializeAsString(), options);
  try {
    read.ParseFromString("\x07", options);
  } catch (const std::runtime_error&) {
    return read.graph().node_size() + ModelProto().graph().node_size();
  }
  return -1;
}
