// Infers models for tests/analysis/inferred.py. A request is the name of the options and a model.
// The reply is the faults, one a line, and a GraphProto whose value_info has every value, with its
// known integers as the doc string. Each part has its length in front, in 8 bytes.
#include <cstdint>
#include <exception>
#include <iostream>
#include <string>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/ir/ir.h"

namespace {

namespace light = ONNX_LIGHT_NAMESPACE;
using light::analysis::InferenceOptions;

bool Receive(std::string& part) {
  uint64_t size = 0;
  if (!std::cin.read(reinterpret_cast<char*>(&size), sizeof size)) return false;
  part.resize(size);
  return static_cast<bool>(std::cin.read(part.data(), static_cast<std::streamsize>(size)));
}

void Send(const std::string& part) {
  const uint64_t size = part.size();
  std::cout.write(reinterpret_cast<const char*>(&size), sizeof size) << part << std::flush;
}

InferenceOptions OptionsNamed(const std::string& name) {
  if (name == "every run") return InferenceOptions::ForEveryRun();
  return name == "like onnx" ? InferenceOptions::LikeOnnx() : InferenceOptions();
}

void Infer(const std::string& options, const std::string& bytes, std::string& faults,
           light::GraphProto& found) {
  constexpr const char* kKinds[] = {"inconsistent",  "cannot run",     "tolerated",
                                    "declared type", "declared shape", "limit"};
  light::ParseOptions parsing;
  parsing.max_recursion_depth = 200;
  parsing.no_copy = true;
  light::ir::Model model = light::ir::decode_model(bytes, parsing);
  const light::analysis::Shapes shapes(model, OptionsNamed(options));
  for (const light::analysis::ShapeFault& fault : shapes.faults()) {
    const std::string node = fault.node != nullptr ? fault.node->op_type() : "";
    faults += std::string(kKinds[fault.kind]) + ": " + node + ": " + fault.message + "\n";
  }
  for (const light::ir::Graph* graph : model.graph().graphs()) {
    for (const light::ir::Node* node : graph->nodes()) {
      for (const light::ir::Value* value : node->outputs()) {
        if (value == nullptr) continue;
        light::ValueInfoProto& info = *found.add_value_info();
        info.set_name(value->name());
        *info.mutable_type() = shapes[value].ToProto();
        const light::analysis::Sizes* integers = shapes[value].integers();
        if (integers == nullptr) continue;
        for (const auto& size : *integers) *info.mutable_doc_string() += size.ToString() + "\n";
      }
    }
  }
}

}  // namespace

int main() {
  std::string options;
  std::string bytes;
  while (Receive(options) && Receive(bytes)) {
    std::string faults;
    light::GraphProto found;
    try {
      Infer(options, bytes, faults, found);
    } catch (const std::exception& error) {
      faults = std::string("error: : ") + error.what() + "\n";
    }
    Send(faults);
    Send(found.SerializeAsString());
  }
}
