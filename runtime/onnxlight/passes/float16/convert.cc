// Changes the types of the steps that were chosen, and puts casts between them and the others.
#include <algorithm>
#include <cstring>
#include <set>
#include <tuple>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/model/float_codec.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/passes/float16.h"
#include "onnxlight/passes/float16/steps.h"
#include "onnxlight/passes/passes.h"
#include "onnxlight/passes/scratch_weights.h"
#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace float16 {
namespace {

constexpr int32_t kHalfType = TensorProto::FLOAT16;
constexpr int32_t kFloatType = TensorProto::FLOAT;

TensorProto AsHalves(const TensorProto& tensor) {
  const utils::ByteSpan floats = tensors::RawBytes(tensor);
  const auto fill = [&](size_t start, std::span<char> part) {
    const char* in = floats.data() + 2 * start;
    char* out = part.data();
    for (size_t i = 0, count = part.size() / 2; i < count; ++i) {
      float number = 0;
      std::memcpy(&number, in + i * sizeof number, sizeof number);
      const auto bits = static_cast<uint16_t>(tensors::kFloat16Format.Encode(number));
      std::memcpy(out + i * sizeof bits, &bits, sizeof bits);
    }
    wire::os::ReleasePages(floats.owner(), in, 2 * part.size());
  };
  TensorProto halves;
  halves.set_data_type(kHalfType);
  *halves.mutable_dims() = tensor.dims();
  if (tensor.has_doc_string()) halves.set_doc_string(tensor.doc_string());
  *halves.mutable_metadata_props() = tensor.metadata_props();
  const tensors::TensorView view(halves);
  view.set_raw_data(ScratchWeights::Make(floats.size() / 2, fill));
  for (const StringStringEntryProto& entry : tensor.external_data()) {
    if (entry.key() != "location" || tensor.data_location() != TensorProto::EXTERNAL) continue;
    view.MarkExternal({{"location", entry.value()}});
  }
  return halves;
}

// Gives `value` the declaration of `like`, if that has one, with another element type.
void DeclareLike(ir::Value& value, const ir::Value& like, int32_t element_type) {
  if (like.type() == nullptr) return;
  TypeProto type = *like.type();
  type.mutable_tensor_type()->set_elem_type(element_type);
  value.set_type(std::move(type));
}

class Retyper {
 public:
  Retyper(const Steps& steps, const analysis::Shapes& types, const EditRules& rules,
          Float16Report& report)
      : steps_(steps), types_(types), rules_(rules), report_(report) {}

  void Run(ir::Model& model) {
    const std::vector<Read> reads = AllReads(model);
    for (const Step& step : steps_.all) {
      for (const Read& read : step.reads) {
        const bool needs_all_digits =
            step.node->Is("Cast") && FloatConstant(*read.value) != nullptr;
        if (step.takes_either && !needs_all_digits) {
          wishes_[PlaceOf(read)] = Wish::kEither;
        } else if (step.is_half() && !step.takes_either) {
          wishes_[PlaceOf(read)] = Wish::kHalf;
        }
      }
    }
    for (const Read& read : reads) {
      if (WishOf(read) == Wish::kFloat) read_as_float_.insert(read.value);
    }
    for (const Step& step : steps_.all) {
      if (step.is_half()) ConvertResults(step);
    }
    Rewire(reads);
    RemoveIdleCasts(model);
  }

 private:
  enum class Wish : uint8_t { kFloat, kHalf, kEither };
  using Place = std::tuple<const ir::Node*, const ir::Graph*, size_t>;

  static Place PlaceOf(const Read& read) { return {read.node, read.graph, read.index}; }

  // The outputs of the main graph are not among them, as those values stay.
  static std::vector<Read> AllReads(ir::Model& model) {
    std::vector<Read> reads;
    for (ir::Graph* graph : model.graph().graphs()) {
      for (ir::Node* node : graph->nodes()) {
        for (size_t i = 0; i < node->inputs().size(); ++i) {
          if (node->input(i) != nullptr) reads.push_back({node->input(i), node, nullptr, i});
        }
      }
      if (graph->owner() == nullptr) continue;
      size_t index = 0;
      for (ir::Value* output : graph->outputs()) reads.push_back({output, nullptr, graph, index++});
    }
    return reads;
  }

