// Answers protobuf's conformance runner on standard input and output, for the classes that it is
// linked with. With --strict-json, JSON follows the specification where libprotobuf does not.
#include <iostream>
#include <memory>

#include "exchange.onnxlight.h"
#include "onnxlight/json/json_format.h"
#include "onnxlight/reflection/schema_facts.h"
#include "onnxlight/system/error.h"
#include "onnxlight/text/text_format.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using exchange::Request;
using exchange::Response;

void Read(const Request& request, bool strict_json, Message& message) {
  if (request.has_json()) {
    json_format::Parse(
        request.json(), message,
        {.allow_legacy_nonconformant_behavior = !strict_json,
         .ignore_unknown_fields = request.category() == exchange::JSON_WITH_UNKNOWN_FIELDS});
  } else if (request.has_text()) {
    text::Merge(request.text(), message);
  } else if (!request.has_binary()) {
    wire::Fail({"the request has no input that we know"});
  } else if (!message.ParseFromString(request.binary())) {
    throw utils::ParseError("invalid bytes", 0, "");
  }
}

void Write(const Request& request, bool strict_json, const Message& message, Response& response) {
  if (request.wanted() == exchange::BINARY) {
    response.set_binary(message.SerializeAsString());
  } else if (request.wanted() == exchange::JSON) {
    response.set_json(
        json_format::ToString(message, {.allow_legacy_nonconformant_behavior = !strict_json}));
  } else if (request.wanted() == exchange::TEXT) {
    response.set_text(
        text::ToString(message, {.hide_unknown_fields = !request.show_unknown_fields()}));
  } else {
    wire::Fail({"the request wants a format that we do not know"});
  }
}

// Only the documented kind of exception counts as a refusal.
Response Answer(const Request& request, bool strict_json) {
  Response response;
  try {
    const wire::MessageTable* type = wire::FindMessageTable(request.type());
    if (type == nullptr) wire::Fail({"no class is linked for ", request.type()});
    const std::unique_ptr<Message> message(wire::NewMessage(*type));
    Read(request, strict_json, *message);
    Write(request, strict_json, *message, response);
  } catch (const utils::ParseError& error) {
    response.set_cannot_read(error.what());
  } catch (const utils::BadInputError& error) {
    response.set_cannot_write(error.what());
  } catch (const std::exception& error) {
    response.set_fault(error.what());
  }
  return response;
}

// Each message follows its length, in four bytes.
int Serve(bool strict_json) {
  for (uint32_t size = 0; std::cin.read(reinterpret_cast<char*>(&size), sizeof size);) {
    std::string bytes(size, '\0');
    Request request;
    if (!std::cin.read(bytes.data(), size) || !request.ParseFromString(bytes)) return 1;
    bytes = Answer(request, strict_json).SerializeAsString();
    size = static_cast<uint32_t>(bytes.size());
    std::cout.write(reinterpret_cast<const char*>(&size), sizeof size) << bytes << std::flush;
  }
  return 0;
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE

int main(int argc, char** argv) {
  return ONNX_LIGHT_NAMESPACE::Serve(std::string_view(argv[argc - 1]) == "--strict-json");
}
