// Tensors of strings.
#include <algorithm>

#include "onnxlight/c_api/serving.h"
#include "onnxlight/c_api/value.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

std::span<const std::string> StringsOf(const OrtValue& value) {
  if (!value.value().is_tensor()) {
    Refuse(ErrorClass::kNotImplemented,
           {"expected a tensor of strings, got ", value.value().Describe()});
  }
  return value.tensor().Values<std::string>();
}

std::span<std::string> MutableStringsOf(OrtValue& value) {
  return OrtValue::Tensor(value.tensor()).MutableValues<std::string>();
}

template <class String>
String& StringAt(std::span<String> strings, size_t index) {
  if (index >= strings.size())
    RefuseArgument({"there is no string ", index, " among ", strings.size()});
  return strings[index];
}

void RequireRoom(size_t room, size_t needed) {
  if (room < needed)
    Refuse(ErrorClass::kFail, {"the buffer has ", room, " bytes, and ", needed, " are needed"});
}

void FillStringTensor(OrtValue& value, const char* const* texts, size_t count) {
  const std::span strings = MutableStringsOf(value);
  if (count != strings.size())
    RefuseArgument({count, " strings do not fill ", value.value().Describe()});
  std::ranges::transform(ArrayAt(texts, count), strings.begin(), TextAt);
}

void FillStringTensorElement(OrtValue& value, std::string_view text, size_t index) {
  StringAt(MutableStringsOf(value), index) = text;
}

char* GetResizedStringTensorElementBuffer(OrtValue& value, size_t index, size_t length) {
  std::string& text = StringAt(MutableStringsOf(value), index);
  text.resize(length);
  return text.data();
}

size_t GetStringTensorDataLength(const OrtValue& value) {
  size_t length = 0;
  for (const std::string& text : StringsOf(value)) length += text.size();
  return length;
}

size_t GetStringTensorElementLength(const OrtValue& value, size_t index) {
  return StringAt(StringsOf(value), index).size();
}

void GetStringTensorElement(const OrtValue& value, size_t room, size_t index, void* buffer) {
  const std::string& text = StringAt(StringsOf(value), index);
  RequireRoom(room, text.size());
  std::ranges::copy(text, ArrayAt(static_cast<char*>(buffer), text.size()).begin());
}

void GetStringTensorContent(const OrtValue& value, void* buffer, size_t room, size_t* offsets,
                            size_t count) {
  const std::span strings = StringsOf(value);
  if (count != strings.size())
    Refuse(ErrorClass::kFail, {count, " offsets do not fit ", value.value().Describe()});
  const size_t length = GetStringTensorDataLength(value);
  RequireRoom(room, length);
  const std::span bytes = ArrayAt(static_cast<char*>(buffer), length);
  size_t offset = 0;
  for (size_t index = 0; index < count; ++index) {
    ArrayAt(offsets, count)[index] = offset;
    std::ranges::copy(strings[index], bytes.subspan(offset).begin());
    offset += strings[index].size();
  }
}

}  // namespace

void ServeStrings(OrtApi& api) {
  SERVE(FillStringTensor);
  SERVE(FillStringTensorElement);
  SERVE(GetResizedStringTensorElementBuffer);
  SERVE(GetStringTensorDataLength);
  SERVE(GetStringTensorElementLength);
  SERVE(GetStringTensorElement);
  SERVE(GetStringTensorContent);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
