// Children are written in statements of their own, since the order of arguments, and so the bytes
// of the file, would depend on the compiler.
#include "onnxlight/ort/encode.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "onnxlight/ort/file_builder.h"
#include "onnxlight/ort/graph_order.h"
#include "onnxlight/ort/operators.h"
#include "onnxlight/ort/verify.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

using flatbuffers::Offset;

std::vector<int32_t> InputCounts(const NodeProto& node, const Operator& op) {
  std::vector<int32_t> counts;
  int left = node.input_size();
  for (const Parameter& parameter : op.inputs) {
    counts.push_back(parameter.is_variadic ? left : std::min(left, 1));
    left -= counts.back();
  }
  return counts;
}

class Encoder {
 public:
  Encoder(const ModelProto& model, const SerializeOptions& options)
      : model_(model), opsets_(OpsetsOf(model.opset_import())), out_(options) {}

  std::vector<utils::ByteSpan> Run() {
    // What comes first ends the structure, so no cut there goes unseen.
    const auto version = out_.Text(std::to_string(kFormatVersion));
    const auto model = Write(model_);
    const auto signatures = out_.List(
        operators_, [&](const auto& entry) { return WriteSignature(entry.first, *entry.second); });
    const auto resolver = layout::CreateResolver(out_.Room(), signatures);
    return out_.Finish(layout::CreateFile(out_.Room(), version, model, resolver));
  }

 private:
  template <class Items>
  auto WriteAll(const Items& items) {
    return out_.List(items, [this](const auto& item) { return this->Write(item); });
  }

  Offset<layout::Tensor> Write(const TensorProto& tensor) { return out_.Tensor(tensor); }

  Offset<layout::SparseTensor> Write(const SparseTensorProto& tensor) {
    const auto values = Write(tensor.values());
    const auto indices = Write(tensor.indices());
    const auto dims = out_.Vector(tensor.dims());
    return layout::CreateSparseTensor(out_.Room(), values, indices, dims);
  }

  Offset<layout::Dimension> Write(const TensorShapeProto::Dimension& dim) {
    using Kind = layout::DimensionKind;
    const Kind kind = dim.has_dim_value()        ? Kind::Value
                      : !dim.dim_param().empty() ? Kind::Param
                                                 : Kind::Unknown;
    const auto param = out_.Note(dim.dim_param());
    const auto value = layout::CreateDimensionValue(out_.Room(), kind, dim.dim_value(), param);
    const auto denotation = out_.Note(dim.denotation());
    return layout::CreateDimension(out_.Room(), value, denotation);
  }

  Offset<layout::Type> Write(const TypeProto& type) {
    const auto denotation = out_.Note(type.denotation());
    const auto finish = [&](layout::TypeValue kind, auto value) {
      return layout::CreateType(out_.Room(), denotation, kind, value.Union());
    };
    if (type.has_sequence_type()) {
      const auto element = Write(type.sequence_type().elem_type());
      return finish(layout::TypeValue::SequenceType,
                    layout::CreateSequenceType(out_.Room(), element));
    }
    if (type.has_map_type()) {
      const auto value = Write(type.map_type().value_type());
      return finish(layout::TypeValue::MapType,
                    layout::CreateMapType(out_.Room(), type.map_type().key_type(), value));
    }
    const TypeProto::Tensor& tensor = type.tensor_type();
    Offset<layout::Shape> shape;
    if (tensor.has_shape())
      shape = layout::CreateShape(out_.Room(), WriteAll(tensor.shape().dim()));
    return finish(layout::TypeValue::TensorType,
                  layout::CreateTensorType(out_.Room(), tensor.elem_type(), shape));
  }

  Offset<layout::ValueInfo> Write(const ValueInfoProto& value) {
    const auto name = out_.Text(value.name());
    const auto doc_string = out_.Note(value.doc_string());
    const auto type = value.has_type() ? Write(value.type()) : 0;
    return layout::CreateValueInfo(out_.Room(), name, doc_string, type);
  }

