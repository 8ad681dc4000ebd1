// The search for a match. Each step gets the rest of the search as `then`, and undoes what it has
// recorded if that fails, so every alternative is tried against all that follows it.
#include <algorithm>
#include <bit>
#include <cmath>

#include "onnxlight/ir/pattern_term.h"
#include "onnxlight/model/data_type.h"
#include "onnxlight/ops/attributes.h"
#include "onnxlight/ops/table.h"
#include "onnxlight/wire/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::ir::pattern {
namespace {

// Exporters write pi or the root of 2 with 6 digits or more, and then round that to the type.
double ToleranceOf(int32_t data_type) {
  if (data_type == TensorProto::FLOAT16) return 1e-3;
  if (data_type == TensorProto::BFLOAT16) return 8e-3;
  return 2e-6;
}

bool HoldsNumber(const Value* value, double wanted) {
  const std::optional<double> number = NumberIn(value);
  if (!number) return false;
  if (static_cast<float>(wanted) == wanted) return *number == wanted;
  return std::abs(*number - wanted) <= ToleranceOf(value->data_type()) * std::abs(wanted);
}

const ops::Operator* TableEntryOf(const Node& node) {
  return ops::FindOperator(node.domain(), node.op_type(), node.opset());
}

bool HasAttribute(const Node& node, const AttributeProto& wanted) {
  const AttributeProto* given = nullptr;
  if (const Attribute* own = node.attribute(wanted.name())) {
    given = &own->proto();
  } else if (const ops::Operator* op = TableEntryOf(node)) {
    const ops::AttributeSpec* spec = op->Attribute(wanted.name());
    if (spec != nullptr && spec->default_value) given = &*spec->default_value;
  }
  if (given == nullptr || !ops::HasType(*given, wanted.type())) return false;
  return given->i() == wanted.i() && given->f() == wanted.f() && given->s() == wanted.s() &&
         std::ranges::equal(given->ints(), wanted.ints()) &&
         std::ranges::equal(given->floats(), wanted.floats()) &&
         std::ranges::equal(given->strings(), wanted.strings());
}

bool HasFittingAttributes(const Node& node, const Term::Operator& op) {
  const auto is_known = [&](const Attribute& attribute) {
    return !attribute.is_reference() &&
           std::ranges::count(op.known_attributes, attribute.name()) != 0;
  };
  const auto is_there = [&](const Attribute& wanted) { return HasAttribute(node, wanted.proto()); };
  return std::ranges::all_of(node.attributes(), is_known) &&
         std::ranges::all_of(op.required_attributes, is_there);
}

bool AreSkippedFrom(const std::vector<Value*>& slots, size_t first) {
  return first >= slots.size() || std::all_of(slots.begin() + static_cast<ptrdiff_t>(first),
                                              slots.end(), std::logical_not<>());
}

bool IsOnlyOutput(const Value& value) {
  return value.output_index() == 0 && AreSkippedFrom(value.producer()->outputs(), 1);
}

bool MayBeMadeBy(const Value* value, uint64_t producers) {
  if (producers == Term::kAllProducers) return true;
  const Node* node = value != nullptr ? value->producer() : nullptr;
  return node != nullptr && (producers & Term::BitOf(node->op_type())) != 0;
}

bool IsCommutative(const Node& node) {
  const ops::Operator* op = TableEntryOf(node);
  return op != nullptr && op->Is(ops::kCommutative);
}

template <class T>
bool Contains(const std::vector<T*>& list, const T* item) {
  return std::ranges::find(list, item) != list.end();
}

}  // namespace

class Matcher {
 public:
  Matcher(const Pattern& pattern, const MatchOptions& options)
      : pattern_(pattern), options_(options) {}

  std::optional<Match> Find(Value* value) {
    const Value* obstacle = nullptr;
    const auto has_no_other_readers = [&] {
      const Value* wanted = WantedElsewhere();
      if (obstacle == nullptr) obstacle = wanted;
      return wanted == nullptr;
    };
    if (!Try(pattern_, {value, false}, has_no_other_readers)) {
      if (obstacle != nullptr && options_.on_other_readers) {
        options_.on_other_readers(*value->producer(), *obstacle);
      }
      return std::nullopt;
    }
    Match found;
    found.pattern_ = pattern_.term_;
    found.bindings_ = std::exchange(match_.bindings_, {});
    for (Node* node : match_.nodes_) {
      if (!Contains(found.nodes_, node)) found.nodes_.push_back(node);
    }
    match_.nodes_.clear();
    private_nodes_.clear();
    leaves_.clear();
    return found;
  }

