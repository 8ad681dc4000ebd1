#include <map>

#include "onnxlight/c_api/allocator.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/c_api/session.h"

// It may outlive its session.
struct OrtModelMetadata {
  std::string producer;
  std::string graph_name;
  std::string domain;
  std::string description;
  std::string graph_description;
  int64_t version;
  std::map<std::string, std::string, std::less<>> entries;
};

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

OrtModelMetadata* SessionGetModelMetadata(const OrtSession& session) {
  constexpr int64_t kNoVersion = INT64_MAX;  // As in onnxruntime.
  const ModelProto& model = session.hosted.session().model();
  OrtModelMetadata metadata = {model.producer_name(),
                               model.graph().name(),
                               model.domain(),
                               model.doc_string(),
                               model.graph().doc_string(),
                               model.has_model_version() ? model.model_version() : kNoVersion,
                               {}};
  for (const StringStringEntryProto& entry : model.metadata_props())
    metadata.entries[entry.key()] = entry.value();
  return new OrtModelMetadata(std::move(metadata));
}

char* ModelMetadataGetProducerName(const OrtModelMetadata& metadata, OrtAllocator& allocator) {
  return AllocateText(allocator, metadata.producer);
}

char* ModelMetadataGetGraphName(const OrtModelMetadata& metadata, OrtAllocator& allocator) {
  return AllocateText(allocator, metadata.graph_name);
}

char* ModelMetadataGetDomain(const OrtModelMetadata& metadata, OrtAllocator& allocator) {
  return AllocateText(allocator, metadata.domain);
}

char* ModelMetadataGetDescription(const OrtModelMetadata& metadata, OrtAllocator& allocator) {
  return AllocateText(allocator, metadata.description);
}

char* ModelMetadataGetGraphDescription(const OrtModelMetadata& metadata, OrtAllocator& allocator) {
  return AllocateText(allocator, metadata.graph_description);
}

int64_t ModelMetadataGetVersion(const OrtModelMetadata& metadata) { return metadata.version; }

char* ModelMetadataLookupCustomMetadataMap(const OrtModelMetadata& metadata,
                                           OrtAllocator& allocator, std::string_view key) {
  const auto found = metadata.entries.find(key);
  return found != metadata.entries.end() ? AllocateText(allocator, found->second) : nullptr;
}

void ModelMetadataGetCustomMetadataMapKeys(const OrtModelMetadata& metadata,
                                           OrtAllocator& allocator, char**& keys, int64_t& count) {
  std::vector<std::string_view> texts;
  texts.reserve(metadata.entries.size());
  for (const auto& entry : metadata.entries) texts.emplace_back(entry.first);
  keys = AllocateTexts(allocator, texts);
  count = std::ssize(texts);
}

}  // namespace

void ServeMetadata(OrtApi& api) {
  SERVE(SessionGetModelMetadata);
  SERVE_RELEASE(ReleaseModelMetadata, OrtModelMetadata);
  SERVE(ModelMetadataGetProducerName);
  SERVE(ModelMetadataGetGraphName);
  SERVE(ModelMetadataGetDomain);
  SERVE(ModelMetadataGetDescription);
  SERVE(ModelMetadataGetGraphDescription);
  SERVE(ModelMetadataGetVersion);
  SERVE(ModelMetadataLookupCustomMetadataMap);
  SERVE(ModelMetadataGetCustomMetadataMapKeys);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
