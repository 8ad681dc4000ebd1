#include "onnxlight/core/attributes.h"

#include "onnxlight/core/exchange.h"
#include "onnxlight/ops/attributes.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

using Kind = AttributeProto;

[[noreturn]] void Refuse(std::string_view name, std::initializer_list<wire::Piece> cause) {
  wire::Fail(wire::kBadModel, {"attribute ", utils::Quoted(name), " ", wire::Concat(cause)});
}

}  // namespace

Attributes::Attributes(const NodeProto& node) : node_(node), was_read_(node.attribute_size()) {}

int Attributes::input_count() const { return node_.input_size(); }
int Attributes::output_count() const { return node_.output_size(); }

bool Attributes::Has(std::string_view name) const {
  return ops::FindAttribute(node_.attribute(), name) != nullptr;
}

const AttributeProto* Attributes::Find(std::string_view name) {
  const AttributeProto* found = nullptr;
  for (int index = 0; index < node_.attribute_size(); ++index) {
    if (node_.attribute(index).name() != name) continue;
    if (found != nullptr) Refuse(name, {"is given twice"});
    found = &node_.attribute(index);
    was_read_[index] = true;
  }
  if (found != nullptr && !found->ref_attr_name().empty()) {
    Refuse(name, {"refers to ", utils::Quoted(found->ref_attr_name()), " outside a function"});
  }
  return found;
}

const AttributeProto* Attributes::Find(std::string_view name, int type, bool required) {
  const AttributeProto* found = Find(name);
  if (found == nullptr && required) Refuse(name, {"is missing"});
  if (const int actual = found != nullptr ? ops::TypeOf(*found) : 0;
      actual != 0 && actual != type) {
    Refuse(name, {"must be ", Kind::AttributeType_Name(type), ", not ",
                  Kind::AttributeType_Name(actual)});
  }
  return found;
}

int64_t Attributes::Int(std::string_view name) { return Find(name, Kind::INT, true)->i(); }
float Attributes::Float(std::string_view name) { return Find(name, Kind::FLOAT, true)->f(); }
std::string Attributes::String(std::string_view name) {
  return Find(name, Kind::STRING, true)->s();
}

const GraphProto& Attributes::Graph(std::string_view name) {
  return Find(name, Kind::GRAPH, true)->g();
}

int64_t Attributes::Int(std::string_view name, int64_t fallback) {
  return Has(name) ? Int(name) : fallback;
}

float Attributes::Float(std::string_view name, float fallback) {
  return Has(name) ? Float(name) : fallback;
}

std::string Attributes::String(std::string_view name, std::string_view fallback) {
  return Has(name) ? String(name) : std::string(fallback);
}

int Attributes::ChoiceIndex(std::string_view name,
                            std::initializer_list<std::string_view> choices) {
  const std::string text = String(name, *choices.begin());
  std::string known;
  for (const std::string_view& choice : choices) {
    if (choice == text) return static_cast<int>(&choice - choices.begin());
    known += wire::Concat({known.empty() ? "" : ", ", choice});
  }
  Refuse(name, {"is ", utils::Quoted(text), ", not one of ", known});
}

DataType Attributes::Type(std::string_view name, DataType fallback) {
  const int64_t number = Int(name, 0);
  if (number == 0) return fallback;
  const auto type = static_cast<DataType>(number);
  if (type != number || tensors::InfoOf(type).category == tensors::Category::kUnknown) {
    Refuse(name, {"is ", number, ", which is no element type"});
  }
  return type;
}

std::vector<int64_t> Attributes::Ints(std::string_view name) {
  const AttributeProto* found = Find(name, Kind::INTS, false);
  if (found == nullptr) return {};
  return {found->ints().begin(), found->ints().end()};
}

std::vector<float> Attributes::Floats(std::string_view name) {
  const AttributeProto* found = Find(name, Kind::FLOATS, false);
  if (found == nullptr) return {};
  return {found->floats().begin(), found->floats().end()};
}

std::vector<std::string> Attributes::Strings(std::string_view name) {
  const AttributeProto* found = Find(name, Kind::STRINGS, false);
  if (found == nullptr) return {};
  return {found->strings().begin(), found->strings().end()};
}

std::optional<Tensor> Attributes::TensorValue(std::string_view name) {
  const AttributeProto* found = Find(name);
  if (found == nullptr) return std::nullopt;
  if (found->has_sparse_tensor()) return FromProto(found->sparse_tensor());
  return FromProto(Find(name, Kind::TENSOR, true)->t());
}

void Attributes::CheckAllRead() const {
  for (int index = 0; index < node_.attribute_size(); ++index) {
    const std::string& name = node_.attribute(index).name();
    // Tools keep notes of their own under such names, and ONNX's checker lets them.
    if (!was_read_[index] && !name.starts_with("__")) {
      wire::Fail(wire::kUnsupported, {"attribute ", utils::Quoted(name), " is not supported"});
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