 private:
  using Then = utils::FunctionRef<bool()>;

  // What a part of the pattern is held against.
  struct Place {
    Place Input(size_t index) const { return {value->producer()->input(index), is_shared}; }

    Value* value;
    bool is_shared;
  };

  // Keeps the item in the list unless the rest of the search fails.
  template <class T>
  static bool Record(std::vector<T>& list, T item, Then then) {
    list.push_back(item);
    if (then()) return true;
    list.pop_back();
    return false;
  }

  bool Try(const Pattern& pattern, Place at, Then then) {
    const Term& term = Term::Of(pattern);
    if (!MayBeMadeBy(at.value, term.producers)) return false;
    return std::visit([&](const auto& kind) { return this->Try(kind, term.parts, at, then); },
                      term.kind);
  }

  using Parts = std::vector<Pattern>;

  bool Try(Term::AnyValue /*kind*/, const Parts& /*parts*/, Place at, Then then) {
    return at.value != nullptr && Record(leaves_, at.value, then);
  }

  static bool Try(Term::Skipped /*kind*/, const Parts& /*parts*/, Place at, Then then) {
    return at.value == nullptr && then();
  }

  static bool Try(Term::Number number, const Parts& /*parts*/, Place at, Then then) {
    return HoldsNumber(at.value, number.value) && then();
  }

  bool Try(Term::Choice /*kind*/, const Parts& parts, Place at, Then then) {
    return std::ranges::any_of(parts, [&](const Pattern& part) { return Try(part, at, then); });
  }

  bool Try(Term::Shared /*kind*/, const Parts& parts, Place at, Then then) {
    return Try(parts[0], {at.value, true}, then);
  }

  bool Try(const Term::Test& test, const Parts& parts, Place at, Then then) {
    return at.value != nullptr &&
           Try(parts[0], at, [&] { return test.passes(*at.value, match_) && then(); });
  }

  bool Try(const Term::Name& name, const Parts& parts, Place at, Then then) {
    if (const Value* bound = name.is_list ? nullptr : match_[name.text]) {
      return bound == at.value && then();
    }
    return Record(match_.bindings_, {&name.text, at.value},
                  [&] { return Try(parts[0], at, then); });
  }

  bool Try(const Term::Operator& op, const Parts& inputs, Place at, Then then) {
    const Node* node = at.value->producer(op.type, op.domain);
    if (node == nullptr || !HasFittingAttributes(*node, op)) return false;
    if (op.output ? at.value->output_index() != *op.output : !IsOnlyOutput(*at.value)) return false;
    if (!op.has_more_inputs && !AreSkippedFrom(node->inputs(), inputs.size())) return false;
    const auto try_swapped = [&] {
      return inputs.size() == 2 && node->input(0) != node->input(1) && IsCommutative(*node) &&
             Try(inputs[0], at.Input(1), [&] { return Try(inputs[1], at.Input(0), then); });
    };
    return Enter(at, [&] { return TryInputsFrom(0, inputs, at, then) || try_swapped(); });
  }

  bool TryInputsFrom(size_t index, const Parts& inputs, Place at, Then then) {
    if (index == inputs.size()) return then();
    return Try(inputs[index], at.Input(index),
               [&] { return TryInputsFrom(index + 1, inputs, at, then); });
  }

  // Some parts of a sum or product: bit N stands for part N.
  struct Group {
    Group Of(unsigned some) const { return {parts, is_product, some}; }
    uint64_t Producers() const {
      if (std::has_single_bit(bits)) return Term::Of(parts[std::countr_zero(bits)]).producers;
      return Term::Chain{is_product}.Producers();
    }

    const Parts& parts;
    bool is_product;
    unsigned bits;
  };

  bool Try(Term::Chain chain, const Parts& parts, Place at, Then then) {
    return TryGroup({parts, chain.is_product, (1U << parts.size()) - 1}, at, then);
  }

