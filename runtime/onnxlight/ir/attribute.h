#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

class Graph;

// An attribute of a node. Braces make one: {"axis", 1}, {"perm", {1, 0}}, {"mode", "edge"}.
// Integers give an INT and reals a FLOAT, and a list of them or of strings gives INTS, FLOATS or
// STRINGS.
class ONNX_LIGHT_IR_API Attribute {
 public:
  template <std::integral T>
  Attribute(std::string_view name, T value) : Attribute(AttributeProto::INT, name) {
    proto_->set_i(static_cast<int64_t>(value));
  }
  template <std::floating_point T>
  Attribute(std::string_view name, T value) : Attribute(AttributeProto::FLOAT, name) {
    proto_->set_f(static_cast<float>(value));
  }
  // Makes a STRING. Its bytes need not be UTF-8.
  Attribute(std::string_view name, std::string_view bytes);
  // Makes a TENSOR.
  Attribute(std::string_view name, TensorProto tensor);
  // These two make a list.
  template <class T>
  Attribute(std::string_view name, std::initializer_list<T> values)
      : Attribute(name, std::vector<T>(values)) {}
  template <class T>
  Attribute(std::string_view name, const std::vector<T>& values)
      : Attribute(std::is_integral_v<T>         ? AttributeProto::INTS
                  : std::is_floating_point_v<T> ? AttributeProto::FLOATS
                                                : AttributeProto::STRINGS,
                  name) {
    for (const T& value : values) {
      if constexpr (std::is_integral_v<T>) {
        proto_->add_ints(static_cast<int64_t>(value));
      } else if constexpr (std::is_floating_point_v<T>) {
        proto_->add_floats(static_cast<float>(value));
      } else {
        proto_->add_strings(value);
      }
    }
  }
  // Makes an attribute of any kind. Graphs in it become subgraphs when a node takes the attribute.
  explicit Attribute(AttributeProto proto);

  // A copy refers to the subgraphs of the original, so their model must outlive it. A node that
  // takes the copy gets subgraphs of its own.
  Attribute(const Attribute& other);
  Attribute& operator=(const Attribute& other) { return *this = Attribute(other); }
  Attribute(Attribute&&) noexcept = default;
  Attribute& operator=(Attribute&&) noexcept = default;
  ~Attribute();

  // The fields of the same names in AttributeProto.
  const std::string& name() const { return proto_->name(); }
  void set_name(std::string_view name) { proto_->set_name(name); }
  AttributeProto::AttributeType type() const { return proto_->type(); }
  // Whether it takes its value from the node that calls the function in which it stands.
  bool is_reference() const { return !proto_->ref_attr_name().empty(); }
  // The attribute as a message. Once a node holds it, this lacks the subgraphs.
  const AttributeProto& proto() const { return *proto_; }
  // The subgraphs, which the model owns. It is empty until a node has taken the attribute.
  std::span<Graph* const> graphs() const { return graphs_; }

 private:
  friend class Copier;
  friend class Decoder;
  friend class Encoder;
  friend class Node;

  Attribute(AttributeProto::AttributeType type, std::string_view name);
  // Of a node that is whole, whose proto owns `borrowed`.
  explicit Attribute(AttributeProto* borrowed) : proto_(borrowed) {}

  std::unique_ptr<AttributeProto> owned_;
  AttributeProto* proto_;
  std::vector<Graph*> graphs_;  // That of the field `g`, if has_g_, then those of `graphs`.
  bool has_g_ = false;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ir
