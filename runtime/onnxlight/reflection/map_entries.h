// A map as reflection shows it: an array of entry messages. Internal to this layer.
#pragma once

#include "onnxlight/wire/message.h"
#include "onnxlight/wire/slots.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Valid until the map is next changed. Threads may call it at once.
const Array& MapEntries(const Message& message, const FieldEntry& field);
// The map takes the edits over when it is next used.
Array& MutableMapEntries(Message& message, const FieldEntry& field);
// Makes no entries, and takes no edits over: an entry that was just added may lack its key yet.
int CountMapEntries(const Message& message, const FieldEntry& field);

}  // namespace ONNX_LIGHT_NAMESPACE::wire