  bool TryGroup(const Group& group, Place at, Then then) {
    if (std::has_single_bit(group.bits)) {
      return Try(group.parts[std::countr_zero(group.bits)], at, then);
    }
    const Node* node = at.value != nullptr ? at.value->producer() : nullptr;
    if (node == nullptr || node->inputs().size() != 2 || !node->attributes().empty() ||
        !IsOnlyOutput(*at.value)) {
      return false;
    }
    if (node->Is(group.is_product ? "Mul" : "Add")) {
      return Enter(at, [&] { return TrySplits(group, at, then); });
    }
    return group.is_product && node->Is("Div") &&
           Enter(at, [&] { return TryDivisors(group, at, then); });
  }

  // Every way to deal the parts out to the two inputs.
  bool TrySplits(const Group& group, Place at, Then then) {
    const unsigned first_part = 1U << std::countr_zero(group.bits);
    for (unsigned some = first_part; some < group.bits; ++some) {
      // The side with the first part goes first, so that a test sees the names before it.
      if ((some & first_part) == 0 || (some & ~group.bits) != 0) continue;
      const Group rest = group.Of(group.bits ^ some);
      for (const size_t side : {0, 1}) {
        if (!MayBeMadeBy(at.Input(1 - side).value, rest.Producers())) continue;
        const auto try_rest = [&] { return TryGroup(rest, at.Input(1 - side), then); };
        if (TryGroup(group.Of(some), at.Input(side), try_rest)) return true;
      }
    }
    return false;
  }

  bool TryDivisors(const Group& group, Place at, Then then) {
    for (size_t i = 0; i < group.parts.size(); ++i) {
      const auto* factor = std::get_if<Term::Number>(&Term::Of(group.parts[i]).kind);
      if ((group.bits >> i & 1) == 0 || factor == nullptr || factor->value == 0) continue;
      const Value* divisor = at.Input(1).value;
      if (!HoldsNumber(divisor, 1 / factor->value)) continue;
      // A division of integers rounds, and so is no product.
      if (tensors::InfoOf(divisor->data_type()).category != tensors::Category::kReal) continue;
      if (TryGroup(group.Of(group.bits ^ 1U << i), at.Input(0), then)) return true;
    }
    return false;
  }

  // Makes the value's producer a part of the match.
  bool Enter(Place at, Then then) {
    Node* node = at.value->producer();
    if (options_.filter && !options_.filter(*node)) return false;
    if (at.is_shared || match_.nodes_.empty()) return Record(match_.nodes_, node, then);
    if (&node->graph() != &match_.root().graph()) return false;
    return Record(private_nodes_, node, [&] { return Record(match_.nodes_, node, then); });
  }

  // A value inside the match that something else needs, or null.
  const Value* WantedElsewhere() const {
    const auto is_inside = [&](const Use& use) { return Contains(match_.nodes_, use.node); };
    for (const Node* node : private_nodes_) {
      for (const Value* value : node->outputs()) {
        if (value == nullptr) continue;
        // A leaf is read by whatever replaces the match.
        if (value->is_exposed() || Contains(leaves_, value)) return value;
        if (!std::ranges::all_of(value->uses(), is_inside)) return value;
      }
    }
    return nullptr;
  }

  const Pattern& pattern_;
  const MatchOptions& options_;
  Match match_;
  std::vector<Node*> private_nodes_;  // Those that nothing else may read.
  std::vector<Value*> leaves_;
};

std::optional<Match> Find(const Pattern& pattern, Value* value, const MatchOptions& options) {
  return Matcher(pattern, options).Find(value);
}

void ForEachMatch(Graph& graph, const Pattern& pattern,
                  const std::function<void(const Match&)>& rewrite, const MatchOptions& options) {
  const uint64_t producers = Term::Of(pattern).producers;
  std::vector<Node*> candidates;
  for (Node* node = graph.last_node(); node != nullptr; node = node->previous()) {
    if ((producers & Term::BitOf(node->op_type())) != 0) candidates.push_back(node);
  }
  Matcher matcher(pattern, options);
  for (const Node* node : candidates) {
    // A node that has been removed has no outputs.
    for (size_t i = 0; i < node->outputs().size(); ++i) {
      const std::optional<Match> match = matcher.Find(node->output(i));
      if (match && !match->nodes().empty()) rewrite(*match);
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir::pattern
