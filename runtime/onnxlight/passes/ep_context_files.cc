// The blobs of EPContext nodes on disk.
#include <map>

#include "onnxlight/model/location.h"
#include "onnxlight/model/saver.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/passes/ep_context.h"
#include "onnxlight/wire/byte_block.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/wire/write_streams.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

namespace os = wire::os;
using utils::Quoted;

// libprotobuf refuses a field that comes within 16 bytes of 2 GiB.
constexpr size_t kLargestModelFile = INT32_MAX - 16;

std::map<std::string, utils::ByteSpan> FilesOf(const std::vector<EpContext>& contexts,
                                               const std::string& model_path) {
  const external::DataFolder folder(os::FolderOf(model_path));
  std::map<std::string, utils::ByteSpan> files;
  for (const EpContext& context : contexts) {
    if (context.file.empty()) continue;
    const std::string location = folder.ForWriting(external::NormalLocation(context.file));
    if (os::CompareNames(location, os::NameOf(model_path)) == 0) {
      wire::Fail({"the file ", Quoted(context.file), " would overwrite the model itself"});
    }
    if (const auto [entry, is_new] = files.try_emplace(location, context.blob);
        !is_new && entry->second != context.blob) {
      wire::Fail({"two different blobs are to go to ", Quoted(context.file)});
    }
  }
  return files;
}

ModelProto SelfContained(const ir::Model& model) {
  ModelProto proto = ir::encode_model_proto(model);
  InlineExternalData(proto);
  wire::ForEachTensor(proto, [](Message& message) {
    const tensors::TensorView tensor(message);
    if (tensor.is_unloaded() || wire::SkippedSize(tensor.raw_data()) != 0) {
      wire::Fail({"the data of ", tensor.Describe(), " was not loaded"});
    }
  });
  if (proto.ByteSizeLong() > kLargestModelFile) {
    wire::Fail({"the model file would have ", proto.ByteSizeLong(),
                " bytes, and other readers refuse over 2 GB"});
  }
  return proto;
}

// Nothing if the file is missing. Throws if it is outside the model's folder.
std::optional<utils::ByteSpan> MapBlob(const std::string& model_path, const std::string& location) {
  const std::string real_path =
      external::DataFolder::OfModel(model_path).Resolve(external::NormalLocation(location));
  if (real_path.empty()) return std::nullopt;
  const os::File file = os::File::OpenRegular(real_path);
  const uint64_t size = file.Info().size;
  if (size == 0) return utils::ByteSpan();
  const std::shared_ptr<char> mapping = file.Map(size);
  return utils::ByteSpan::Borrow(mapping.get(), size, mapping);
}

// Collects the attributes that name the file of a context, in subgraphs too.
void FindBlobNames(utils::RepeatedPtrField<NodeProto>& nodes, std::vector<AttributeProto*>& names) {
  for (NodeProto& node : nodes) {
    AttributeProto* content = nullptr;
    bool is_embedded = true;
    for (AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.name() == "ep_cache_context") content = &attribute;
      if (attribute.name() == "embed_mode") is_embedded = attribute.i() != 0;
      if (attribute.has_g()) FindBlobNames(*attribute.mutable_g()->mutable_node(), names);
      for (GraphProto& graph : *attribute.mutable_graphs()) {
        FindBlobNames(*graph.mutable_node(), names);
      }
    }
    const bool names_file = !is_embedded && content != nullptr && !content->s().empty();
    if (names_file && node.op_type() == "EPContext") names.push_back(content);
  }
}

