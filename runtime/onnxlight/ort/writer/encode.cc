// Children are written in statements of their own, since the order of arguments, and so the bytes
// of the file, would depend on the compiler.
#include "onnxlight/ort/writer/encode.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "onnxlight/ops/attributes.h"
#include "onnxlight/ort/verify.h"
#include "onnxlight/ort/writer/file_builder.h"
#include "onnxlight/ort/writer/kernels.h"
#include "onnxlight/ort/writer/types.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

using flatbuffers::Offset;
using Values = std::vector<ir::Value*>;

std::vector<int32_t> InputCounts(const ir::Node& node, const ops::Operator& op) {
  std::vector<int32_t> counts;
  auto left = static_cast<int32_t>(node.inputs().size());
  for (const ops::Parameter& parameter : op.inputs) {
    counts.push_back(parameter.is_variadic ? left : std::min(left, 1));
    left -= counts.back();
  }
  return counts;
}

Values ImplicitInputs(const ir::Node& node) {
  Values values = node.captures();
  std::ranges::sort(values, {}, &ir::Value::name);
  return values;
}

// Implicit inputs are numbered after the others.
Values AllInputs(const ir::Node& node) {
  Values values = ImplicitInputs(node);
  values.insert(values.begin(), node.inputs().begin(), node.inputs().end());
  return values;
}

// Those of the graph, and the outer ones that it reads.
Values MentionedValues(const ir::Graph& graph) {
  Values values = ValuesOf(graph);
  if (graph.parent() == nullptr) return values;
  std::unordered_set<const ir::Value*> seen;
  for (const ir::Node* node : graph.nodes()) {
    for (ir::Value* value : AllInputs(*node)) {
      if (value == nullptr || &value->graph() == &graph) continue;
      if (seen.insert(value).second) values.push_back(value);
    }
  }
  return values;
}

class Encoder {
 public:
  Encoder(const ir::Model& model, const SerializeOptions& options) : model_(model), out_(options) {}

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

  // The IR does not keep a tensor's own name up to date.
  Offset<layout::Tensor> WriteAs(const TensorProto& tensor, std::string_view name) {
    if (tensor.name() == name) return Write(tensor);
    TensorProto named = tensor;
    named.set_name(name);
    return Write(named);
  }

  Offset<layout::SparseTensor> WriteSparse(const SparseTensorProto& tensor, std::string_view name) {
    const auto values = WriteAs(tensor.values(), name);
    const auto indices = Write(tensor.indices());
    const auto dims = out_.Vector(tensor.dims());
    return layout::CreateSparseTensor(out_.Room(), values, indices, dims);
  }

