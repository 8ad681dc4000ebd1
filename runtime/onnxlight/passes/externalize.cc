#include "onnxlight/passes/externalize.h"

#include <map>
#include <set>

#include "onnxlight/model/saver.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/system/new_folders.h"
#include "onnxlight/weights/weight_config.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

namespace os = wire::os;
using Names = std::set<std::string, std::less<>>;
using utils::Quoted;
using wire::Fail;

constexpr const char* kModelFile = "model.onnx";
constexpr const char* kConfigFile = "config.json";

uint64_t SizeOf(const TensorProto& tensor) {
  try {
    return tensors::TensorView(tensor).RawSize().value_or(tensor.ByteSizeLong());
  } catch (const std::invalid_argument& error) {
    Fail({error.what()});
  }
}

Names TrainedNames(const ModelProto& model) {
  Names names;
  for (const TrainingInfoProto& training : model.training_info()) {
    for (const auto& binding : training.initialization_binding()) names.insert(binding.key());
    for (const auto& binding : training.update_binding()) names.insert(binding.key());
  }
  return names;
}

void Declare(const TensorProto& tensor, ValueInfoProto& input) {
  input.set_name(tensor.name());
  TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(tensor.data_type());
  // Where the weight was an input already, its dynamic dimensions stay.
  if (type.has_shape()) return;
  TensorShapeProto& shape = *type.mutable_shape();
  for (const int64_t dim : tensor.dims()) shape.add_dim()->set_dim_value(dim);
}

template <class Item>
void EraseNamed(utils::RepeatedPtrField<Item>& items, const Names& names) {
  int kept = 0;
  for (int i = 0; i < items.size(); ++i) {
    if (!names.contains(items.Get(i).name())) items.SwapElements(kept++, i);
  }
  items.DeleteSubrange(kept, items.size() - kept);
}

// Externalizing a model again, in its own folder, would drop the weights of the first time.
void CheckNothingIsLost(const ModelProto& model, const std::vector<TensorProto>& weights,
                        const std::string& config) {
  if (os::Stat(config).kind == os::FileInfo::kMissing) return;
  Names needed;
  for (const ValueInfoProto& input : model.graph().input()) needed.insert(input.name());
  for (const TensorProto& tensor : model.graph().initializer()) needed.erase(tensor.name());
  for (const TensorProto& tensor : weights) needed.erase(tensor.name());
  for (const weights::WeightFile& listed :
       weights::ReadWeightConfig(os::File::OpenRegular(config))) {
    if (!listed.tensors) {
      Fail({utils::Printable(config), ": the model may still need ", Quoted(listed.file),
            ", which a new config would drop; choose another folder"});
    }
    for (const std::string& name : *listed.tensors) {
      if (!needed.contains(name)) continue;
      Fail({utils::Printable(config), ": the model still needs ", Quoted(name),
            ", which a new config would drop; choose another folder"});
    }
  }
}

// With a data file, if the model is still over 2 GB.
void StageModel(const ModelProto& model, const weights::SaveOptions& options,
                wire::FileTransaction& transaction, std::vector<std::string>& written) {
  SerializeOptions saving;
  saving.progress_callback = options.progress_callback;
  external::Saver saver(model, transaction.main().target, saving, external::Saver::kModel);
  written.emplace_back(kModelFile);
  const std::vector<std::string> data_files = saver.SaveWithin(transaction).value();
  written.insert(written.end(), data_files.begin(), data_files.end());
}

void StageText(const std::string& name, const std::string& text, wire::FileTransaction& transaction,
               std::vector<std::string>& written) {
  utils::FileWriteStream stream(transaction, transaction.AddDataFile(name));
  stream.Write(text.data(), text.size());
  stream.Close();
  written.push_back(name);
}

}  // namespace

Externalized Externalize(ModelProto& model, const ExternalizeOptions& options) {
  const Names trained = TrainedNames(model);
  Externalized result;
  Names seen;
  Names moved;
  for (const TensorProto& tensor : model.graph().initializer()) {
    const std::string& name = tensor.name();
    if (!seen.insert(name).second) Fail({"the initializer ", Quoted(name), " appears twice"});
    if (SizeOf(tensor) < options.min_size || (options.accepts && !options.accepts(name))) continue;
    const std::string cause = name.empty()             ? "an input needs a name"
                              : trained.contains(name) ? "training_info assigns to it"
                                                       : weights::WhyNotStorable(tensor);
    if (!cause.empty()) {
      result.kept.push_back({name, cause});
      continue;
    }
    if (tensors::TensorView(tensor).is_unloaded()) {
      Fail({"the external data of the initializer ", Quoted(name), " is not loaded"});
    }
    result.weights.push_back(tensor);
    moved.insert(name);
  }
  if (moved.empty()) return result;

  GraphProto& graph = *model.mutable_graph();
  std::map<std::string, ValueInfoProto*> inputs;
  for (ValueInfoProto& input : *graph.mutable_input()) inputs[input.name()] = &input;
  for (const TensorProto& tensor : result.weights) {
    ValueInfoProto* input = inputs[tensor.name()];
    Declare(tensor, input != nullptr ? *input : *graph.add_input());
  }
  EraseNamed(*graph.mutable_initializer(), moved);
  EraseNamed(*graph.mutable_value_info(), moved);
  return result;
}

std::vector<std::string> SaveExternalized(ModelProto model, const std::vector<TensorProto>& weights,
                                          const utils::PathRef& folder,
                                          const weights::SaveOptions& options) {
  const std::string config = os::Join(folder.str(), kConfigFile);
  CheckNothingIsLost(model, weights, config);
  const wire::NewFolders new_folders(folder.str());
  wire::FileTransaction transaction(os::Join(folder.str(), kModelFile), options.fsync,
                                    options.in_place);
  if (wire::FileTransaction::IsPipeOrDevice(transaction.main().target)) {
    Fail({utils::Printable(transaction.main().target), ": cannot write: it is a pipe or device"});
  }
  std::vector<std::string> written;
  InlineExternalData(model);
  StageModel(model, options, transaction, written);

  const auto shards = weights::WriteShards(weights, "weights", transaction, options);
  std::vector<weights::WeightFile> files;
  for (const weights::Shard& shard : shards) {
    std::vector<std::string> names;
    for (const TensorProto& tensor : shard.tensors) names.push_back(tensor.name());
    files.push_back({shard.file, "initializers", std::move(names)});
    written.push_back(shard.file);
  }
  if (shards.size() > 1) {
    StageText("weights.safetensors.index.json", weights::FormatIndex(shards), transaction, written);
  }
  StageText(kConfigFile, weights::UpdatedWeightConfig(config, files), transaction, written);
  if (options.fsync) new_folders.Sync();
  transaction.Commit();
  return written;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
