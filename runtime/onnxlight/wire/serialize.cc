// Message's serialize methods.
#include <optional>

#include "onnxlight/wire/file_hooks.h"
#include "onnxlight/wire/format_codec.h"
#include "onnxlight/wire/one_pass.h"
#include "onnxlight/wire/serializer.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using wire::Serializer;

// Writes to the stream that `open` returns, unless the message passes the size limit. If that is a
// stream over `text`, the serializer goes straight there.
bool Serialize(const Message& message, const SerializeOptions& options,
               utils::FunctionRef<utils::BinaryWriteStream&()> open, std::string* text = nullptr) {
  wire::CheckSerializeOptions(options);
  wire::Substitutes substitutes;
  if (const wire::FileHooks* hooks = message._type().file_hooks) {
    hooks->before_serialize(message, options, substitutes);
  }
  substitutes.RunCallback(message, options);
  if (options.format != SerializeFormat::kOnnx) {
    return wire::WriteWithCodec(message, substitutes, options, "", open);
  }
  const bool is_plain = substitutes.empty() && !options.skip_raw_data &&
                        options.inline_alignment <= 1 && options.max_serialized_size_bytes <= 0 &&
                        !options.progress_callback;
  if (text != nullptr && is_plain && wire::AppendInOnePass(message, *text)) return true;
  const Serializer serializer(message, &options, &substitutes);
  if (!EnforceMaxSerializedSize({static_cast<int64_t>(serializer.size()), 0}, options,
                                "serialize")) {
    return false;
  }
  wire::Transfer transfer(options);
  transfer.Expect(serializer.size());
  if (text != nullptr) {
    serializer.AppendTo(*text);
  } else {
    serializer.WriteTo(open(), &transfer);
  }
  transfer.Finish();
  return true;
}

}  // namespace

bool MessageLite::SerializeToString(std::string* out, const SerializeOptions& options) const {
  std::string bytes;
  utils::StringWriteStream stream(&bytes);
  const auto open = [&]() -> auto& { return stream; };
  if (!Serialize(*this, options, open, &bytes)) return false;
  out->swap(bytes);
  return true;
}

bool MessageLite::SerializeToStream(utils::BinaryWriteStream& stream,
                                    const SerializeOptions& options) const {
  return Serialize(
      *this, options, [&]() -> auto& { return stream; });
}

bool MessageLite::SerializeToFile(const utils::PathRef& path,
                                  const SerializeOptions& options) const {
  if (const wire::FileHooks* hooks = _type().file_hooks) {
    return hooks->serialize_to_file(*this, path.str(), options);
  }
  std::optional<utils::FileWriteStream> stream;
  const auto open = [&]() -> auto& {
    return stream.emplace(path, options.fsync, options.in_place);
  };
  const bool fits = Serialize(*this, options, open);
  if (stream) stream->Close();
  return fits;
}

bool MessageLite::AppendToString(std::string* out) const {
  if (wire::AppendInOnePass(*this, *out)) return true;
  const Serializer serializer(*this);
  if (serializer.size() > out->max_size() - out->size()) return false;
  serializer.AppendTo(*out);
  return true;
}

bool MessageLite::SerializeToString(std::string* out) const {
  out->clear();
  return AppendToString(out);
}

std::string MessageLite::SerializeAsString() const {
  std::string bytes;
  AppendToString(&bytes);
  return bytes;
}

bool MessageLite::SerializeToArray(void* data, int64_t size) const {
  const Serializer serializer(*this);
  if (size < 0 || static_cast<uint64_t>(size) < serializer.size()) return false;
  serializer.WriteTo(static_cast<uint8_t*>(data));
  return true;
}

uint8_t* MessageLite::SerializeWithCachedSizesToArray(uint8_t* data) const {
  const Serializer serializer(*this);
  serializer.WriteTo(data);
  return data + serializer.size();
}

}  // namespace ONNX_LIGHT_NAMESPACE
