#include "onnxlight/analysis/check/signature.h"

#include "onnxlight/analysis/check/spelling.h"
#include "onnxlight/analysis/wording.h"
#include "onnxlight/ops/attributes.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {
namespace {

using utils::Quoted;
using wire::Concat;

// Such as "Conv-11".
std::string VersionText(const ops::Operator& op) {
  return Concat({op.name, "-", op.since_version});
}

std::string RangeText(int least, int most) {
  if (least == most) return Concat({least});
  if (most == ops::kUnbounded) return Concat({least, " or more"});
  return Concat({least, most == least + 1 ? " or " : " to ", most});
}

// What moved between versions is the commonest cause, as when `axes` became an input.
std::string AttributeHint(const ops::Operator& op, const std::string& name) {
  for (const ops::Parameter& input : op.inputs) {
    if (input.name == name) return "; at this opset it is an input";
  }
  for (const ops::Operator* other : ops::VersionsOf(op.domain, op.name)) {
    if (other->Attribute(name) == nullptr) continue;
    const bool is_later = other->since_version > op.since_version;
    return is_later ? Concat({"; it came with opset ", other->since_version})
                    : Concat({"; ", VersionText(*other), " had it"});
  }
  std::vector<std::string_view> names;
  names.reserve(op.attributes.size());
  for (const ops::AttributeSpec& spec : op.attributes) names.push_back(spec.name);
  return Suggestion(name, names);
}

class SignatureChecker {
 public:
  SignatureChecker(const ops::Operator& op, Breach breach, const Place& place, Findings& findings)
      : op_(op), breach_(breach), place_(place), findings_(findings) {}

  void Values(const utils::RepeatedPtrField<std::string>& names, const char* role,
              const std::vector<ops::Parameter>& parameters, int least, int most) {
    if (names.size() < least || names.size() > most) {
      return Report({"it has ", CountText(names.size(), role), ", but ", VersionText(op_), " has ",
                     RangeText(least, most)});
    }
    for (int index = 0; index < names.size() && index < std::ssize(parameters); ++index) {
      const ops::Parameter& parameter = parameters[index];
      if (!names[index].empty() || parameter.is_optional || parameter.is_variadic) continue;
      Report({role, " ", index, " (", parameter.name, ") is left out, but it is not optional"});
    }
  }

  // ONNX's inference trips over a gap in a list, unless it needs only the first one's type.
  void VariadicInputs(const NodeProto& node) {
    if (!op_.Is(ops::kStandard)) return;
    for (int index = 0; index < node.input_size(); ++index) {
      const ops::Parameter* parameter = op_.Input(index);
      if (!node.input(index).empty() || parameter == nullptr || !parameter->is_variadic) continue;
      const bool is_seen =
          index == 0 || !parameter->is_homogeneous || op_.name == "SequenceConstruct";
      findings_.Add(is_seen ? breach_ : UnseenByOnnx(breach_), place_,
                    {"input ", index, " (one of ", parameter->name, ") is left out"});
    }
  }

  // The statistics of training come all together, which no count in the table can say.
  void Statistics(const NodeProto& node) {
    if (op_.name != "BatchNormalization" || !op_.domain.empty()) return;
    if (node.output_size() <= 1 || node.output_size() >= op_.max_outputs) return;
    Report({"it has ", node.output_size(), " outputs, but ", VersionText(op_), " has 1 or ",
            op_.max_outputs});
  }

  void Attribute(const AttributeProto& attribute) {
    const std::string& name = attribute.name();
    const ops::AttributeSpec* spec = op_.Attribute(name);
    if (spec == nullptr) {
      // Two underscores mark what a tool notes for itself.
      if (op_.Is(ops::kAnyAttribute) || name.starts_with("__") || name.empty()) return;
      return Report({VersionText(op_), " has no attribute ", Quoted(name),
                     findings_.WouldList(breach_) ? AttributeHint(op_, name) : ""});
    }
    if (attribute.type() == AttributeProto::UNDEFINED && ops::HasType(attribute, spec->type)) {
      const Breach breach = breach_ == Breach::kFatal ? Breach::kTolerated : Breach::kNotice;
      findings_.Add(breach, place_,
                    {"attribute ", Quoted(name), " should have the type ",
                     AttributeProto::AttributeType_Name(spec->type)});
    } else if (attribute.type() != spec->type) {
      Report({"attribute ", Quoted(name), " is ",
              AttributeProto::AttributeType_Name(ops::TypeOf(attribute)), ", but must be ",
              AttributeProto::AttributeType_Name(spec->type)});
    } else if (attribute.ref_attr_name().empty() && LacksItsMessage(attribute)) {
      Report({"attribute ", Quoted(name), " has no value"});
    } else if (attribute.ref_attr_name().empty() && name == "to" &&
               spec->type == AttributeProto::INT && attribute.i() == 0) {
      Report({"attribute \"to\" is 0, which is no element type"});
    }
  }

