// The accessors of a ByteSpan field, which a program that only loads and saves does not link.
#include "onnxlight/wire/byte_block.h"
#include "onnxlight/wire/field_access.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

using utils::ByteSpan;

const ByteSpan& Access<ByteSpan>::Default() {
  static const Immortal<ByteSpan> kEmpty;
  return kEmpty.value;
}

std::string* Access<ByteSpan>::Mutable(void* slot) {
  return static_cast<ByteSpan*>(slot)->mutable_string();
}

void Access<ByteSpan>::Set(void* slot, BlobArg value) {
  ByteSpan& target = *static_cast<ByteSpan*>(slot);
  if (value.span == &target) return;
  if (value.span != nullptr) {
    target = value.movable ? std::move(*const_cast<ByteSpan*>(value.span)) : ByteSpan(*value.span);
  } else if (value.text.movable() != nullptr) {
    target.assign(std::move(*value.text.movable()));
  } else {
    target.assign(value.text.view().data(), value.text.view().size());
  }
}

std::string* Access<ByteSpan>::Release(void* slot) {
  ByteSpan& span = *static_cast<ByteSpan*>(slot);
  std::string* text = span.mutable_string();
  ByteBlock& block = *ByteBlock::Of(span);
  if (text == &block.own_text) text = new std::string(std::move(*text));
  block.text = &block.own_text;
  span = ByteSpan();
  return text;
}

void Access<ByteSpan>::Adopt(void* slot, std::string* value) {
  std::unique_ptr<std::string> guard(value);
  ByteSpan adopted{std::string()};
  ByteBlock& block = *ByteBlock::Of(adopted);
  block.text = guard.release();
  block.exposed = true;
  *static_cast<ByteSpan*>(slot) = std::move(adopted);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
