// A module, such as a Python extension, with ONNX classes from its own copy of the schema.
#include <algorithm>
#include <iostream>
#include <vector>

#include "onnx.onnxlight.h"

extern "C" void DESCRIBE(const char* path) {
  // Templates of the standard library depend on the size of a class too.
  const std::vector<onnx::ModelProto> models(2, onnx::LoadModel(path));
  const onnx::ModelProto& model = models.back();
  std::cout << model.graph().node_size() << " nodes, opset " << model.opset_import(0).version()
            << ", " << model.unknown_fields().size() << " unknown bytes, type "
            << onnx::TensorProto::DataType_Name(std::max(onnx::TensorProto::DataType_MAX, {}));
#ifdef NEWER
  std::cout << ", remark " << model.remark() << onnx::ModelProto::default_instance().remark();
#endif
  std::cout << std::endl;
}