// Adds a context's file to the save, unless it is there already, and returns its location.
std::string BringAlong(const std::string& location, const std::string& source,
                       const std::string& path, external::Saver& saver) {
  std::optional<utils::ByteSpan> blob;
  try {
    blob = MapBlob(source, location);
  } catch (const std::runtime_error&) {
    // The model could not use this file where it was either, and is saved as it is.
  }
  if (!blob) return location;
  const external::DataFolder folder(os::FolderOf(path));
  std::string destination = external::NormalLocation(location);
  const os::FileInfo there = os::Stat(folder.PathOf(destination));
  if (there.kind == os::FileInfo::kRegular && folder.Holds(destination) &&
      MapBlob(folder.PathOf(os::NameOf(path)), destination) == blob) {
    return location;
  }
  const bool is_taken =
      there.kind != os::FileInfo::kMissing || os::CompareNames(destination, os::NameOf(path)) == 0;
  if (is_taken) {
    destination.insert(destination.rfind('/') + 1, os::NameOf(path) + ".");
  }
  saver.AddCompanion(destination, std::move(*blob));
  return is_taken ? destination : location;
}

}  // namespace

bool SaveWithEpContexts(ModelProto model, const utils::PathRef& source, const utils::PathRef& path,
                        const SerializeOptions& options, std::string_view external_location) {
  std::vector<AttributeProto*> names;
  if (!wire::FileTransaction::IsPipeOrDevice(path.str())) {
    if (model.has_graph()) FindBlobNames(*model.mutable_graph()->mutable_node(), names);
    for (FunctionProto& function : *model.mutable_functions()) {
      FindBlobNames(*function.mutable_node(), names);
    }
  }
  external::Saver saver(model, path.str(), options, external::Saver::kModel);
  std::map<std::string, std::string> locations;  // Several nodes may share a file.
  for (AttributeProto* name : names) {
    const auto [location, is_new] = locations.try_emplace(name->s());
    if (is_new) location->second = BringAlong(name->s(), source.str(), path.str(), saver);
    name->set_s(location->second);
  }
  return saver.Save(external_location);
}

void WriteEpContextModel(const ir::Model& model, const utils::PathRef& path,
                         const std::vector<EpContext>& contexts, const SerializeOptions& options) {
  ModelProto proto;
  std::map<std::string, utils::ByteSpan> files;
  try {
    proto = SelfContained(model);
    files = FilesOf(contexts, path.str());
    if (!files.empty() && wire::FileTransaction::IsPipeOrDevice(path.str())) {
      wire::Fail({"a pipe or device can have no files beside it"});
    }
  } catch (const std::runtime_error& error) {
    wire::Fail(wire::BlameOf(error), {utils::Printable(path.str()), ": ", error.what()});
  }
  wire::FileTransaction transaction(path.str(), options.fsync, options.in_place);
  for (const auto& [location, blob] : files) {
    utils::FileWriteStream file(transaction, transaction.AddDataFile(location));
    file.Write(blob.data(), blob.size());
    file.Close();
  }
  utils::FileWriteStream file(transaction, transaction.main());
  proto.SerializeToStream(file);
  file.Close();
  transaction.Commit();
}

utils::ByteSpan ReadEpContext(const NodeProto& node, const utils::PathRef& model_path) {
  const AttributeProto* content = nullptr;
  bool is_embedded = true;
  for (const AttributeProto& attribute : node.attribute()) {
    if (attribute.name() == "ep_cache_context") content = &attribute;
    if (attribute.name() == "embed_mode") is_embedded = attribute.i() != 0;
  }
  try {
    if (content == nullptr) wire::Fail({"it has no ep_cache_context"});
    if (is_embedded) return utils::ByteSpan(content->s());
    std::optional<utils::ByteSpan> blob = MapBlob(model_path.str(), content->s());
    if (!blob) wire::Fail({"its file ", Quoted(content->s()), " is missing"});
    if (blob->empty()) wire::Fail({"its file ", Quoted(content->s()), " is empty"});
    return std::move(*blob);
  } catch (const std::runtime_error& error) {
    wire::Fail(wire::BlameOf(error),
               {utils::Printable(model_path.str()), ": node ", Quoted(node.name()), " (",
                utils::Printable(node.op_type()), "): ", error.what()});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
