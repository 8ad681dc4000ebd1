// The blobs of EPContext nodes on disk.
#include <map>

#include "onnxlight/model/location.h"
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
    if (location == os::NameOf(model_path)) {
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

}  // namespace

void WriteEpContextModel(const ir::Model& model, const utils::PathRef& path,
                         const std::vector<EpContext>& contexts) {
  ModelProto proto;
  std::map<std::string, utils::ByteSpan> files;
  try {
    proto = SelfContained(model);
    files = FilesOf(contexts, path.str());
    if (!files.empty() && wire::FileTransaction::IsPipeOrDevice(path.str())) {
      wire::Fail({"a pipe or device can have no files beside it"});
    }
  } catch (const std::runtime_error& error) {
    wire::Fail({utils::Printable(path.str()), ": ", error.what()});
  }
  wire::FileTransaction transaction(path.str(), false);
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
    const std::string real_path = external::DataFolder::OfModel(model_path.str())
                                      .Resolve(external::NormalLocation(content->s()));
    if (real_path.empty()) wire::Fail({"its file ", Quoted(content->s()), " is missing"});
    const os::File file = os::File::OpenRegular(real_path);
    const uint64_t size = file.Info().size;
    if (size == 0) wire::Fail({"its file ", Quoted(content->s()), " is empty"});
    const std::shared_ptr<char> mapping = file.Map(size);
    if (!mapping) wire::Fail({"its file ", Quoted(content->s()), " cannot be mapped"});
    return utils::ByteSpan::Borrow(mapping.get(), size, mapping);
  } catch (const std::runtime_error& error) {
    wire::Fail({utils::Printable(model_path.str()), ": node ", Quoted(node.name()), " (",
                utils::Printable(node.op_type()), "): ", error.what()});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
