// Collects faults, and gives each its severity.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include "onnxlight/analysis/check.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {

// Who minds a fault: ONNX's checker, which decides in strict mode, or whoever runs the model.
enum class Breach : uint8_t {
  kFatal,      // Both.
  kTolerated,  // Only ONNX.
  kUnchecked,  // Only whoever runs it.
  kNotice,     // Neither, but a user should know.
};

// The same fault, where ONNX does not look.
inline Breach UnseenByOnnx(Breach breach) {
  const bool stops_a_run = breach == Breach::kFatal || breach == Breach::kUnchecked;
  return stops_a_run ? Breach::kUnchecked : Breach::kNotice;
}

// A step on the way to a part of the model. It is only worded when a fault is listed.
class Place {
 public:
  explicit Place(std::string text, const Place* outer = nullptr)
      : outer_(outer), text_(std::move(text)) {}
  Place(const NodeProto& node, int index, const Place& outer)
      : outer_(&outer), node_(&node), index_(index) {}

  std::string Text() const;

 private:
  const Place* outer_;
  std::string text_;
  const NodeProto* node_ = nullptr;
  int index_ = 0;
};

std::string GraphPlace(const std::string& name);
std::string FunctionPlace(const FunctionProto& function);
std::string NodePlace(size_t index, const std::string& name, const std::string& op_type);

class Findings {
 public:
  explicit Findings(const CheckOptions& options) : options_(options) {}

  void Add(Breach breach, const Place& place, std::initializer_list<wire::Piece> message);
  // Whether such a fault would be listed, and so is worth wording with care.
  bool WouldList(Breach breach) const;
  // Whether a fault was added that leaves the meaning of the model open.
  bool has_fatal() const { return has_fatal_; }
  // From now on faults are in a part of the model that ONNX skips, or again in one that it checks.
  void set_unseen_by_onnx(bool unseen) { unseen_by_onnx_ = unseen; }
  CheckReport Take() { return std::move(report_); }

 private:
  bool IsError(Breach breach) const;

  CheckOptions options_;
  CheckReport report_;
  bool has_fatal_ = false;
  bool unseen_by_onnx_ = false;
};

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