  Offset<layout::Attribute> WriteAttribute(const AttributeProto& from, const NodeProto& node) {
    using A = AttributeProto;
    const A::AttributeType type = from.type();
    if (type < A::FLOAT || type > A::TENSORS || !from.ref_attr_name().empty()) {
      wire::Fail({Describe(node), ": the .ort format cannot hold its attribute ",
                  utils::Quoted(from.name()), ", of type ",
                  from.ref_attr_name().empty() ? A::AttributeType_Name(type) : "reference"});
    }
    if (type == A::GRAPH && !from.has_g()) {
      wire::Fail({Describe(node), ": its attribute ", utils::Quoted(from.name()), " has no graph"});
    }
    const auto name = out_.Text(from.name());
    const auto doc_string = out_.Note(from.doc_string());
    const auto s = type == A::STRING ? out_.Text(from.s()) : 0;
    const auto t = type == A::TENSOR ? Write(from.t()) : 0;
    const auto g = type == A::GRAPH ? Write(from.g()) : 0;
    const auto floats = type == A::FLOATS ? out_.Vector(from.floats()) : 0;
    const auto ints = type == A::INTS ? out_.Vector(from.ints()) : 0;
    const auto strings = type == A::STRINGS ? out_.Texts(from.strings()) : 0;
    const auto tensors = type == A::TENSORS ? WriteAll(from.tensors()) : 0;
    // FlatBuffers would leave -0.0 out, as equal to the default.
    flatbuffers::FlatBufferBuilder& builder = out_.Room();
    builder.ForceDefaults(type == A::FLOAT && std::signbit(from.f()));
    const auto written = layout::CreateAttribute(builder, name, doc_string, type, from.f(),
                                                 from.i(), s, t, g, floats, ints, strings, tensors);
    builder.ForceDefaults(false);
    return written;
  }

  Offset<layout::Node> WriteNode(const NodeProto& node, uint32_t index) {
    const Operator& op = *FindOperator(node.domain(), node.op_type(), opsets_.at(node.domain()));
    operators_[wire::Concat({node.domain(), ":", node.op_type(), ":", op.since_version})] = &op;
    const auto name = out_.Text(node.name());
    const auto doc_string = out_.Note(node.doc_string());
    const auto domain = out_.Text(node.domain());
    const auto op_type = out_.Text(node.op_type());
    const auto inputs = out_.Texts(node.input());
    const auto outputs = out_.Texts(node.output());
    const auto attributes = out_.List(
        node.attribute(), [&](const AttributeProto& from) { return WriteAttribute(from, node); });
    const auto counts = out_.Vector(InputCounts(node, op));
    const auto implicit = out_.Texts(ImplicitInputs(node));
    return layout::CreateNode(out_.Room(), name, doc_string, domain, op.since_version, index,
                              op_type, 0, 0, inputs, outputs, attributes, counts, implicit);
  }

  auto WriteEdges(const GraphProto& graph) {
    struct Ends {
      uint32_t node = 0;
      std::vector<layout::Edge> incoming;
      std::vector<layout::Edge> outgoing;
    };
    std::vector<Ends> all;
    std::unordered_map<std::string_view, std::pair<uint32_t, int>> producers;
    for (const NodeProto& node : graph.node()) {
      const auto index = static_cast<uint32_t>(all.size());
      all.emplace_back().node = index;
      std::vector<std::string_view> names = ImplicitInputs(node);
      names.insert(names.begin(), node.input().begin(), node.input().end());
      for (int input = 0; input < std::ssize(names); ++input) {
        const auto found = producers.find(names[input]);
        if (found == producers.end()) continue;
        const auto [producer, output] = found->second;
        all[index].incoming.emplace_back(producer, output, input);
        all[producer].outgoing.emplace_back(index, output, input);
      }
      for (int output = 0; output < node.output_size(); ++output) {
        if (!node.output(output).empty()) producers[node.output(output)] = {index, output};
      }
    }
    const auto write = [&](const std::vector<layout::Edge>& edges) {
      return out_.Room(edges.size() * sizeof(layout::Edge)).CreateVectorOfStructs(edges);
    };
    return out_.List(all, [&](const Ends& ends) {
      const auto incoming = write(ends.incoming);
      const auto outgoing = write(ends.outgoing);
      return layout::CreateNodeEdges(out_.Room(), ends.node, incoming, outgoing);
    });
  }

  Offset<layout::Graph> Write(const GraphProto& graph) {
    const auto initializers = WriteAll(graph.initializer());
    const auto sparse = WriteAll(graph.sparse_initializer());
    // The empty name, of inputs and outputs that are left out, is a value too.
    std::vector<Offset<layout::ValueInfo>> values = {Write(ValueInfoProto())};
    for (const ValueInfoProto& value : graph.value_info()) values.push_back(Write(value));
    const auto value_info = out_.Vector(values);
    uint32_t count = 0;
    const auto nodes =
        out_.List(graph.node(), [&](const NodeProto& node) { return WriteNode(node, count++); });
    const auto edges = WriteEdges(graph);
    const auto name_of = [&](const ValueInfoProto& value) { return out_.Text(value.name()); };
    const auto inputs = out_.List(graph.input(), name_of);
    const auto outputs = out_.List(graph.output(), name_of);
    return layout::CreateGraph(out_.Room(), initializers, value_info, nodes, count, edges, inputs,
                               outputs, sparse);
  }

  Offset<layout::OperatorSet> Write(const OperatorSetIdProto& opset) {
    return layout::CreateOperatorSet(out_.Room(), out_.Text(opset.domain()), opset.version());
  }

  Offset<layout::Entry> Write(const StringStringEntryProto& entry) {
    const auto key = out_.Text(entry.key());
    const auto value = out_.Text(entry.value());
    return layout::CreateEntry(out_.Room(), key, value);
  }

  Offset<layout::Model> Write(const ModelProto& model) {
    const auto opsets = WriteAll(model.opset_import());
    const auto producer_name = out_.Note(model.producer_name());
    const auto producer_version = out_.Note(model.producer_version());
    const auto domain = out_.Note(model.domain());
    const auto doc_string = out_.Note(model.doc_string());
    const auto graph = Write(model.graph());
    const auto graph_doc_string = out_.Note(model.graph().doc_string());
    const auto metadata = WriteAll(model.metadata_props());
    return layout::CreateModel(out_.Room(), model.ir_version(), opsets, producer_name,
                               producer_version, domain, model.model_version(), doc_string, graph,
                               graph_doc_string, metadata);
  }

  Offset<layout::Signature> WriteSignature(const std::string& id, const Operator& op) {
    std::map<std::string_view, std::vector<Offset<layout::Parameter>>> by_name;
    for (const bool is_output : {false, true}) {
      uint32_t index = 0;
      for (const Parameter& parameter : is_output ? op.outputs : op.inputs) {
        by_name[parameter.constraint].push_back(
            layout::CreateParameter(out_.Room(), is_output, index++));
      }
    }
    const auto names = out_.List(by_name, [&](const auto& entry) {
      const auto name = out_.Text(entry.first);
      const auto parameters = out_.Vector(entry.second);
      return layout::CreateNamedParameters(out_.Room(), name, parameters);
    });
    return layout::CreateSignature(out_.Room(), out_.Text(id), names);
  }

  const ModelProto& model_;
  Opsets opsets_;
  FileBuilder out_;
  std::map<std::string, const Operator*> operators_;
};

}  // namespace

std::vector<utils::ByteSpan> Encode(const ModelProto& lowered, const SerializeOptions& options) {
  return Encoder(lowered, options).Run();
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
