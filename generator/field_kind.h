// Classifies a field, once, for all emitters.
#pragma once

#include <string>
#include <vector>

#include "generator/schema.h"

namespace onnxlight::generator {

// As wire::Storage.
enum class Storage {
  kScalar,
  kString,
  kBlob,
  kMessage,
  kRepeatedScalar,
  kRepeatedString,
  kRepeatedMessage,
  kMap,
};

struct FieldKind {
  FieldKind(const FieldDescriptor& field, const Schema& schema);

  Storage storage;
  std::string type;           // Of one value, in C++. For a map: "Key, Value".
  std::string slot_type;      // Of the member that holds it, unless it is in a oneof.
  int slot_size;              // On a 64-bit machine; orders the members so that none is padded.
  std::string default_value;  // Empty where that is zero or empty.
  // For the table, as the names of wire's enumerators.
  std::string type_constant;
  std::string storage_constant;
  std::vector<std::string> flags;
};

}  // namespace onnxlight::generator