  Wish WishOf(const Read& read) const {
    const auto found = wishes_.find(PlaceOf(read));
    return found != wishes_.end() ? found->second : Wish::kFloat;
  }

  // Whether something finds the value by its name, and expects a float there.
  bool StaysFloat(const ir::Value& value) const {
    if (value.is_pinned() || rules_.IsKnownByName(&value)) return true;
    const ir::Node* owner = value.graph().owner();
    return value.is_output() && (owner == nullptr || !ir::NormalDomain(owner->domain()).empty());
  }

  void ConvertResults(const Step& step) {
    ir::Node& node = *step.node;
    if (node.Is("Cast") && !step.results.empty()) node.SetAttribute({"to", kHalfType});
    if (node.Is("ConstantOfShape")) {
      const ir::Attribute* fill = node.attribute("value");
      const TensorProto zero = tensors::MakeTensor<float>("", {1}, {0});
      node.SetAttribute({"value", AsHalves(fill != nullptr ? fill->proto().t() : zero)});
    }
    for (ir::Value* value : step.results) {
      if (!StaysFloat(*value) || value->producer() == nullptr) {
        MarkHalf(*value);
        continue;
      }
      // The node gets a new output, and a Cast makes the old one of it.
      ir::Node& cast = AddCast(*value, kFloatType);
      ir::Value* half = cast.output();
      node.SetOutput(value->output_index(), half);
      cast.SetOutput(0, value);
      cast.SetInput(0, half);
      half->set_name(node.graph().FreshName(value->name() + "_float16"));
      DeclareLike(*half, *value, kHalfType);
      halves_[value] = half;
      is_half_.insert(half);
    }
  }

  void MarkHalf(ir::Value& value) {
    DeclareLike(value, value, kHalfType);
    halves_[&value] = &value;
    is_half_.insert(&value);
  }

  // Right behind the value, so that all its readers share it and no loop repeats it.
  ir::Node& AddCast(const ir::Value& behind, int32_t type) {
    ir::Graph& graph = behind.graph();
    ir::Node* position =
        behind.producer() != nullptr ? behind.producer()->next() : graph.first_node();
    ir::Node* cast = graph.InsertNode(position, "Cast", {}, {{"to", type}});
    added_casts_.insert(cast);
    return *cast;
  }

  ir::Value* CastOf(ir::Value& value, int32_t type) {
    ir::Node& cast = AddCast(value, type);
    cast.SetInput(0, &value);
    const char* suffix = type == kHalfType ? "_float16" : "_float";
    cast.output()->set_name(value.graph().FreshName(value.name() + suffix));
    DeclareLike(*cast.output(), value, type);
    return cast.output();
  }

  // Null for a weight that must also stay in float: a second copy would make the model larger.
  ir::Value* HalfConstant(ir::Value& value) {
    const TensorProto& floats = *FloatConstant(value);
    const bool is_shared = read_as_float_.contains(&value) || StaysFloat(value);
    if (is_shared && IsWeight(value)) return nullptr;
    TensorProto halves = AsHalves(floats);
    ++report_.constants;
    ir::Value* half = &value;
    if (is_shared) {
      halves.set_name(value.name() + "_float16");
      half = value.graph().AddInitializer(std::move(halves));
      DeclareLike(*half, value, kHalfType);
    } else {
      report_.bytes_saved += halves.raw_data().size();
      value.graph().MakeInitializer(&value, std::move(halves));
      DeclareLike(value, value, kHalfType);
    }
    scratch_.Add(*half);
    return half;
  }

  ir::Value* HalfOf(ir::Value& value) {
    ir::Value*& half = halves_[&value];
    if (half == nullptr && FloatConstant(value) != nullptr) half = HalfConstant(value);
    if (half == nullptr) half = CastOf(value, kHalfType);
    is_half_.insert(half);
    return half;
  }

  ir::Value* FloatOf(ir::Value& value) {
    if (!is_half_.contains(&value)) return &value;
    ir::Value*& wide = floats_[&value];
    if (wide == nullptr) wide = CastOf(value, kFloatType);
    return wide;
  }

