#include "tools/command/value_file.h"

#include "onnxlight/core/exchange.h"
#include "onnxlight/wire/error.h"
#include "tools/command/model_file.h"
#include "tools/command/npy.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

using core::runtime::Value;

template <class Proto>
Value ReadMessage(const std::string& path) {
  Proto proto;
  ParseOptions options;
  options.no_copy = true;
  proto.ParseFromFile(path, options);
  try {
    return core::runtime::FromProto(proto);
  } catch (const std::exception& error) {
    wire::Fail({utils::Printable(path), ": ", error.what()});
  }
}

// numpy has no bfloat16, so its users, and ONNX's tests up to 1.18, store the bits as uint16.
Value AsDeclared(const Value& value, const TypeProto* type) {
  const bool holds_bits = type != nullptr &&
                          type->tensor_type().elem_type() == TensorProto::BFLOAT16 &&
                          value.tensor().type() == core::runtime::kUint16;
  return holds_bits ? value.tensor().Reinterpreted(core::runtime::kBfloat16) : value;
}

}  // namespace

Value ReadValue(const std::string& path, const TypeProto* type) {
  if (ExtensionOf(path) == ".npy" || ExtensionOf(path) == ".npz")
    return AsDeclared(ReadNpy(path), type);
  switch (type != nullptr ? type->value_case() : TypeProto::kTensorType) {
    case TypeProto::kSequenceType:
      return ReadMessage<SequenceProto>(path);
    case TypeProto::kMapType:
      return ReadMessage<MapProto>(path);
    case TypeProto::kOptionalType:
      return ReadMessage<OptionalProto>(path);
    case TypeProto::kSparseTensorType:
      return ReadMessage<SparseTensorProto>(path);
    default:
      return AsDeclared(ReadMessage<TensorProto>(path), type);
  }
}

std::string WriteValue(const Value& value, const TypeProto* type, const std::string& stem) {
  if (value.is_tensor() && FitsNpy(value.tensor())) {
    WriteNpy(value.tensor(), stem + ".npy");
    return stem + ".npy";
  }
  std::string path = stem + ".pb";
  if (value.is_none() || (type != nullptr && type->has_optional_type())) {
    ToOptionalProto(value).SerializeToFile(path);
  } else if (value.is_sequence()) {
    ToProto(value.sequence()).SerializeToFile(path);
  } else if (value.is_map()) {
    ToProto(value.map()).SerializeToFile(path);
  } else {
    ToProto(value.tensor()).SerializeToFile(path);
  }
  return path;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
