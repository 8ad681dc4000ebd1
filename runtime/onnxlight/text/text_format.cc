// The TextFormat class.
#include "onnxlight/text/text_format.h"

#include "onnxlight/io/coded_stream.h"
#include "onnxlight/io/log.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::text {
namespace {

std::string ReadAll(io::ZeroCopyInputStream* input) {
  std::string text;
  const void* data = nullptr;
  for (int size = 0; input->Next(&data, &size);) {
    text.append(static_cast<const char*>(data), static_cast<size_t>(size));
  }
  return text;
}

}  // namespace

bool TextFormat::Printer::Print(const Message& message, io::ZeroCopyOutputStream* output) const {
  io::CodedOutputStream coded(output);
  text::Print(message, options_, [&](std::string_view piece) { coded.WriteBytes(piece); });
  return !coded.HadError();
}

bool TextFormat::Printer::PrintToString(const Message& message, std::string* output) const {
  *output = ToString(message, options_);
  return true;
}

bool TextFormat::Parser::Parse(io::ZeroCopyInputStream* input, Message* message) const {
  return ParseFromString(ReadAll(input), message);
}

bool TextFormat::Parser::ParseFromString(std::string_view input, Message* message) const {
  message->Clear();
  return Try(*message, [&] { text::Merge(input, *message, options_); });
}

bool TextFormat::Parser::Merge(io::ZeroCopyInputStream* input, Message* message) const {
  return MergeFromString(ReadAll(input), message);
}

bool TextFormat::Parser::MergeFromString(std::string_view input, Message* message) const {
  return Try(*message, [&] { text::Merge(input, *message, MergingOptions()); });
}

ReadOptions TextFormat::Parser::MergingOptions() const {
  ReadOptions merging = options_;
  merging.allow_overwrite = true;
  return merging;
}

bool TextFormat::Parser::Try(const Message& message, utils::FunctionRef<void()> read) const {
  try {
    read();
    return true;
  } catch (const utils::ParseError& error) {
    if (options_.errors == nullptr) {
      wire::logging::Log(wire::logging::LOGLEVEL_ERROR, "onnxlight", 0,
                         wire::Concat({"text of ", message._type().name, ": ", error.what()}));
    }
    return false;
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::text
