// Where in a message the reader or the printer is, for its errors.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

class FieldPath {
 public:
  struct Step {
    enum Kind { kField, kIndex, kKey } kind;
    std::string_view name;
    int index = 0;
  };

  // Adds a step for as long as it lives. The name must live as long.
  class Scope {
   public:
    Scope(FieldPath& path, Step step) : path_(path) { path.steps_.push_back(step); }
    Scope(const Scope&) = delete;
    ~Scope() { path_.steps_.pop_back(); }

   private:
    FieldPath& path_;
  };

  [[nodiscard]] Scope Field(std::string_view name) { return {*this, {Step::kField, name}}; }
  [[nodiscard]] Scope Index(int index) { return {*this, {Step::kIndex, {}, index}}; }
  [[nodiscard]] Scope Key(std::string_view key) { return {*this, {Step::kKey, key}}; }

  // Such as graph.node[3].name. A very long one has dots for its middle.
  std::string ToString() const;
  // The cause, after the path if there is one.
  std::string Describe(std::string_view cause) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
