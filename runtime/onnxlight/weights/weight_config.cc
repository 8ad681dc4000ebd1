#include "onnxlight/weights/weight_config.h"

#include <set>
#include <utility>

#include "onnxlight/system/os.h"
#include "onnxlight/weights/json.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

using json::Value;
using wire::Concat;

constexpr const char* kKey = "external_weight_files";

void VisitField(const Value& value, std::set<std::string>& seen, WeightFile& entry) {
  const std::string& key = value.path[2].key;
  if (key != "file" && key != "kind" && key != "tensors") return;
  if (value.path.size() > 3) {
    value.Expect(Value::kString);
    if (entry.tensors) entry.tensors->emplace_back(value.text);
    return;
  }
  if (!seen.insert(key).second) value.Refuse({"appears twice"});
  if (value.kind == Value::kNull) return;
  value.Expect(key == "tensors" ? Value::kList : Value::kString);
  if (key == "tensors") {
    entry.tensors.emplace();
  } else {
    (key == "file" ? entry.file : entry.kind) = value.text;
  }
}

std::vector<WeightFile> Parse(std::string_view text) {
  std::vector<WeightFile> files;
  bool has_list = false;
  std::set<std::string> seen;
  const auto finish_entry = [&] {
    if (files.empty() || !files.back().file.empty()) return;
    wire::Fail({"\"", kKey, "\"[", files.size() - 1, "] has no \"file\""});
  };
  json::Walk(text, [&](const Value& value) {
    if (value.path[0].key != kKey) return;
    if (value.path.size() == 1) {
      if (std::exchange(has_list, true)) value.Refuse({"appears twice"});
      if (value.kind != Value::kNull) value.Expect(Value::kList);
    } else if (value.path.size() == 2) {
      finish_entry();
      value.Expect(Value::kObject);
      files.emplace_back();
      seen.clear();
    } else {
      VisitField(value, seen, files.back());
    }
  });
  finish_entry();
  return files;
}

std::string Format(const std::vector<WeightFile>& files) {
  std::string text = "[";
  for (const WeightFile& entry : files) {
    text += Concat({text.size() == 1 ? "" : ",", "{\"file\":", json::Literal(entry.file),
                    ",\"kind\":", json::Literal(entry.kind)});
    if (entry.tensors) {
      text += ",\"tensors\":[";
      for (const std::string& name : *entry.tensors) {
        text += Concat({text.back() == '[' ? "" : ",", json::Literal(name)});
      }
      text += ']';
    }
    text += '}';
  }
  return text + "]";
}

}  // namespace

std::vector<WeightFile> ReadWeightConfig(const wire::os::File& file) {
  const std::string text = json::ReadFile(file);
  return json::InFile(file.path(), [&] { return Parse(text); });
}

std::string UpdatedWeightConfig(const std::string& path, const std::vector<WeightFile>& files) {
  const bool exists = wire::os::Stat(path).kind != wire::os::FileInfo::kMissing;
  const std::string old = exists ? json::ReadFile(wire::os::File::OpenRegular(path)) : "{}";
  return json::InFile(path, [&] { return json::WithMember(old, kKey, Format(files)); });
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights
