// Reads the numbers, bools and enum values of the text format. Internal to onnxlight.
#pragma once

#include <cstdint>

#include "onnxlight/text/tokenizer.h"
#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::text {

// Takes one value of the field, and returns its bits as the message stores them.
uint64_t TakeScalar(Tokenizer& tokens, const wire::FieldEntry& field);

// Takes one value of a field whose type is not known.
void SkipScalar(Tokenizer& tokens);

}  // namespace ONNX_LIGHT_NAMESPACE::text
