// Message's parse methods.
#include <memory>

#include "onnxlight/system/snapshot.h"
#include "onnxlight/wire/file_hooks.h"
#include "onnxlight/wire/parse.h"

namespace ONNX_LIGHT_NAMESPACE {

bool MessageLite::ParseFromStream(utils::BinaryStream& stream, const ParseOptions& options) {
  const std::unique_ptr<Message> fresh(New());
  wire::ParseStreamOnly(*fresh, stream, options);
  _swap(*fresh);
  wire::FinishPayloads(*this, options);
  return true;
}

bool MessageLite::ParseFromString(std::string_view bytes, const ParseOptions& options) {
  utils::StringStream stream(bytes);
  return ParseFromStream(stream, options);
}

bool MessageLite::ParseFromFile(const utils::PathRef& path, const ParseOptions& options) {
  wire::CheckOptions(options);
  std::unique_ptr<Message> fresh;
  wire::Snapshot::Read(path.str(), [&](wire::Snapshot& files) {
    fresh.reset(New());
    wire::ParseFileOnly(*fresh, files.main(), options);
    if (const wire::FileHooks* hooks = _type().file_hooks)
      hooks->after_parse(*fresh, files, options);
  });
  _swap(*fresh);
  wire::FinishPayloads(*this, options);
  return true;
}

bool MessageLite::ParsePartialFromString(std::string_view bytes) {
  Clear();
  return MergePartialFromString(bytes);
}

bool MessageLite::MergePartialFromString(std::string_view bytes) {
  utils::StringStream stream(bytes);
  return wire::CompatibleMerge().Run(*this, stream);
}

bool MessageLite::MergeFromString(std::string_view bytes) {
  return MergePartialFromString(bytes) && IsInitialized();
}

bool MessageLite::ParseFromString(std::string_view bytes) {
  return ParsePartialFromString(bytes) && IsInitialized();
}

bool MessageLite::ParsePartialFromArray(const void* data, int64_t size) {
  return size >= 0 &&
         ParsePartialFromString({static_cast<const char*>(data), static_cast<size_t>(size)});
}

bool MessageLite::ParseFromArray(const void* data, int64_t size) {
  return ParsePartialFromArray(data, size) && IsInitialized();
}

}  // namespace ONNX_LIGHT_NAMESPACE
