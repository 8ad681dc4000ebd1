#include <iostream>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/core/exchange.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/value_file.h"
#include "tools/command/run_inputs.h"
#include "tools/command/session_report.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

using namespace core::runtime;

constexpr int64_t kElementsShown = 6;

std::string FirstElements(const Tensor& tensor) {
  const Tensor head = tensor.Part(0, {std::min(tensor.size(), kElementsShown)});
  const tensors::Category category = tensors::InfoOf(tensor.type()).category;
  std::string text;
  const auto list = [&](const auto& values, const auto& show) {
    for (const auto& value : values) text += " " + show(value);
  };
  const auto show_integer = [](auto value) { return std::to_string(value); };
  if (category == tensors::Category::kText) {
    list(head.Values<std::string>(), utils::Quoted);
  } else if (category == tensors::Category::kSigned) {
    list(tensors::ReadValues<int64_t>(ToProto(head)), show_integer);
  } else if (category == tensors::Category::kUnsigned) {
    list(tensors::ReadValues<uint64_t>(ToProto(head)), show_integer);
  } else {
    list(tensors::ReadValues<double>(ToProto(head)), analysis::NumberText);
  }
  return tensor.size() > head.size() ? text + " ..." : text;
}

// A lone output goes into a pipe as a .npy file.
void WriteOutputFile(const NamedValues& outputs, const std::string& path, bool in_place) {
  const std::string extension = workbench::ExtensionOf(path);
  if (extension == ".npy" && outputs.size() != 1) {
    wire::Fail({utils::Printable(path), ": a .npy file cannot hold ", outputs.size(),
                " outputs; choose one with --output, or name a .npz file"});
  }
  if (extension == ".npz" || outputs.size() != 1) {
    workbench::WriteArchive(outputs, path, in_place);
  } else {
    workbench::WriteArray(outputs.begin()->second, path, in_place);
  }
}

}  // namespace

ExitStatus Run(const Input& input, const RunSettings& settings) {
  RuntimeContext rt = MakeContext(input);
  NamedValues weights;
  const RuntimeSession session = OpenSession(input, settings, rt, weights);
  const WarningsAtEnd warnings(input, session);
  NamedValues inputs = ReadInputChoice(settings, session.model()).values;
  inputs.merge(weights);
  // A run for chosen outputs wants only the inputs that they need.
  NamedValues outputs = settings.outputs.empty() ? session.Run(inputs, rt)
                                                 : session.Run(inputs, settings.outputs, rt);
  if (!settings.output_file.empty()) WriteOutputFile(outputs, settings.output_file, input.in_place);
  std::ostream& out = TextStreamBeside(settings.output_file);
  std::map<std::string, std::string> files;
  if (!settings.output_dir.empty()) {
    files = workbench::WriteOutputs(session, outputs, settings.output_dir, input.in_place);
  }
  for (const Port& port : session.outputs()) {
    const auto output = outputs.extract(port.name);
    if (output.empty()) continue;  // The model lists it twice.
    const Value& value = output.mapped();
    std::string line = utils::Printable(port.name) + ": " + value.Describe();
    if (!files.empty()) {
      line += " -> " + utils::Printable(files.at(port.name));
    } else if (value.is_tensor()) {
      line += FirstElements(value.tensor());
    }
    out << line << '\n';
  }
  if (settings.report) PrintSessionReport(session.Report(), out);
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
