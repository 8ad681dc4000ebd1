#include "onnxlight/workbench/made_up/open_axes.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "onnxlight/analysis/input_sizes.h"
#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;

constexpr int64_t kSecondOfSound = 16000;
constexpr int64_t kChunkOfSound = 512;  // What streaming voice detectors take at 16 kHz.

// The axis of the channels, if the shape may be that of a grey or coloured image or volume.
std::optional<int> ChannelAxisOf(const TensorShapeProto& shape) {
  const int last = shape.dim_size() - 1;
  if (last != 3 && last != 4) return std::nullopt;
  const auto is_channels = [](const TensorShapeProto::Dimension& dim) {
    return dim.dim_value() == 1 || dim.dim_value() == 3 || Mentions(dim.dim_param(), {"chan"});
  };
  if (is_channels(shape.dim(1))) return 1;
  if (is_channels(shape.dim(last))) return last;
  if (shape.dim(1).dim_value() <= 0 && shape.dim(last).dim_value() <= 0) return 1;
  return std::nullopt;
}

bool IsRecurrentState(const std::string& name) {
  constexpr std::string_view kNames[] = {"h", "c", "h0", "c0", "state"};
  return std::ranges::count(kNames, name) != 0;
}

AxisRole RoleOf(const ValueInfoProto& input, int axis) {
  const std::string& name = input.name();
  const TensorShapeProto& shape = input.type().tensor_type().shape();
  const auto type = static_cast<DataType>(input.type().tensor_type().elem_type());
  const int rank = shape.dim_size();
  const bool is_last = axis == rank - 1;
  const bool is_real = onnx_kernels::IsReal(type);
  const bool is_encoders = Mentions(name, {"encoder", "cross"});
  if (Mentions(shape.dim(axis).dim_param(), {"batch"}) || (axis == 0 && rank > 1) ||
      IsRecurrentState(name)) {
    return AxisRole::kBatch;
  }
  if (is_real && rank > 2 && Mentions(name, {"past", "cache"})) {
    return axis == rank - 2 && !is_encoders ? AxisRole::kPast : AxisRole::kOther;
  }
  if (Mentions(name, {"attention_mask", "attn_mask"})) {
    return is_last && !is_encoders ? AxisRole::kMask : AxisRole::kOther;
  }
  if (name == "inputs_embeds") return axis == 1 ? AxisRole::kTokens : AxisRole::kOther;
  if (const std::optional<int> channels = ChannelAxisOf(shape);
      channels && (is_real || type == kUint8)) {
    if (axis == *channels) return AxisRole::kChannels;
    return rank == 4 ? AxisRole::kImageSide : AxisRole::kVolumeSide;
  }
  if (!is_last) return AxisRole::kOther;
  if (is_real && (rank <= 2 || shape.dim(1).dim_value() == 1)) return AxisRole::kSamples;
  return rank == 2 && !is_encoders ? AxisRole::kTokens : AxisRole::kOther;
}

std::optional<int64_t> UsualSamples(const RuntimeSession& session, const std::string& names) {
  const auto is_rate = [](const Port& port) { return IsSampleRate(port.name); };
  if (std::ranges::any_of(session.inputs(), is_rate)) return kChunkOfSound;
  if (Mentions(names, {"audio", "wav", "input_values"})) return kSecondOfSound;
  return std::nullopt;
}

// The session's inputs, with the sizes that the caller has chosen or that given values have.
GraphProto SizedInputs(const RuntimeSession& session, const InputChoice& choice) {
  GraphProto graph;
  InputSizes sizes = choice.sizes;
  for (const Port& port : session.inputs()) {
    ValueInfoProto& input = *graph.add_input();
    input.set_name(port.name);
    if (port.type != nullptr) *input.mutable_type() = *port.type;
    if (choice.values.contains(port.name) && choice.sizes.shapes.contains(port.name)) {
      wire::Fail(wire::kBadInput,
                 {"input ", utils::Quoted(port.name), " is given both a value and a shape"});
    }
  }
  // A given value lends its sizes to the other inputs. Whether it fits is for the session to say.
  for (const ValueInfoProto& input : graph.input()) {
    const auto given = choice.values.find(input.name());
    const TensorShapeProto& declared = input.type().tensor_type().shape();
    if (given == choice.values.end() || !given->second.is_tensor()) continue;
    const Shape& shape = given->second.shape();
    for (int axis = 0; shape.rank() == declared.dim_size() && axis < shape.rank(); ++axis) {
      const std::string& name = declared.dim(axis).dim_param();
      if (!name.empty()) sizes.dims.emplace(name, shape[axis]);
    }
  }
  analysis::SetInputSizes(graph, sizes);
  return graph;
}

