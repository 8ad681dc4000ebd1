#include "onnxlight/weights/checkpoint.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "onnxlight/weights/json.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

using json::Value;
using utils::Quoted;
using wire::Fail;

std::string_view NameOf(const StoredTensor& tensor) { return tensor.entry->name; }

bool IsIndex(std::string_view path) {
  const std::string_view extension = path.substr(path.rfind('.') + 1);
  return std::ranges::equal(extension, std::string_view("json"), {},
                            [](char c) { return static_cast<char>(c | 0x20); });
}

// The path to open, which keeps the name that the user knows where the file is a link.
std::string Locate(const external::DataFolder& folder, const std::string& location) {
  const std::string real = folder.Resolve(location);
  if (!real.empty()) return folder.Holds(location) ? folder.PathOf(location) : real;
  const bool has_escape = location.find_first_of("\b\f\n\r\t") != std::string::npos;
  Fail({utils::Printable(folder.PathOf(location)), " is missing",
        has_escape ? "; in JSON, a backslash is written as two" : ""});
}

std::shared_ptr<const wire::os::File> OpenMember(const external::DataFolder& folder,
                                                 const std::string& location,
                                                 wire::Snapshot& files) {
  const auto locate = [&] { return Locate(folder, location); };
  return files.Open(files.Add(folder.PathOf(location), locate, IsIndex(location)));
}

// The location of each tensor's shard.
std::map<std::string, std::string> ParseIndex(std::string_view text) {
  std::map<std::string, std::string> shards;
  bool has_map = false;
  json::Walk(text, [&](const Value& value) {
    if (value.path[0].key != "weight_map") return;
    const bool is_map = value.path.size() == 1;
    value.Expect(is_map ? Value::kObject : Value::kString);
    const bool is_new =
        is_map ? !std::exchange(has_map, true)
               : shards.emplace(value.path[1].key, external::NormalLocation(value.text)).second;
    if (!is_new) value.Refuse({"appears twice"});
  });
  if (!has_map) Fail({"not the index of a safetensors checkpoint: it has no \"weight_map\""});
  return shards;
}

}  // namespace

Checkpoint Checkpoint::Open(const utils::PathRef& path) {
  std::optional<Checkpoint> result;
  const auto open = [&](wire::Snapshot& files) {
    result = Checkpoint(files.main(), external::DataFolder::OfModel(path.str()), "", files);
  };
  wire::Snapshot::Read(path.str(), open, /*only_regular=*/true);
  return std::move(*result);
}

Checkpoint Checkpoint::Open(const external::DataFolder& folder, std::string_view location) {
  std::optional<Checkpoint> result;
  wire::Snapshot::Read([&](wire::Snapshot& files) { result = Open(folder, location, files); });
  return std::move(*result);
}

Checkpoint Checkpoint::Open(const external::DataFolder& folder, std::string_view location,
                            wire::Snapshot& files) {
  const std::string normal = external::NormalLocation(location);
  const std::shared_ptr<const wire::os::File> file = OpenMember(folder, normal, files);
  return {*file, folder, normal.substr(0, normal.rfind('/') + 1), files};
}

Checkpoint::Checkpoint(const wire::os::File& source, const external::DataFolder& folder,
                       const std::string& prefix, wire::Snapshot& files)
    : path_(source.path()) {
  if (IsIndex(path_)) {
    OpenShards(json::ReadFile(source), folder, prefix, files);
    return;
  }
  const SafetensorsFile& file = files_.emplace_back(SafetensorsFile::Open(source));
  tensors_.reserve(file.entries().size());
  for (const TensorEntry& entry : file.entries()) tensors_.push_back({&file, &entry});
}

void Checkpoint::OpenShards(std::string_view index_text, const external::DataFolder& folder,
                            const std::string& prefix, wire::Snapshot& files) {
  json::InFile(path_, [&] {
    const auto index = ParseIndex(index_text);
    std::map<std::string_view, size_t> numbers;
    for (const auto& [name, location] : index) numbers[location];
    for (auto& [location, number] : numbers) {
      number = files_.size();
      files_.push_back(
          SafetensorsFile::Open(*OpenMember(folder, wire::Concat({prefix, location}), files)));
    }
    for (const auto& [name, location] : index) {
      const SafetensorsFile& file = files_[numbers[location]];
      tensors_.push_back({&file, file.Find(name)});
      if (tensors_.back().entry == nullptr) {
        Fail({"tensor ", Quoted(name), " is not in its shard, ", Quoted(location)});
      }
    }
    // Readers that take each shard whole also find what the index forgot.
    for (const SafetensorsFile& file : files_) {
      for (const TensorEntry& entry : file.entries()) {
        if (!index.contains(entry.name)) tensors_.push_back({&file, &entry});
      }
    }
    std::ranges::sort(tensors_, {}, NameOf);
    if (const auto twin = std::ranges::adjacent_find(tensors_, {}, NameOf);
        twin != tensors_.end()) {
      Fail({"tensor ", Quoted(NameOf(*twin)), " is in two shards, and the index chooses neither"});
    }
  });
}

const StoredTensor* Checkpoint::Find(std::string_view name) const {
  const auto tensor = std::ranges::lower_bound(tensors_, name, {}, NameOf);
  return tensor != tensors_.end() && NameOf(*tensor) == name ? &*tensor : nullptr;
}

core::runtime::Tensor Checkpoint::Get(std::string_view name) const {
  const StoredTensor* tensor = Find(name);
  if (tensor == nullptr) Fail({utils::Printable(path_), ": no tensor ", Quoted(name)});
  return tensor->file->Get(*tensor->entry);
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights
