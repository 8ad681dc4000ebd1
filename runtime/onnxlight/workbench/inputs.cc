#include "onnxlight/workbench/inputs.h"

#include <random>
#include <set>

#include "onnxlight/kernels/toolkit/convert.h"
#include "onnxlight/weights/external_weight_manager.h"
#include "onnxlight/wire/os.h"
#include "onnxlight/workbench/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;

// Integers are 0 or 1, since they are mostly indices, masks and token types.
Tensor RandomTensor(RuntimeContext& rt, DataType type, const Shape& shape, std::mt19937& random) {
  if (type == kString) return rt.Zeros(type, shape);
  Tensor values = rt.Allocate(kFloat, shape);
  std::uniform_real_distribution<float> uniform(0, 1);
  const bool is_real = onnx_kernels::IsReal(type);
  for (float& value : values.MutableValues<float>()) {
    value = is_real ? uniform(random) : static_cast<float>(random() % 2);
  }
  return onnx_kernels::Convert(rt, values, type);
}

int64_t ChosenSize(const TensorShapeProto::Dimension& dim,
                   const std::map<std::string, int64_t>& dims) {
  if (dim.has_dim_value() && dim.dim_value() >= 0) return dim.dim_value();
  const auto given = dims.find(dim.dim_param());
  return given != dims.end() ? given->second : 1;
}

}  // namespace

void AddRandomInputs(const RuntimeSession& session, const std::map<std::string, int64_t>& dims,
                     RuntimeContext& rt, NamedValues& inputs) {
  std::mt19937 random;  // The same inputs each time.
  std::set<std::string> names;
  for (const Port& port : session.inputs()) {
    if (port.has_default || inputs.contains(port.name)) continue;
    if (port.type == nullptr || !port.type->tensor_type().has_shape()) {
      wire::Fail(wire::kBadInput, {"input ", utils::Quoted(port.name),
                                   " is not a tensor of known rank; give it with --input"});
    }
    Shape shape;
    for (const TensorShapeProto::Dimension& dim : port.type->tensor_type().shape().dim()) {
      if (!dim.dim_param().empty()) names.insert(dim.dim_param());
      shape.push_back(ChosenSize(dim, dims));
    }
    const auto type = static_cast<DataType>(port.type->tensor_type().elem_type());
    inputs[port.name] = RandomTensor(rt, type, shape, random);
  }
  for (const auto& [name, size] : dims) {
    if (names.contains(name)) continue;
    std::string known;
    for (const std::string& other : names) known += " " + utils::Quoted(other);
    wire::Fail(wire::kBadInput, {"no random input has a dimension ", utils::Quoted(name),
                                 "; there are", known.empty() ? " none" : known});
  }
}

void AddWeights(const RuntimeSession& session, const utils::PathRef& config,
                std::string_view model_label, NamedValues& inputs) {
  if (ExtensionOf(config) == ".safetensors" ||
      wire::os::Stat(config.str()).kind == wire::os::FileInfo::kFolder) {
    wire::Fail(wire::kBadInput, {utils::Printable(config.str()),
                                 ": name the config.json that lists the files of weights"});
  }
  weights::ExternalWeightManager manager;
  manager.load(wire::os::FolderOf(config.str()), config.str());
  manager.validateAgainstEngine(session, model_label);
  weights::TensorMap map;
  manager.registerTensorMapEntries(map);
  inputs.merge(map);
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
