#include "onnxlight/analysis/diff.h"

#include <iostream>

#include "onnxlight/analysis/wording.h"
#include "tools/command/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

analysis::Differences FindDifferences(const ModelProto& a, const ModelProto& b, bool all) {
  ProgressBar bar("comparing");
  analysis::DiffOptions options;
  if (!all) options.most_listed = 100;
  options.progress_callback = [&](uint64_t done, uint64_t total) { bar.Update(done, total); };
  return analysis::DiffModels(a, b, options);
}

}  // namespace

ExitStatus Diff(const Input& input, const std::string& other_path, bool all) {
  Input other = input;
  other.path = other_path;
  const ModelProto a = ReadModel(input, Payloads::kAll);
  const analysis::Differences found = FindDifferences(a, ReadModel(other, Payloads::kAll), all);
  for (const analysis::Difference& difference : found.listed) {
    std::cout << difference.path << ": " << difference.message << '\n';
  }
  std::cout << (found.count == 0 ? "no differences"
                                 : analysis::CountText(found.count, "difference"))
            << (found.count > found.listed.size() ? "; --all lists them all\n" : "\n");
  return found.count == 0 ? kFine : kBadInput;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
