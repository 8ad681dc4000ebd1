// Message's serialize methods.
#include "onnxlight/wire/file_hooks.h"
#include "onnxlight/wire/serializer.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using wire::Serializer;

// Calls `write` unless the message passes the size limit.
bool Serialize(const Message& message, const SerializeOptions& options,
               utils::FunctionRef<void(const Serializer&, wire::Transfer&)> write) {
  wire::CheckSerializeOptions(options);
  wire::Substitutes substitutes;
  if (const wire::FileHooks* hooks = message._type().file_hooks) {
    hooks->before_serialize(message, options, substitutes);
  }
  substitutes.RunCallback(message, options);
  const Serializer serializer(message, &options, &substitutes);
  if (!EnforceMaxSerializedSize({static_cast<int64_t>(serializer.size()), 0}, options,
                                "serialize")) {
    return false;
  }
  wire::Transfer transfer(options);
  transfer.Expect(serializer.size());
  write(serializer, transfer);
  return true;
}

}  // namespace

bool Message::SerializeToString(std::string* out, const SerializeOptions& options) const {
  return Serialize(*this, options, [&](const Serializer& serializer, wire::Transfer& transfer) {
    std::string bytes;
    serializer.AppendTo(bytes);
    transfer.Finish();
    out->swap(bytes);
  });
}

bool Message::SerializeToStream(utils::BinaryWriteStream& stream,
                                const SerializeOptions& options) const {
  return Serialize(*this, options, [&](const Serializer& serializer, wire::Transfer& transfer) {
    serializer.WriteTo(stream, &transfer);
    transfer.Finish();
  });
}

bool Message::SerializeToFile(const utils::PathRef& path, const SerializeOptions& options) const {
  if (const wire::FileHooks* hooks = _type().file_hooks) {
    return hooks->serialize_to_file(*this, path.str(), options);
  }
  return Serialize(*this, options, [&](const Serializer& serializer, wire::Transfer& transfer) {
    utils::FileWriteStream stream(path, options.fsync);
    serializer.WriteTo(stream, &transfer);
    transfer.Finish();
    stream.Close();
  });
}

size_t Message::ByteSizeLong() const {
  return static_cast<size_t>(std::min<uint64_t>(Serializer(*this).size(), SIZE_MAX));
}

bool Message::AppendToString(std::string* out) const {
  const Serializer serializer(*this);
  if (serializer.size() > out->max_size() - out->size()) return false;
  serializer.AppendTo(*out);
  return true;
}

bool Message::SerializeToString(std::string* out) const {
  out->clear();
  return AppendToString(out);
}

std::string Message::SerializeAsString() const {
  std::string bytes;
  AppendToString(&bytes);
  return bytes;
}

bool Message::SerializeToArray(void* data, int64_t size) const {
  const Serializer serializer(*this);
  if (size < 0 || static_cast<uint64_t>(size) < serializer.size()) return false;
  serializer.WriteTo(static_cast<uint8_t*>(data));
  return true;
}

uint8_t* Message::SerializeWithCachedSizesToArray(uint8_t* data) const {
  const Serializer serializer(*this);
  serializer.WriteTo(data);
  return data + serializer.size();
}

}  // namespace ONNX_LIGHT_NAMESPACE