  // Elsewhere a number or text that is not set reads as 0 or empty.
  void ConstantValue(const NodeProto& node) {
    if (op_.name != "Constant" || !op_.domain.empty() || breach_ != Breach::kFatal) return;
    for (const AttributeProto& attribute : node.attribute()) {
      const bool is_unset = (attribute.name() == "value_int" && !attribute.has_i()) ||
                            (attribute.name() == "value_float" && !attribute.has_f()) ||
                            (attribute.name() == "value_string" && !attribute.has_s());
      if (!is_unset || !attribute.ref_attr_name().empty()) continue;
      findings_.Add(Breach::kTolerated, place_,
                    {"attribute ", Quoted(attribute.name()), " has no value"});
    }
  }

  void RequiredAttributes(const NodeProto& node) {
    for (const ops::AttributeSpec& spec : op_.attributes) {
      if (!spec.is_required || ops::FindAttribute(node.attribute(), spec.name) != nullptr) continue;
      Report({"it lacks the required attribute ", Quoted(spec.name)});
    }
  }

 private:
  void Report(std::initializer_list<wire::Piece> message) {
    findings_.Add(breach_, place_, message);
  }

  const ops::Operator& op_;
  Breach breach_;
  const Place& place_;
  Findings& findings_;
};

bool Admits(const ops::TypeSet& allowed, const Type& type) {
  if (allowed.empty()) return true;
  if (type.kind == Type::kTensor && type.element_type != 0) return allowed.Has(type.element_type);
  return allowed.Admits(type.WithoutShapes().ToProto());
}

// Holds the values of one node to the constraints, one after the other.
class TypeBinder {
 public:
  explicit TypeBinder(const ops::Operator& op) : op_(op), bound_(op.constraints.size()) {}

  // Returns what is wrong, or nothing.
  std::string Bind(const char* role, size_t index, const ops::Parameter* parameter,
                   const Type& type) {
    if (parameter == nullptr || type.kind == Type::kUnknown) return "";
    const Binding binding{role, index, parameter, &type};
    const ops::TypeSet& allowed = op_.constraints[parameter->constraint].types;
    if (!Admits(allowed, type)) {
      return Concat({binding.Text(), ", but ", VersionText(op_), " takes ", allowed.Describe()});
    }
    if (!parameter->is_homogeneous) return "";
    Binding& first = bound_[parameter->constraint];
    if (first.type != nullptr && TypesConflict(*first.type, type)) {
      return Concat({binding.Text(), ", but ", first.Text(), ", and they must have one type"});
    }
    if (first.type == nullptr ||
        (first.type->kind == Type::kTensor && first.type->element_type == 0)) {
      first = binding;
    }
    return "";
  }

 private:
  struct Binding {
    std::string Text() const {
      return Concat(
          {role, " ", index, " (", parameter->name, ") is ", type->WithoutShapes().ToString()});
    }

    const char* role = nullptr;
    size_t index = 0;
    const ops::Parameter* parameter = nullptr;
    const Type* type = nullptr;
  };

  const ops::Operator& op_;
  std::vector<Binding> bound_;  // For each constraint, the first value that has it.
};

}  // namespace

bool LacksItsMessage(const AttributeProto& attribute) {
  switch (attribute.type()) {
    case AttributeProto::TENSOR:
      return !attribute.has_t();
    case AttributeProto::SPARSE_TENSOR:
      return !attribute.has_sparse_tensor();
    case AttributeProto::GRAPH:
      return !attribute.has_g();
    case AttributeProto::TYPE_PROTO:
      return !attribute.has_tp();
    default:
      return false;
  }
}

void CheckSignature(const NodeProto& node, const ops::Operator& op, Breach breach,
                    const Place& place, Findings& findings) {
  SignatureChecker checker(op, breach, place, findings);
  checker.Values(node.input(), "input", op.inputs, op.min_inputs, op.max_inputs);
  checker.Values(node.output(), "output", op.outputs, op.min_outputs, op.max_outputs);
  checker.VariadicInputs(node);
  checker.Statistics(node);
  for (const AttributeProto& attribute : node.attribute()) checker.Attribute(attribute);
  checker.ConstantValue(node);
  checker.RequiredAttributes(node);
}

std::string FindTypeFault(const ops::Operator& op, std::span<const Type* const> inputs,
                          std::span<const Type> outputs) {
  TypeBinder binder(op);
  std::string fault;
  for (size_t index = 0; index < inputs.size() && fault.empty(); ++index) {
    fault = binder.Bind("input", index, op.Input(index), *inputs[index]);
  }
  for (size_t index = 0; index < outputs.size() && fault.empty(); ++index) {
    fault = binder.Bind("output", index, op.Output(index), outputs[index]);
  }
  return fault;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
