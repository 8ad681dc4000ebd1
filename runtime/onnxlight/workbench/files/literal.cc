#include "onnxlight/workbench/files/literal.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;
using Words = std::vector<std::string>;

constexpr size_t kDeepestList = 32;

// Turns numbers as people write them, such as .5, nan or True, into JSON strings.
std::string WithQuotedWords(const std::string& text) {
  std::string json;
  bool is_in_word = false;
  for (const char letter : text) {
    const bool is_word = std::string_view("[], \t\r\n").find(letter) == std::string_view::npos;
    if (is_word != std::exchange(is_in_word, is_word)) json += '"';
    json += absl::ascii_tolower(static_cast<unsigned char>(letter));
  }
  return is_in_word ? json + '"' : json;
}

void Flatten(const nlohmann::json& item, const Shape& shape, int axis, Words& words) {
  if (axis == shape.rank() && item.is_string()) return words.push_back(item.get<std::string>());
  if (axis == shape.rank() || !item.is_array() || std::cmp_not_equal(item.size(), shape[axis])) {
    wire::Fail({"its rows are not all of one length and kind"});
  }
  for (const nlohmann::json& inner : item) Flatten(inner, shape, axis + 1, words);
}

// Items that are separated by commas need no brackets around them.
Words ParseList(const std::string& json, Shape& shape) {
  const auto items = nlohmann::json::parse("[" + json + "]", nullptr, /*allow_exceptions=*/false);
  if (items.is_discarded() || items.empty()) {
    wire::Fail({"it is not a list such as 1,2,3 or [[1,2],[3,4]]"});
  }
  const nlohmann::json& root = items.size() == 1 ? items[0] : items;
  for (const nlohmann::json* item = &root; item->is_array(); item = &item->front()) {
    if (shape.size() == kDeepestList) wire::Fail({"its lists nest over ", kDeepestList, " deep"});
    shape.push_back(static_cast<int64_t>(item->size()));
    if (item->empty()) break;
  }
  Words words;
  Flatten(root, shape, 0, words);
  return words;
}

// One item fills the declared shape. A flat list runs along its last open axis, or fills a shape
// that has none. Other lists get leading axes of 1.
Shape DeclaredShape(const Shape& typed, const TensorShapeProto& declared) {
  if (typed.rank() >= declared.dim_size()) return typed;
  Shape shape;
  int last_open = -1;
  for (const TensorShapeProto::Dimension& dim : declared.dim()) {
    const bool is_open = !dim.has_dim_value() || dim.dim_value() < 0;
    if (is_open) last_open = shape.rank();
    shape.push_back(is_open ? 1 : dim.dim_value());
  }
  if (typed.empty()) return shape;
  if (const int64_t fixed = shape.ElementCount(); typed.rank() == 1 && fixed != 0) {
    if (last_open >= 0) shape[last_open] = typed[0] / fixed;
    if (shape.ElementCount() == typed[0]) return shape;
  }
  shape = Shape::Filled(declared.dim_size() - typed.rank(), 1);
  shape.append({typed.data(), typed.size()});
  return shape;
}

template <class T>
Tensor TensorOfItems(const Shape& shape, const std::vector<T>& items) {
  if (items.size() != 1) return Tensor::Of<T>(shape, items);
  RuntimeContext rt;  // It refuses a declared shape that no memory could hold.
  Tensor tensor = rt.Allocate(kTypeOf<T>, shape);
  std::ranges::fill(tensor.MutableValues<T>(), items[0]);
  return tensor;
}

// Nothing unless each word is a T.
template <class T>
std::optional<std::vector<T>> NumbersOf(const Words& words) {
  std::vector<T> numbers;
  for (const std::string& word : words) {
    T& number = numbers.emplace_back(word == "true" ? 1 : 0);
    if (word == "true" || word == "false") continue;
    if constexpr (std::is_integral_v<T>) {
      if (!absl::SimpleAtoi(word, &number)) return std::nullopt;
    } else if (!absl::SimpleAtod(word, &number)) {
      return std::nullopt;
    }
  }
  return numbers;
}

Tensor NumberTensor(const Words& words, const Shape& shape, DataType declared) {
  if (!onnx_kernels::IsReal(declared)) {
    if (const auto numbers = NumbersOf<int64_t>(words)) return TensorOfItems(shape, *numbers);
    if (const auto numbers = NumbersOf<uint64_t>(words)) return TensorOfItems(shape, *numbers);
  }
  if (const auto numbers = NumbersOf<double>(words)) return TensorOfItems(shape, *numbers);
  const auto bad = std::ranges::find_if(
      words, [](const std::string& word) { return !NumbersOf<double>({word}).has_value(); });
  wire::Fail({utils::Quoted(*bad), " is not a number"});
}

}  // namespace

std::optional<Tensor> ParseLiteral(const std::string& text, const TypeProto* type) {
  const TypeProto& outer = type != nullptr ? *type : TypeProto::default_instance();
  const TypeProto::Tensor& declared = outer.has_optional_type()
                                          ? outer.optional_type().elem_type().tensor_type()
                                          : outer.tensor_type();
  const auto element_type = static_cast<DataType>(declared.elem_type());
  Shape typed;
  if (element_type == kString) {
    const bool is_json = text.starts_with('[') || text.starts_with('"');
    const Words words = is_json ? ParseList(text, typed) : Words{text};
    return TensorOfItems(DeclaredShape(typed, declared.shape()), words);
  }
  const std::string first_word = absl::AsciiStrToLower(text.substr(0, text.find(',')));
  if (!text.starts_with('[') && !NumbersOf<double>({first_word})) return std::nullopt;
  const Words words = ParseList(WithQuotedWords(text), typed);
  return NumberTensor(words, DeclaredShape(typed, declared.shape()), element_type);
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
