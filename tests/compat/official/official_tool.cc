// Reads lines of "STEP PATH", and answers each with "ok SHA-1 of the resulting model" or "error".
#include <onnx/checker.h>
#include <onnx/inliner/inliner.h>
#include <onnx/shape_inference/implementation.h>
#include <onnx/version_converter/convert.h>
#include <onnxlight/model/sha1.h>

#include <fstream>
#include <iostream>

namespace {

std::string Run(const std::string& step, const std::string& path) {
  onnx::ParseOptions options;
  options.no_copy = true;
  onnx::ModelProto model = onnx::LoadModel(path, options);
  onnx::InlineExternalData(model);
  if (step == "check") {
    onnx::checker::check_model(model, true);
    return "";
  }
  if (step == "infer") {
    onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(),
                                       onnx::ShapeInferenceOptions(true, 1, true));
  } else if (step == "inline") {
    onnx::inliner::InlineLocalFunctions(model, true);
  } else {
    onnx::shape_inference::InferShapes(model);
    model = onnx::version_conversion::ConvertVersion(model, std::stoi(step));
  }
  if (model.ByteSizeLong() > INT32_MAX) return model.graph().output(0).ShortDebugString();
  onnx::external::Sha1 sha1;
  sha1.Update(model.SerializeAsString());
  return sha1.Finish();
}

}  // namespace

int main() {
  for (std::string step, path; std::cin >> step && std::getline(std::cin >> std::ws, path);) {
    try {
      const std::string result = Run(step, path);
      std::cout << "ok " << result << '\n';
    } catch (const std::exception&) {
      std::cout << "error\n";
    }
  }
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.rfind("VmHWM:", 0) == 0) std::cerr << line << '\n';
  }
}
