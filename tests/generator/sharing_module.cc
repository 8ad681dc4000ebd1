// A module with its own copy of the runtime, which shares a const message with another such module.
#include <string>

#include "onnx.onnxlight.h"
#include "onnxlight/wire/deferred_string.h"
#include "onnxlight/wire/reflection.h"

extern "C" size_t ReadName(const onnx::NodeProto* node) { return node->name().size(); }

// Looks at a name as a serializer does, while the other module reads it for the first time.
extern "C" bool NameSurvives(decltype(ReadName)* read_elsewhere) {
  namespace wire = ONNX_LIGHT_NAMESPACE::wire;
  const std::string name(40, 'n');
  onnx::NodeProto node;
  if (!node.ParseFromString("\x1a\x28" + name)) return false;
  void* slot = wire::SlotAs<void*>(node, *node._type().Find(onnx::NodeProto::kNameFieldNumber));
  wire::TextReader reader;
  const std::string_view characters = reader.At(slot);
  return wire::DeferredString::IsAt(slot) && read_elsewhere(&node) == 40 && characters == name;
}