  ir::Value* VersionFor(const Read& read) {
    const Wish wish = WishOf(read);
    if (wish == Wish::kHalf) return HalfOf(*read.value);
    if (wish == Wish::kFloat) return FloatOf(*read.value);
    // That which its maker gives.
    const auto maker = steps_.makers.find(read.value);
    const bool is_made_half = maker != steps_.makers.end() && steps_.all[maker->second].is_half();
    return is_made_half ? HalfOf(*read.value) : read.value;
  }

  void Rewire(const std::vector<Read>& reads) {
    std::unordered_map<ir::Graph*, std::vector<ir::Value*>> new_outputs;
    for (const Read& read : reads) {
      ir::Value* version = VersionFor(read);
      if (version == read.value) continue;
      if (read.node != nullptr) {
        read.node->SetInput(read.index, version);
        continue;
      }
      std::vector<ir::Value*>& outputs = new_outputs[read.graph];
      if (outputs.empty()) outputs = read.graph->outputs();
      outputs[read.index] = version;
    }
    for (const auto& [graph, outputs] : new_outputs) graph->SetOutputs(outputs);
  }

  bool HoldsHalves(const ir::Value* value) const {
    return is_half_.contains(value) || types_[value].element_type == kHalfType;
  }

  // The value that a Cast to float16 only gives back: its input, or what was widened to that.
  ir::Value* HalvesBefore(const ir::Node& cast) const {
    ir::Value* input = cast.input(0);
    if (input == nullptr || HoldsHalves(input)) return input;
    const ir::Node* widening = input->producer("Cast");
    const bool gives_back = widening != nullptr && rules_.functions().IsStandard(*widening) &&
                            widening->Int("to", 0) == kFloatType && HoldsHalves(widening->input(0));
    return gives_back ? widening->input(0) : nullptr;
  }

  // The model's own casts may now have nothing to do, or undo one of ours.
  void RemoveIdleCasts(ir::Model& model) {
    for (ir::Graph* graph : model.graph().graphs()) {
      for (ir::Node* node : graph->nodes()) {
        if (!node->Is("Cast") || node->output() == nullptr ||
            !rules_.functions().IsStandard(*node) || node->Int("to", 0) != kHalfType) {
          continue;
        }
        ir::Value* output = node->output();
        ir::Value* halves = HalvesBefore(*node);
        if (halves == nullptr || !rules_.CanReplace(*output, *halves)) continue;
        graph->ReplaceAllUses(output, halves);
        graph->RemoveIfUnused(output);
      }
    }
    report_.casts =
        static_cast<size_t>(std::ranges::count(added_casts_, false, &ir::Node::is_removed));
  }

