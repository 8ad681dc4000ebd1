#include "onnxlight/analysis/check/findings.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {

std::string Place::Text() const {
  const std::string own =
      node_ != nullptr ? NodePlace(index_, node_->name(), node_->op_type()) : text_;
  return outer_ != nullptr ? outer_->Text() + ", " + own : own;
}

std::string GraphPlace(const std::string& name) { return "graph " + utils::Quoted(name); }

std::string FunctionPlace(const FunctionProto& function) {
  const std::string overload = function.overload().empty() ? "" : ":" + function.overload();
  return "function " + utils::Quoted(function.domain() + ":" + function.name() + overload);
}

std::string NodePlace(size_t index, const std::string& name, const std::string& op_type) {
  constexpr size_t kLongestOperator = 100;
  return wire::Concat({"node ", index, " ", utils::Quoted(name), " (",
                       utils::Printable(op_type.substr(0, kLongestOperator)), ")"});
}

bool Findings::IsError(Breach breach) const {
  if (unseen_by_onnx_) breach = UnseenByOnnx(breach);
  return breach == Breach::kFatal ||
         breach == (options_.strict ? Breach::kTolerated : Breach::kUnchecked);
}

bool Findings::WouldList(Breach breach) const {
  return (IsError(breach) ? report_.errors : report_.warnings) < options_.most_listed;
}

void Findings::Add(Breach breach, const Place& place, std::initializer_list<wire::Piece> message) {
  const bool is_error = IsError(breach);
  if (WouldList(breach)) {
    report_.faults.push_back(
        {is_error ? Severity::kError : Severity::kWarning, place.Text(), wire::Concat(message)});
  }
  ++(is_error ? report_.errors : report_.warnings);
  if (is_error && breach != Breach::kTolerated) has_fatal_ = true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
