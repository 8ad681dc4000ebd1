#include "onnxlight/reflection/notes.h"

#include <charconv>

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

template <class Int>
Int NumberInNote(std::string_view text) {
  Int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

int TakeNoteNumber(const char*& rest) {
  const std::string_view digits(rest, std::strspn(rest, "-0123456789"));
  rest += digits.size();
  return NumberInNote<int>(digits);
}

}  // namespace

uint64_t Note::Bits() const { return NumberInNote<uint64_t>(text); }

int Note::RangeEnd() const { return NumberInNote<int>(text); }

void Notes::operator++() {
  note_ = {static_cast<Note::Kind>(*rest_), 0, {}};
  if (note_.kind == Note::kEnd) return;
  note_.number = TakeNoteNumber(++rest_);
  if (*rest_ != '=') return;
  const auto length = static_cast<size_t>(TakeNoteNumber(++rest_));
  note_.text = {++rest_, length};
  rest_ += length;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
