#include <utility>

#include "onnxlight/wire/error.h"
#include "tools/command/editable_model.h"

namespace ONNX_LIGHT_NAMESPACE::command {

ExitStatus Draw(const Input& input, const DrawSettings& settings) {
  const ModelProto model = ReadModel(input, Payloads::kSmall);
  analysis::Drawing drawing;
  WithPath(input, [&] { drawing = analysis::DrawModel(model, settings); });
  const std::string extension = workbench::ExtensionOf(settings.output);
  const std::string format = extension.empty() ? "dot" : extension.substr(1);  // Standard output.
  if (format != "dot" && std::cmp_greater(drawing.operators, settings.max_nodes)) {
    wire::Fail({utils::Printable(input.path), ": ", drawing.operators,
                " nodes are too many to read; choose a "
                "part with --match, --around or --first and --count, or raise --max-nodes"});
  }
  const std::string content = format == "dot" ? drawing.dot : analysis::Render(drawing, format);
  utils::FileWriteStream file(settings.output, /*fsync=*/false, input.in_place);
  file.Write(content.data(), content.size());
  file.Close();
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