  Offset<layout::Dimension> Write(const TensorShapeProto::Dimension& dim) {
    using Kind = layout::DimensionKind;
    // onnxruntime takes a negative size for unknown in an ONNX file, but for a size in this one.
    const bool is_number = dim.has_dim_value() && dim.dim_value() >= 0;
    Kind kind = dim.dim_param().empty() ? Kind::Unknown : Kind::Param;
    if (is_number) kind = Kind::Value;
    const auto param = out_.Note(dim.dim_param());
    const auto value =
        layout::CreateDimensionValue(out_.Room(), kind, is_number ? dim.dim_value() : 0, param);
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

  // The empty name, of inputs and outputs that are left out, is a value too: null.
  Offset<layout::ValueInfo> Write(const ir::Value* value) {
    if (value == nullptr) return layout::CreateValueInfo(out_.Room(), out_.Text(""));
    const auto name = out_.Text(value->name());
    const auto doc_string = out_.Note(value->info()->doc_string());
    const auto type = Write(*value->type());
    return layout::CreateValueInfo(out_.Room(), name, doc_string, type);
  }

  auto WriteNames(const Values& values) {
    return out_.List(values, [this](const ir::Value* value) {
      return out_.Text(value != nullptr ? std::string_view(value->name()) : "");
    });
  }

  Offset<layout::Attribute> WriteAttribute(const ir::Attribute& attribute, const ir::Node& node) {
    using A = AttributeProto;
    const A& from = attribute.proto();
    const bool has_graph = attribute.graphs().size() == 1;
    const A::AttributeType type = has_graph && !from.has_type() ? A::GRAPH : ops::TypeOf(from);
    if (type < A::FLOAT || type > A::TENSORS || attribute.is_reference()) {
      wire::Fail(wire::kUnsupported,
                 {node.Describe(), ": the .ort format cannot hold its attribute ",
                  utils::Quoted(from.name()), ", of type ",
                  attribute.is_reference() ? "reference" : A::AttributeType_Name(type)});
    }
    if (type == A::GRAPH && !has_graph) {
      wire::Fail(wire::kBadModel, {node.Describe(), ": its attribute ", utils::Quoted(from.name()),
                                   " has no graph"});
    }
    const auto name = out_.Text(from.name());
    const auto doc_string = out_.Note(from.doc_string());
    const auto s = type == A::STRING ? out_.Text(from.s()) : 0;
    const auto t = type == A::TENSOR ? Write(from.t()) : 0;
    const auto g = type == A::GRAPH ? Write(*attribute.graphs()[0]) : 0;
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

  Offset<layout::Node> WriteNode(const ir::Node& node, uint32_t index) {
    const ops::Operator& op = OperatorOf(node);
    operators_[wire::Concat({op.domain, ":", op.name, ":", op.since_version})] = &op;
    const auto name = out_.Text(node.name());
    const auto doc_string = out_.Note(node.details().doc_string());
    const auto domain = out_.Text(op.domain);
    const auto op_type = out_.Text(op.name);
    const auto inputs = WriteNames(node.inputs());
    const auto outputs = WriteNames(node.outputs());
    const auto attributes = out_.List(
        node.attributes(), [&](const ir::Attribute& from) { return WriteAttribute(from, node); });
    const auto counts = out_.Vector(InputCounts(node, op));
    const auto implicit = WriteNames(ImplicitInputs(node));
    return layout::CreateNode(out_.Room(), name, doc_string, domain, op.since_version, index,
                              op_type, 0, 0, inputs, outputs, attributes, counts, implicit);
  }

  auto WriteEdges(const std::vector<ir::Node*>& nodes) {
    struct Ends {
      uint32_t node = 0;
      std::vector<layout::Edge> incoming;
      std::vector<layout::Edge> outgoing;
    };
    std::vector<Ends> all;
    std::unordered_map<const ir::Node*, uint32_t> indices;
    for (const ir::Node* node : nodes) {
      const uint32_t index = indices[node] = static_cast<uint32_t>(all.size());
      all.emplace_back().node = index;
      const Values inputs = AllInputs(*node);
      for (int input = 0; input < std::ssize(inputs); ++input) {
        if (inputs[input] == nullptr) continue;
        const auto producer = indices.find(inputs[input]->producer());
        if (producer == indices.end()) continue;
        const auto output = static_cast<int>(inputs[input]->output_index());
        all[index].incoming.emplace_back(producer->second, output, input);
        all[producer->second].outgoing.emplace_back(index, output, input);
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

  Offset<layout::Graph> Write(const ir::Graph& graph) {
    std::vector<Offset<layout::Tensor>> dense_tensors;
    std::vector<Offset<layout::SparseTensor>> sparse_tensors;
    for (const ir::Value* value : graph.initializers()) {
      if (value->initializer() != nullptr) {
        dense_tensors.push_back(WriteAs(*value->initializer(), value->name()));
      } else {
        sparse_tensors.push_back(WriteSparse(*value->sparse_initializer(), value->name()));
      }
    }
    const auto initializers = out_.Vector(dense_tensors);
    const auto sparse = out_.Vector(sparse_tensors);
    Values values = MentionedValues(graph);
    values.insert(values.begin(), nullptr);
    const auto value_info = WriteAll(values);
    const std::vector<ir::Node*> order = graph.TopologicalOrder();
    uint32_t count = 0;
    const auto nodes =
        out_.List(order, [&](const ir::Node* node) { return WriteNode(*node, count++); });
    const auto edges = WriteEdges(order);
    const auto inputs = WriteNames(graph.inputs());
    const auto outputs = WriteNames(graph.outputs());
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

  Offset<layout::Model> Write(const ir::Model& model) {
    const ir::ModelMetadata& about = model.metadata();
    const auto opsets = WriteAll(about.opset_imports);
    const auto producer_name = out_.Note(about.producer_name);
    const auto producer_version = out_.Note(about.producer_version);
    const auto domain = out_.Note(about.domain);
    const auto doc_string = out_.Note(about.doc_string);
    const auto graph = Write(model.graph());
    const auto graph_doc_string = out_.Note(model.graph().details().doc_string());
    const auto metadata = WriteAll(about.metadata_props);
    return layout::CreateModel(out_.Room(), about.ir_version, opsets, producer_name,
                               producer_version, domain, about.model_version, doc_string, graph,
                               graph_doc_string, metadata);
  }

  Offset<layout::Signature> WriteSignature(const std::string& id, const ops::Operator& op) {
    std::map<std::string_view, std::vector<Offset<layout::Parameter>>> by_name;
    for (const bool is_output : {false, true}) {
      uint32_t index = 0;
      for (const ops::Parameter& parameter : is_output ? op.outputs : op.inputs) {
        by_name[op.constraints[parameter.constraint].name].push_back(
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

  const ir::Model& model_;
  FileBuilder out_;
  std::map<std::string, const ops::Operator*> operators_;
};

}  // namespace

std::vector<utils::ByteSpan> Encode(const ir::Model& lowered, const SerializeOptions& options) {
  return Encoder(lowered, options).Run();
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