  const Steps& steps_;
  const analysis::Shapes& types_;
  const EditRules& rules_;
  Float16Report& report_;
  ScratchWeights scratch_;
  std::map<Place, Wish> wishes_;
  std::unordered_set<const ir::Value*> read_as_float_;
  std::unordered_set<const ir::Value*> is_half_;
  std::unordered_set<const ir::Node*> added_casts_;
  // The versions of the model's own values.
  std::unordered_map<const ir::Value*, ir::Value*> halves_;
  std::unordered_map<const ir::Value*, ir::Value*> floats_;
};

void RequireLoadedWeights(ir::Model& model) {
  for (const ir::Graph* graph : model.graph().graphs()) {
    for (const ir::Value* value : graph->initializers()) {
      const TensorProto* tensor = value->initializer();
      if (tensor == nullptr || !tensors::TensorView(*tensor).is_unloaded()) continue;
      wire::Fail(wire::kBadInput, {"the external data of ", utils::Quoted(value->name()),
                                   " must be loaded to convert the model to float16"});
    }
  }
}

void KeepWhatWasAsked(ir::Model& model, const std::vector<std::string>& keep, Steps& steps) {
  if (keep.empty()) return;
  const std::set<std::string_view> wanted(keep.begin(), keep.end());
  std::set<std::string_view> missing = wanted;
  std::set<const ir::Node*> kept;
  for (const ir::Graph* graph : model.graph().graphs()) {
    for (const ir::Node* node : graph->nodes()) {
      std::vector<std::string_view> names = {node->op_type(), node->name()};
      for (const ir::Value* output : node->outputs()) {
        if (output != nullptr) names.emplace_back(output->name());
      }
      for (const std::string_view name : names) {
        if (name.empty() || !wanted.contains(name)) continue;
        missing.erase(name);
        kept.insert(node);
      }
    }
  }
  // One list of operators may serve many models, which need not have them all.
  for (const std::string_view name : missing) {
    if (ops::FindOperator("", name) != nullptr) continue;
    wire::Fail(wire::kBadInput, {"cannot keep ", utils::Quoted(name),
                                 " in float: it is no operator, node or output of a node"});
  }
  for (Step& step : steps.all) {
    if (step.is_half() && kept.contains(step.node)) step.cause = Cause::kAsked;
  }
}

const char* CauseText(Cause cause) {
  switch (cause) {
    case Cause::kAsked:
      return "that was asked for";
    case Cause::kNoForm:
      return "they have no float16 form";
    case Cause::kQuantizes:
      return "they quantize or dequantize";
    case Cause::kOutOfRange:
      return "they read a constant outside float16's range";
    case Cause::kMayOverflow:
      return "their values may not fit float16";
    default:
      return "converting them would only add casts";
  }
}

Float16Report ReportOn(const Steps& steps) {
  Float16Report report;
  std::map<Cause, Float16Report::Kept> kept;
  std::set<const ir::Node*> seen;
  for (const Step& step : steps.all) {
    const bool makes_no_floats = step.takes_either && step.results.empty();
    if (makes_no_floats || !seen.insert(step.node).second) continue;
    if (step.is_half()) {
      ++report.nodes;
    } else {
      kept[step.cause].cause = CauseText(step.cause);
      ++kept[step.cause].operators[step.node->op_type()];
    }
  }
  for (auto& [cause, group] : kept) report.kept.push_back(std::move(group));
  return report;
}

}  // namespace
}  // namespace float16

std::string Float16Report::ToString() const {
  constexpr size_t kMostOperatorsShown = 6;
  std::string text = wire::Concat(
      {"nodes in float16: ", nodes, "\nconstants in float16: ", constants, ", which saves ",
       analysis::SizeText(bytes_saved), "\ncasts added: ", casts, "\n"});
  for (const Kept& group : kept) {
    std::vector<std::pair<std::string, size_t>> counts(group.operators.begin(),
                                                       group.operators.end());
    std::ranges::stable_sort(counts,
                             [](const auto& a, const auto& b) { return a.second > b.second; });
    text += "nodes kept in float, since " + group.cause + ": ";
    for (size_t i = 0; i < std::min(counts.size(), kMostOperatorsShown); ++i) {
      text += wire::Concat(
          {i == 0 ? "" : ", ", counts[i].second, " ", utils::Printable(counts[i].first)});
    }
    text += counts.size() > kMostOperatorsShown ? ", ...\n" : "\n";
  }
  return text;
}

Float16Report ConvertToFloat16(ir::Model& model, const Float16Options& options) {
  const int64_t opset = model.graph().opset();
  if (opset != 0 && opset < 6) {
    wire::Fail(wire::kUnsupported,
               {"converting to float16 needs opset 6 or later, and the model has opset ", opset});
  }
  // The calls of one function may need different types.
  if (InlineFunctions(model) != 0) RemoveUnusedFunctions(model);
  float16::RequireLoadedWeights(model);
  LiftConstants(model);

  analysis::InferenceOptions only_types;
  only_types.declarations = analysis::InferenceOptions::kElementTypes;
  only_types.follows_values = false;
  const analysis::Shapes types(model, only_types);
  const EditRules rules(model);
  float16::Steps steps = float16::FindSteps(model, types, rules);
  float16::KeepWhatWasAsked(model, options.keep, steps);
  float16::KeepWhatOverflows(steps, types);
  float16::KeepIslands(steps);
  Float16Report report = float16::ReportOn(steps);
  if (report.nodes == 0) return report;
  constexpr int64_t kOpsetForCasts = 13;
  if (model.graph().opset() == 0) model.SetOpset("", kOpsetForCasts);
  float16::Retyper(steps, types, rules, report).Run(model);
  return report;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
