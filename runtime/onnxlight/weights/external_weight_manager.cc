#include "onnxlight/weights/external_weight_manager.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "onnxlight/weights/checkpoint.h"
#include "onnxlight/weights/json.h"
#include "onnxlight/weights/upload.h"
#include "onnxlight/weights/weight_config.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

namespace os = wire::os;
using core::runtime::Tensor;
using utils::Quoted;
using wire::Concat;
using wire::Fail;

// A config in the engine's folder has the part of a model file: where it is a link, as in a Hugging
// Face cache, files may also lie beside its target.
external::DataFolder AllowedFolder(const std::string& engine_dir, const std::string& config) {
  const bool has_config =
      os::Stat(engine_dir.empty() ? "." : engine_dir).IsSameFile(os::Stat(os::FolderOf(config)));
  return has_config ? external::DataFolder::OfModel(config) : external::DataFolder(engine_dir);
}

// The tensors that a config asks for.
class Selection {
 public:
  Selection(const external::DataFolder& folder, wire::Snapshot& files)
      : folder_(folder), files_(files) {}

  void Add(const WeightFile& listed) {
    auto known = checkpoints_.find(listed.file);
    if (known == checkpoints_.end()) {
      known =
          checkpoints_.emplace(listed.file, Checkpoint::Open(folder_, listed.file, files_)).first;
    }
    const Checkpoint& checkpoint = known->second;
    if (!listed.tensors) {
      for (const StoredTensor& tensor : checkpoint.tensors()) Add(tensor, listed);
      return;
    }
    std::string missing;
    for (const std::string& name : *listed.tensors) {
      if (const StoredTensor* tensor = checkpoint.Find(name)) {
        Add(*tensor, listed);
      } else {
        missing += Concat({missing.empty() ? "" : ", ", Quoted(name)});
      }
    }
    if (!missing.empty()) Fail({"listed but missing from ", Quoted(listed.file), ": ", missing});
  }

  std::vector<ExternalWeight> Load(cudaStream_t stream) const {
    const bool uploads = stream != nullptr && !stored_.empty();
    std::vector<Tensor> uploaded = uploads ? Upload(stored_, stream) : std::vector<Tensor>();
    std::vector<ExternalWeight> weights;
    weights.reserve(stored_.size());
    for (size_t i = 0; i < stored_.size(); ++i) {
      const auto& [file, entry] = stored_[i];
      weights.push_back({entry->name, sources_.at(entry->name)->kind,
                         uploads ? std::move(uploaded[i]) : file->Get(*entry)});
    }
    return weights;
  }

 private:
  void Add(const StoredTensor& tensor, const WeightFile& listed) {
    const auto [first, is_new] = sources_.emplace(tensor.entry->name, &listed);
    if (!is_new) {
      Fail({"tensor ", Quoted(tensor.entry->name), " is listed twice: for ",
            Quoted(first->second->file), " and for ", Quoted(listed.file)});
    }
    stored_.push_back(tensor);
  }

  const external::DataFolder& folder_;
  wire::Snapshot& files_;
  std::map<std::string, Checkpoint> checkpoints_;
  std::unordered_map<std::string_view, const WeightFile*> sources_;
  std::vector<StoredTensor> stored_;
};

std::string ShapeText(const std::vector<int64_t>& shape) {
  std::string text;
  for (const int64_t dim : shape) {
    text += Concat({text.empty() ? "" : ",", dim < 0 ? "?" : std::to_string(dim)});
  }
  return Concat({"[", text, "]"});
}

// Empty if the tensor suits the input.
std::string Mismatch(const Tensor& tensor, const EngineInput* input) {
  if (input == nullptr) return "is not an input of the engine";
  if (!input->takes_tensor) return "is a tensor, but the input of that name is not";
  std::string text;
  if (input->type != tensors::kUndefined && input->type != tensor.type()) {
    text = Concat({"has the type ", tensors::NameOf(tensor.type()), ", but the engine takes ",
                   tensors::NameOf(input->type)});
  }
  const auto suits = [](int64_t wanted, int64_t dim) { return wanted < 0 || wanted == dim; };
  if (input->shape && !std::ranges::equal(*input->shape, tensor.shape(), suits)) {
    text += Concat({text.empty() ? "" : "; it ", "has the shape ", tensor.shape().ToString(),
                    ", but the engine takes ", ShapeText(*input->shape)});
  }
  return text;
}

}  // namespace

void ExternalWeightManager::CheckTurn(Step step) const {
  constexpr const char* kNames[] = {"load", "validateAgainstEngine", "registerTensorMapEntries"};
  if (step < next_) Fail({"ExternalWeightManager: ", kNames[step], "() was already called"});
  if (step > next_) {
    Fail({"ExternalWeightManager: ", kNames[step], "() was called before ", kNames[next_], "()"});
  }
}

void ExternalWeightManager::load(const utils::PathRef& engineDir, const utils::PathRef& configPath,
                                 cudaStream_t stream) {
  CheckTurn(kLoad);
  const std::string& config = configPath.str();
  std::vector<ExternalWeight> loaded;
  const auto read = [&](wire::Snapshot& files) {
    loaded.clear();
    const std::vector<WeightFile> listed_files = ReadWeightConfig(files.main());
    if (listed_files.empty()) return;
    loaded = json::InFile(config, [&] {
      const external::DataFolder folder = AllowedFolder(engineDir.str(), config);
      Selection selection(folder, files);
      for (const WeightFile& listed : listed_files) selection.Add(listed);
      files.Confirm();
      return selection.Load(stream);
    });
  };
  wire::Snapshot::Read(config, read, /*only_regular=*/true);
  weights_ = std::move(loaded);
  next_ = kValidate;
}

void ExternalWeightManager::validateAgainstEngine(const EngineExecutor& engine,
                                                  std::string_view engineLabel) {
  json::InFile(Concat({"engine ", Quoted(engineLabel)}), [&] { CheckTurn(kValidate); });
  const std::vector<EngineInput> inputs = engine.inputs();
  std::unordered_map<std::string_view, const EngineInput*> by_name(inputs.size());
  for (const EngineInput& input : inputs) by_name.emplace(input.name, &input);
  std::string report;
  size_t count = 0;
  for (const ExternalWeight& weight : weights_) {
    const std::string cause = Mismatch(weight.tensor, by_name[weight.name]);
    if (cause.empty()) continue;
    report += Concat({"\n  ", Quoted(weight.name), " ", cause});
    ++count;
  }
  if (count != 0) {
    Fail(wire::kBadInput, {"engine ", Quoted(engineLabel), ": mismatch in ", count, " of ", size(),
                           " external weights:", report});
  }
  next_ = kRegister;
}

void ExternalWeightManager::registerTensorMapEntries(TensorMap& map) {
  CheckTurn(kRegister);
  TensorMap entries;
  for (const ExternalWeight& weight : weights_) entries.emplace(weight.name, weight.tensor);
  // Nothing fails from here on. The merge leaves behind the names that the map has.
  if (map.empty()) map.swap(entries);
  map.merge(entries);
  for (auto& [name, value] : entries) map.find(name)->second = std::move(value);
  next_ = kDone;
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights
