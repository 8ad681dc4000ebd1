#include "onnxlight/ort/output_types.h"

#include "onnxlight/ort/node_list.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

using tensors::kFloat;
using tensors::kInt64;
using tensors::kString;

const TypeProto& At(const InputTypes& inputs, size_t index) {
  const bool is_given = index < inputs.size() && inputs[index] != nullptr;
  return is_given ? *inputs[index] : TypeProto::default_instance();
}

TypeProto SequenceOf(TypeProto element) {
  TypeProto type;
  *type.mutable_sequence_type()->mutable_elem_type() = std::move(element);
  return type;
}

// An output whose type its schema leaves open.
struct Output {
  const NodeProto& node;
  const InputTypes& inputs;
  int index;

  bool Is(std::initializer_list<std::string_view> op_types) const {
    for (const std::string_view op_type : op_types) {
      if (node.op_type() == op_type) return true;
    }
    return false;
  }
  bool Has(std::string_view attribute) const { return FindAttribute(node, attribute) != nullptr; }
  int32_t Input(size_t number) const { return ElementType(inputs, number); }
  TypeProto FromAttribute(std::string_view name, int32_t otherwise = 0) const {
    const int64_t value = AttributeOf(node, name).i();
    return TensorOf(value != 0 ? value : otherwise);
  }
  TypeProto FromSubgraph(std::string_view name, int skipped = 0) const {
    const GraphProto& graph = AttributeOf(node, name).g();
    const int number = index + skipped;
    return number < graph.output_size() ? graph.output(number).type() : TypeProto();
  }
  int32_t LabelType() const {
    return AttributeOf(node, "classlabels_strings").strings_size() > 0 ? kString : kInt64;
  }
};

TypeProto StandardRule(const Output& out) {
  if (out.Is({"If"})) return out.FromSubgraph("then_branch");
  if (out.Is({"Loop"})) return out.FromSubgraph("body", 1);
  if (out.Is({"Scan"})) return out.FromSubgraph("body");
  if (out.Is({"Cast", "BitCast"})) return out.FromAttribute("to");
  if (out.Is({"EyeLike", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform",
              "RandomUniformLike"})) {
    return out.FromAttribute("dtype", out.Input(0));
  }
  if (out.Is({"BlackmanWindow", "HammingWindow", "HannWindow", "MelWeightMatrix"})) {
    return out.FromAttribute("output_datatype");
  }
  if (out.Is({"ConstantOfShape"})) {
    return TensorOf(out.Has("value") ? AttributeOf(out.node, "value").t().data_type() : kFloat);
  }
  if (out.Is({"QuantizeLinear"})) return out.FromAttribute("output_dtype", tensors::kUint8);
  if (out.Is({"DequantizeLinear"})) return out.FromAttribute("output_dtype", out.Input(1));
  if (out.Is({"LayerNormalization", "SimplifiedLayerNormalization"})) {
    return out.FromAttribute("stash_type");
  }
  if (out.Is({"SequenceEmpty"})) return SequenceOf(out.FromAttribute("dtype", kFloat));
  if (out.Is({"SequenceConstruct", "SplitToSequence"})) return SequenceOf(At(out.inputs, 0));
  if (out.Is({"SequenceAt", "ConcatFromSequence"})) {
    return At(out.inputs, 0).sequence_type().elem_type();
  }
  TypeProto type;
  // Of a plain value, since the format has no optional ones.
  if (out.Is({"OptionalGetElement"})) type = At(out.inputs, 0);
  if (out.Is({"Optional"})) type.mutable_optional_type();
  return type;
}

TypeProto MlRule(const Output& out) {
  if (out.Is({"LinearClassifier", "SVMClassifier", "TreeEnsembleClassifier"})) {
    return TensorOf(out.LabelType());
  }
  if (out.Is({"ZipMap"})) {
    TypeProto map;
    map.mutable_map_type()->set_key_type(out.LabelType());
    *map.mutable_map_type()->mutable_value_type() = TensorOf(kFloat);
    return SequenceOf(std::move(map));
  }
  if (out.Is({"DictVectorizer"})) return At(out.inputs, 0).map_type().value_type();
  if (out.Is({"CastMap"})) {
    const std::string& to = AttributeOf(out.node, "cast_to").s();
    return TensorOf(to == "TO_STRING" ? kString : to == "TO_INT64" ? kInt64 : kFloat);
  }
  if (out.Has("values_tensor")) {
    return TensorOf(AttributeOf(out.node, "values_tensor").t().data_type());
  }
  if (out.Has("values_strings")) return TensorOf(kString);
  if (out.Has("values_int64s")) return TensorOf(kInt64);
  if (out.Has("values_floats")) return TensorOf(kFloat);
  if (out.Is({"CategoryMapper", "LabelEncoder"})) {
    return TensorOf(out.Input(0) == kString ? kInt64 : kString);
  }
  return {};
}

TypeProto MicrosoftRule(const Output& out) {
  if (out.Is({"QuantizeLinear"})) return TensorOf(tensors::kUint8);
  if (out.Is({"QGemm"})) return TensorOf(out.Input(8) != 0 ? out.Input(8) : kFloat);
  if (out.Is({"MurmurHash3"})) {
    return TensorOf(AttributeOf(out.node, "positive").i() == 1 ? tensors::kUint32
                                                               : tensors::kInt32);
  }
  if (out.Is({"MatMulInteger16"})) return TensorOf(tensors::kInt32);
  if (out.Is({"BeamSearch", "WhisperBeamSearch"})) return TensorOf(kFloat);
  if (out.Is({"DecoderMaskedMultiHeadAttention", "GridSample", "GroupQueryAttention",
              "LinearAttention", "MultiHeadAttention"})) {
    return TensorOf(out.Input(0));
  }
  return {};
}

}  // namespace

TypeProto TensorOf(int64_t data_type) {
  TypeProto type;
  const bool is_valid = data_type > 0 && data_type <= INT32_MAX;
  type.mutable_tensor_type()->set_elem_type(is_valid ? static_cast<int32_t>(data_type) : 0);
  return type;
}

TypeProto WithoutShapes(TypeProto type) {
  for (TypeProto* level = &type;;) {
    level->clear_denotation();
    if (level->has_sequence_type()) {
      level = level->mutable_sequence_type()->mutable_elem_type();
    } else if (level->has_map_type()) {
      level = level->mutable_map_type()->mutable_value_type();
    } else {
      if (level->has_tensor_type()) *level = TensorOf(level->tensor_type().elem_type());
      return type;
    }
  }
}

bool IsComplete(const TypeProto& type) {
  if (type.has_tensor_type()) return type.tensor_type().elem_type() != 0;
  if (type.has_sequence_type()) return IsComplete(type.sequence_type().elem_type());
  if (type.has_map_type()) return IsComplete(type.map_type().value_type());
  return type.value_case() != TypeProto::VALUE_NOT_SET;
}

int32_t ElementType(const InputTypes& inputs, size_t index) {
  return At(inputs, index).tensor_type().elem_type();
}

std::string Describe(const TypeProto& type) {
  if (type.has_tensor_type()) return tensors::NameOf(type.tensor_type().elem_type());
  if (type.has_sequence_type()) {
    return wire::Concat({"sequence<", Describe(type.sequence_type().elem_type()), ">"});
  }
  if (type.has_map_type()) {
    return wire::Concat({"map<", tensors::NameOf(type.map_type().key_type()), ", ",
                         Describe(type.map_type().value_type()), ">"});
  }
  return type.has_optional_type()        ? "optional"
         : type.has_sparse_tensor_type() ? "sparse"
                                         : "opaque";
}

TypeProto SubgraphInputType(const NodeProto& node, const Operator& op, const InputTypes& inputs,
                            int index) {
  const auto number = static_cast<size_t>(index);
  if (!node.domain().empty()) return {};
  if (node.op_type() == "Loop" && index < 2) {
    TypeProto scalar = TensorOf(index == 0 ? kInt64 : tensors::kBool);
    // onnxruntime's kernel asks for the rank of these two.
    scalar.mutable_tensor_type()->mutable_shape();
    return scalar;
  }
  if (node.op_type() == "Scan" && op.since_version == 8) {
    return WithoutShapes(At(inputs, number + 1));
  }
  const TypeProto& type = At(inputs, number);
  const bool takes_element = node.op_type() == "SequenceMap" && type.has_sequence_type();
  return WithoutShapes(takes_element ? type.sequence_type().elem_type() : type);
}

TypeProto OutputType(const NodeProto& node, const Operator& op, const InputTypes& inputs,
                     int index) {
  const Parameter& output = *ParameterAt(op.outputs, index);
  if (output.fixed_type != 0) return TensorOf(output.fixed_type);
  const Output out{node, inputs, index};
  // The values of control flow share a constraint, but not a type.
  if (!out.Is({"Loop", "Scan"})) {
    for (int i = 0; i < node.input_size(); ++i) {
      if (inputs[i] != nullptr && ParameterAt(op.inputs, i)->constraint == output.constraint) {
        return WithoutShapes(*inputs[i]);
      }
    }
  }
  return WithoutShapes(node.domain().empty()           ? StandardRule(out)
                       : node.domain() == "ai.onnx.ml" ? MlRule(out)
                                                       : MicrosoftRule(out));
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