// The size that the caller has chosen for a first axis, by a value, a shape or a dimension.
std::optional<int64_t> ChosenBatch(const RuntimeSession& session, const GraphProto& sized,
                                   const NamedValues& given) {
  for (int index = 0; index < sized.input_size(); ++index) {
    const Port& port = session.inputs()[index];
    if (port.type == nullptr || port.type->tensor_type().shape().dim_size() < 2) continue;
    if (port.type->tensor_type().shape().dim(0).dim_value() > 0) continue;
    const auto value = given.find(port.name);
    if (value != given.end() && value->second.is_tensor() && !value->second.shape().empty()) {
      return value->second.shape()[0];
    }
    const int64_t size = sized.input(index).type().tensor_type().shape().dim(0).dim_value();
    if (size > 0) return size;
  }
  return std::nullopt;
}

// The symbol of an open axis, which is added if it is new.
analysis::Size SymbolFor(OpenAxes& found, OpenAxis axis) {
  // Some exporters give the cache of each layer a name of its own.
  auto known = std::ranges::find_if(found.axes, [&](const OpenAxis& other) {
    return (!axis.name.empty() && other.name == axis.name) ||
           (axis.role == AxisRole::kPast && other.role == AxisRole::kPast);
  });
  if (known == found.axes.end()) {
    axis.symbol = wire::Concat({"#", found.axes.size()});
    found.axes.push_back(std::move(axis));
    known = found.axes.end() - 1;
  } else {
    known->role = std::max(known->role, axis.role);
  }
  return analysis::Size::Symbol(known->symbol);
}

}  // namespace

bool Mentions(std::string_view name, std::initializer_list<std::string_view> parts) {
  const std::string lower = absl::AsciiStrToLower(std::string(name));
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return lower.find(part) != lower.npos; });
}

bool IsSampleRate(std::string_view name) {
  return name == "sr" || Mentions(name, {"sample_rate", "sampling_rate"});
}

OpenAxes FindOpenAxes(const RuntimeSession& session, const InputChoice& choice) {
  const GraphProto sized = SizedInputs(session, choice);
  const std::optional<int64_t> batch = ChosenBatch(session, sized, choice.values);
  OpenAxes found;
  for (int index = 0; index < sized.input_size(); ++index) {
    const Port& port = session.inputs()[index];
    const ValueInfoProto& input = sized.input(index);
    const TensorShapeProto& shape = input.type().tensor_type().shape();
    const auto given = choice.values.find(port.name);
    InputAxes entry = {.port = &port, .shape = {}, .is_made_up = given == choice.values.end()};
    if (entry.is_made_up) {
      const bool has_shape = choice.sizes.shapes.contains(port.name);
      if ((port.has_default && !has_shape) || input.type().has_optional_type()) continue;
      if (input.type().tensor_type().elem_type() == 0 || !input.type().tensor_type().has_shape()) {
        const bool is_tensor = input.type().tensor_type().elem_type() != 0;
        wire::Fail(wire::kBadInput, {"input ", utils::Quoted(port.name),
                                     " is not a tensor of known rank, so it cannot be made up; ",
                                     is_tensor ? "choose its shape, or " : "", "give real inputs"});
      }
    } else if (!given->second.is_tensor() || given->second.shape().rank() != shape.dim_size()) {
      continue;
    }
    for (int axis = 0; axis < shape.dim_size(); ++axis) {
      const TensorShapeProto::Dimension& dim = shape.dim(axis);
      OpenAxis open = {.symbol = "",
                       .name = dim.dim_param(),
                       .role = RoleOf(input, axis),
                       .usual_size = std::nullopt};
      const AxisRole role = open.role;
      if (role == AxisRole::kSamples)
        open.usual_size = UsualSamples(session, port.name + open.name);
      if (role == AxisRole::kBatch && open.name.empty()) open.usual_size = batch;
      if (!entry.is_made_up) {
        entry.shape.emplace_back(given->second.shape()[axis]);
      } else if (dim.has_dim_value() && dim.dim_value() >= 0) {
        entry.shape.emplace_back(dim.dim_value());
      } else {
        entry.shape.push_back(SymbolFor(found, std::move(open)));
      }
      if (role == AxisRole::kMask) found.masks.push_back(entry.shape.back());
      if (role == AxisRole::kPast) found.pasts.push_back(entry.shape.back());
      if (role == AxisRole::kTokens) found.tokens.push_back(entry.shape.back());
    }
    found.inputs.push_back(std::move(entry));
  }
  return found;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
