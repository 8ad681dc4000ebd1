#include "onnxlight/model/neighbours.h"

#include <memory>

#include "onnxlight/model/reference.h"
#include "onnxlight/wire/parse.h"

namespace ONNX_LIGHT_NAMESPACE::external {

FolderUse::FolderUse(const std::string& model_path, const std::string& also,
                     const wire::MessageTable& model_type) {
  namespace os = wire::os;
  const DataFolder folder(os::FolderOf(model_path));
  const std::string own_path = folder.PathOf(os::NameOf(model_path));
  ParseOptions options = wire::DefaultParseOptions();
  options.skip_raw_data = true;
  options.max_recursion_depth = 100;
  for (const std::string& name : os::ListFolder(folder.PathOf(""))) {
    const std::string path = folder.PathOf(name);
    if (!name.ends_with(".onnx") && path != also && path != own_path) continue;
    if (os::Stat(path).kind != os::FileInfo::kRegular) continue;
    // A link to the model that is being saved will lead to the new one.
    const bool is_replaced = path == own_path || os::RealPath(path) == own_path;
    const auto note = [&](const std::string& location) {
      if (is_replaced) {
        by_replaced_model.insert(location);
      } else {
        by_others[location] = name;
      }
    };
    try {
      const std::unique_ptr<Message> model(wire::NewMessage(model_type));
      wire::ParseFileOnly(*model, path, options);
      note(name);
      std::string last;
      wire::ForEachTensor(*model, [&](Message& tensor) {
        const tensors::TensorView view(tensor);
        if (!view.is_marked_external()) return;
        const std::string location = NormalLocation(EntryOf(view.external_data(), "location"));
        if (location == std::exchange(last, location)) return;
        note(folder.ForWriting(location));
        // Through a link, it also depends on the file at the other end.
        if (folder.Holds(location)) {
          note(folder.Resolve(location).substr(folder.PathOf("").size()));
        }
      });
    } catch (const std::runtime_error&) {
      // What cannot be loaded cannot be harmed.
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
