#include <absl/strings/ascii.h>

#include <filesystem>
#include <iostream>
#include <set>

#include "onnxlight/core/exchange.h"
#include "onnxlight/wire/error.h"
#include "tools/command/describe.h"
#include "tools/command/run_inputs.h"
#include "tools/command/value_file.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

using namespace core::runtime;

constexpr int64_t kElementsShown = 6;
constexpr size_t kLongestFileName = 200;

// A name from the model must not lead out of the folder, or onto another output's file.
std::string FileStem(const std::string& name, std::set<std::string>& taken) {
  std::string base = name.empty() ? "_" : name.substr(0, kLongestFileName);
  for (char& c : base) {
    if (!absl::ascii_isalnum(c) && (&c == base.data() || (c != '.' && c != '-'))) c = '_';
  }
  std::string stem = base;
  for (int copy = 2; !taken.insert(absl::AsciiStrToLower(stem)).second; ++copy) {
    stem = base + "_" + std::to_string(copy);
  }
  return stem;
}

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
    list(tensors::ReadValues<double>(ToProto(head)), NumberText);
  }
  return tensor.size() > head.size() ? text + " ..." : text;
}

}  // namespace

ExitStatus Run(const Input& input, const RunSettings& settings) {
  RegisterKernels(settings.reference);
  RuntimeContext rt = MakeContext(input);
  const RuntimeSession session = OpenSession(input, rt);
  NamedValues outputs = session.Run(ReadInputs(input, settings, session), rt);
  if (!settings.output_dir.empty()) std::filesystem::create_directories(settings.output_dir);
  std::set<std::string> stems;
  for (const Port& port : session.outputs()) {
    const auto output = outputs.extract(port.name);
    if (output.empty()) continue;  // The model lists it twice.
    const Value& value = output.mapped();
    std::string line = utils::Printable(port.name) + ": " + value.Describe();
    if (!settings.output_dir.empty()) {
      const auto stem = std::filesystem::path(settings.output_dir) / FileStem(port.name, stems);
      line += " -> " + utils::Printable(WriteValue(value, port.type, stem));
    } else if (value.is_tensor()) {
      line += FirstElements(value.tensor());
    }
    std::cout << line << '\n';
  }
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
