#include "onnxlight/json/json_format.h"

#include <memory>

#include "onnxlight/io/coded_stream.h"
#include "onnxlight/json/printer.h"
#include "onnxlight/json/reader.h"
#include "onnxlight/json/type_resolver.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {
namespace {

Status StatusOf(utils::FunctionRef<void()> work) {
  try {
    work();
    return OkStatus();
  } catch (const utils::ParseError& error) {
    return InvalidArgumentError(error.what());
  } catch (const utils::BadInputError& error) {
    return InvalidArgumentError(error.what());
  }
}

std::string RestOf(io::ZeroCopyInputStream& input) {
  std::string bytes;
  const void* data = nullptr;
  for (int size = 0; input.Next(&data, &size);) {
    bytes.append(static_cast<const char*>(data), static_cast<size_t>(size));
  }
  return bytes;
}

Status StatusOfWriting(io::CodedOutputStream& output) {
  if (!output.HadError()) return OkStatus();
  return {StatusCode::kInternal, "the output stream takes no more"};
}

Status WriteTo(io::ZeroCopyOutputStream* output, std::string_view bytes) {
  io::CodedOutputStream coded(output);
  coded.WriteBytes(bytes);
  return StatusOfWriting(coded);
}

Status WithNewMessage(const TypeResolver& resolver, std::string_view url,
                      utils::FunctionRef<Status(Message&)> work) {
  const wire::MessageTable* type = FindTypeByUrl(url);
  if (type == nullptr || !url.starts_with(resolver.url_prefix())) {
    return {StatusCode::kNotFound, "the program has no type for " + utils::Quoted(url)};
  }
  return work(*std::unique_ptr<Message>(wire::NewMessage(*type)));
}

}  // namespace

void Print(const Message& message, const PrintOptions& options,
           utils::FunctionRef<void(std::string_view)> write) {
  Printer(options, write).Run(message);
}

std::string ToString(const Message& message, const PrintOptions& options) {
  std::string text;
  Print(message, options, [&](std::string_view piece) { text += piece; });
  return text;
}

void Parse(std::string_view input, Message& message, const ParseOptions& options) {
  const std::unique_ptr<Message> result(message.New());
  Reader(input, options).Run(*result);
  wire::Internals::Swap(message, *result);
}

Status MessageToJsonString(const Message& message, std::string* output,
                           const PrintOptions& options) {
  return StatusOf([&] {
    std::string text = ToString(message, options);
    if (output->empty()) return output->swap(text);
    *output += text;
  });
}

Status MessageToJsonStream(const Message& message, io::ZeroCopyOutputStream* output,
                           const PrintOptions& options) {
  io::CodedOutputStream coded(output);
  const auto write = [&](std::string_view piece) { coded.WriteBytes(piece); };
  const Status status = StatusOf([&] { Print(message, options, write); });
  return status.ok() ? StatusOfWriting(coded) : status;
}

Status JsonStringToMessage(std::string_view input, Message* message, const ParseOptions& options) {
  return StatusOf([&] { Parse(input, *message, options); });
}

Status JsonStreamToMessage(io::ZeroCopyInputStream* input, Message* message,
                           const ParseOptions& options) {
  return JsonStringToMessage(RestOf(*input), message, options);
}

Status BinaryToJsonString(TypeResolver* resolver, std::string_view type_url, std::string_view input,
                          std::string* output, const PrintOptions& options) {
  return WithNewMessage(*resolver, type_url, [&](Message& message) {
    if (message.ParsePartialFromString(input)) return MessageToJsonString(message, output, options);
    return InvalidArgumentError(wire::Concat({"the bytes are no ", message._type().name}));
  });
}

Status BinaryToJsonStream(TypeResolver* resolver, std::string_view type_url,
                          io::ZeroCopyInputStream* input, io::ZeroCopyOutputStream* output,
                          const PrintOptions& options) {
  std::string text;
  const Status status = BinaryToJsonString(resolver, type_url, RestOf(*input), &text, options);
  return status.ok() ? WriteTo(output, text) : status;
}

Status JsonToBinaryString(TypeResolver* resolver, std::string_view type_url, std::string_view input,
                          std::string* output, const ParseOptions& options) {
  return WithNewMessage(*resolver, type_url, [&](Message& message) {
    Status status = JsonStringToMessage(input, &message, options);
    if (status.ok()) message.AppendToString(output);
    return status;
  });
}

Status JsonToBinaryStream(TypeResolver* resolver, std::string_view type_url,
                          io::ZeroCopyInputStream* input, io::ZeroCopyOutputStream* output,
                          const ParseOptions& options) {
  std::string bytes;
  const Status status = JsonToBinaryString(resolver, type_url, RestOf(*input), &bytes, options);
  return status.ok() ? WriteTo(output, bytes) : status;
}

std::string Status::ToString() const {
  static constexpr const char* kNames[] = {"OK",
                                           "CANCELLED",
                                           "UNKNOWN",
                                           "INVALID_ARGUMENT",
                                           "DEADLINE_EXCEEDED",
                                           "NOT_FOUND",
                                           "ALREADY_EXISTS",
                                           "PERMISSION_DENIED",
                                           "RESOURCE_EXHAUSTED",
                                           "FAILED_PRECONDITION",
                                           "ABORTED",
                                           "OUT_OF_RANGE",
                                           "UNIMPLEMENTED",
                                           "INTERNAL",
                                           "UNAVAILABLE",
                                           "DATA_LOSS",
                                           "UNAUTHENTICATED"};
  if (ok()) return "OK";
  const auto index = static_cast<size_t>(code_);
  return wire::Concat({index < std::size(kNames) ? kNames[index] : "UNKNOWN", ": ", message_});
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
