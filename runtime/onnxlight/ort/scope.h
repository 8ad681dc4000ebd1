// The values of a graph that is being lowered, and their types.
#pragma once

#include <string>
#include <unordered_map>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

class Scope {
 public:
  // Takes what the graph declares, and from then on fills its value_info anew.
  Scope(GraphProto& graph, Scope* outer);

  // Adds a value, with its declared type if it has one, or else with `derived`. Throws if neither
  // is complete, if the format cannot hold it, or if `derived` is certain and the two differ.
  const TypeProto& Define(const std::string& name, const TypeProto& derived, bool is_certain);
  void DefineInitializer(const std::string& name, int32_t data_type,
                         const utils::RepeatedField<int64_t>& dims);
  // The type of a value of this graph, or of one around it. Throws if there is none.
  const TypeProto& Use(const std::string& name);
  bool Owns(const std::string& name) const;

 private:
  struct Known {
    const ValueInfoProto* value;
    bool is_outer;
  };

  const TypeProto& Record(ValueInfoProto value, bool is_outer);

  GraphProto& graph_;
  Scope* outer_;
  std::unordered_map<std::string, ValueInfoProto> declared_;
  std::unordered_map<std::string, Known> known_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ort
