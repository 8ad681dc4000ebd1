// The side of the official ONNX library.
#include "verdict.h"

#include <onnx/checker.h>
#include <onnx/onnx-ml.pb.h>
#include <onnx/proto_utils.h>
#include <onnx/shape_inference/implementation.h>

Verdict CheckAndInfer(const std::string& model_bytes) {
  onnx::ModelProto model;
  if (!onnx::ParseProtoFromBytes(&model, model_bytes.data(), model_bytes.size())) {
    return {"not a model", ""};
  }
  try {
    onnx::checker::check_model(model);
    onnx::shape_inference::InferShapes(model);
  } catch (const std::exception& error) {
    return {error.what(), ""};
  }
  return {"", model.SerializeAsString()};
}
