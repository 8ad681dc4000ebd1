#include "onnxlight/workbench/hosted/settings.h"

#include "onnxlight/workbench/hosted/error_class.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

void AddConfigEntry(ConfigEntries& entries, std::string_view key, std::string_view value) {
  constexpr size_t kLongestKey = 1024;
  constexpr size_t kLongestValue = 8192;
  if (key.empty() || key.size() > kLongestKey) {
    Refuse(ErrorClass::kInvalidArgument, {"a config key must have 1 to ", kLongestKey, " bytes"});
  }
  if (value.size() > kLongestValue) {
    Refuse(ErrorClass::kInvalidArgument,
           {"the value of ", utils::Quoted(key), " has over ", kLongestValue, " bytes"});
  }
  entries[std::string(key)] = value;
}

std::string_view ConfigValue(const ConfigEntries& entries, std::string_view key) {
  const auto found = entries.find(key);
  if (found == entries.end()) return {};
  return found->second;
}

void AddInitializer(NamedTensors& initializers, std::string_view name,
                    core::runtime::Tensor tensor) {
  if (!initializers.emplace(name, std::move(tensor)).second) {
    Refuse(ErrorClass::kInvalidArgument,
           {"initializer ", utils::Quoted(name), " was added before"});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
