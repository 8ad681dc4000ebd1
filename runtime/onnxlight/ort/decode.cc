#include "onnxlight/ort/decode.h"

#include <cstring>
#include <unordered_map>
#include <unordered_set>

#include "layout_generated.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/ort/verify.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

namespace fb = flatbuffers;
namespace layout = onnxlight_ort_layout;

template <class T>
using List = fb::Vector<fb::Offset<T>>;

std::string_view View(const fb::String* text) {
  return text != nullptr ? std::string_view(text->c_str(), text->size()) : "";
}

// onnxruntime writes an empty string for one that is absent.
#define COPY_TEXT(to, from, field) \
  if (!View((from).field()).empty()) (to).set_##field(View((from).field()))

void CopyStrings(const List<fb::String>* from, utils::RepeatedPtrField<std::string>& to) {
  if (from == nullptr) return;
  for (const fb::String* text : *from) *to.Add() = View(text);
}

// Only the length of a list is sure to be aligned.
template <class T>
void CopyNumbers(const fb::Vector<T>* from, utils::RepeatedField<T>& to) {
  if (from == nullptr || from->size() == 0) return;
  to.Resize(static_cast<int>(from->size()), 0);
  std::memcpy(to.mutable_data(), from->Data(), from->size() * sizeof(T));
  for (T& number : to) number = fb::EndianScalar(number);
}

void SortNodes(ops::NodeList& nodes) {
  ops::NodeList sorted;
  sorted.Reserve(nodes.size());
  for (const NodeProto* node : ops::SortedNodes(nodes)) {
    sorted.Add(std::move(*const_cast<NodeProto*>(node)));
  }
  nodes.Swap(&sorted);
}

class Decoder {
 public:
  // `file` is the input, or an aligned copy of it.
  Decoder(const wire::Decoding& decoding, std::string_view file)
      : decoding_(decoding), file_(file) {}

  void ReadFile(ModelProto& model) {
    const layout::File& file = *layout::GetFile(file_.data());
    const std::string_view version = View(file.version());
    if (version.size() != 1 || version[0] < '1' || version[0] > '0' + kFormatVersion) {
      Refuse(&file, {"its format version is ", utils::Quoted(version), ", but only 1 to ",
                     kFormatVersion, " are known"});
    }
    if (file.model() == nullptr || file.model()->graph() == nullptr) {
      Refuse(&file, {"damaged: it has no graph"});
    }
    Read(*file.model(), model);
  }

 private:
  size_t OffsetOf(const void* place) const {
    return static_cast<size_t>(static_cast<const char*>(place) - file_.data());
  }

  [[noreturn]] void Refuse(const void* place, std::initializer_list<wire::Piece> cause) const {
    throw Damage{wire::Concat(cause), OffsetOf(place), {}};
  }

  template <class From, class To>
  void ReadField(const char* field, int64_t index, const From& from, To& to) {
    try {
      Read(from, to);
    } catch (Damage& damage) {
      damage.AddLevel(field, index);
      throw;
    }
  }

  template <class From, class To>
  void ReadList(const char* field, const List<From>* from, utils::RepeatedPtrField<To>& to) {
    if (from == nullptr) return;
    for (const From* item : *from) {
      const int index = to.size();
      ReadField(field, index, *item, *to.Add());
    }
  }

  void Read(const layout::Model& from, ModelProto& to) {
    to.set_ir_version(from.ir_version());
    ReadList("opset_import", from.opset_import(), *to.mutable_opset_import());
    COPY_TEXT(to, from, producer_name);
    COPY_TEXT(to, from, producer_version);
    COPY_TEXT(to, from, domain);
    COPY_TEXT(to, from, doc_string);
    // onnxruntime's way to say that there is none.
    constexpr int64_t kNoVersion = INT64_MAX;
    if (from.model_version() != 0 && from.model_version() != kNoVersion) {
      to.set_model_version(from.model_version());
    }
    ReadList("metadata_props", from.metadata_props(), *to.mutable_metadata_props());
    GraphProto& graph = *to.mutable_graph();
    // The format keeps no names of graphs, and ONNX's checker wants them.
    graph.set_name("main_graph");
    if (!View(from.graph_doc_string()).empty()) graph.set_doc_string(View(from.graph_doc_string()));
    ReadField("graph", -1, *from.graph(), graph);
  }

  static void Read(const layout::OperatorSet& from, OperatorSetIdProto& to) {
    to.set_domain(View(from.domain()));
    to.set_version(from.version());
  }

  static void Read(const layout::Entry& from, StringStringEntryProto& to) {
    to.set_key(View(from.key()));
    to.set_value(View(from.value()));
  }

  void Read(const layout::Graph& from, GraphProto& to) {
    ReadList("initializer", from.initializer(), *to.mutable_initializer());
    ReadList("sparse_initializer", from.sparse_initializer(), *to.mutable_sparse_initializer());
    ReadList("node", from.node(), *to.mutable_node());
    try {
      SortNodes(*to.mutable_node());
    } catch (const utils::BadModelError& cycle) {
      Refuse(&from, {"damaged: ", cycle.what()});
    }
    ReadValues(from, to);
  }

  // The file also lists outer values, initializers, and values that were optimized away.
  void ReadValues(const layout::Graph& from, GraphProto& to) {
    std::unordered_map<std::string_view, fb::uoffset_t> places;
    const List<layout::ValueInfo>* values = from.value_info();
    for (fb::uoffset_t i = 0; values != nullptr && i < values->size(); ++i) {
      places.emplace(View(values->Get(i)->name()), i);
    }
    std::unordered_set<std::string_view> done;
    const auto add = [&](std::string_view name, utils::RepeatedPtrField<ValueInfoProto>& list) {
      const auto place = places.find(name);
      if (place == places.end()) Refuse(&from, {"damaged: ", utils::Quoted(name), " has no type"});
      ValueInfoProto& value = *list.Add();
      ReadField("value_info", place->second, *values->Get(place->second), value);
      if (!done.insert(place->first).second) Repeat(&from, value.ByteSizeLong());
    };
    for (const auto& [names, list] : {std::pair(from.input(), to.mutable_input()),
                                      std::pair(from.output(), to.mutable_output())}) {
      if (names == nullptr) continue;
      for (const fb::String* name : *names) add(View(name), *list);
    }
    for (const NodeProto& node : to.node()) {
      for (const std::string& name : node.output()) {
        if (!name.empty() && places.contains(name) && !done.contains(name)) {
          add(name, *to.mutable_value_info());
        }
      }
    }
  }

  // Counts a value that is an input or output more than once, which Verify saw only once.
  void Repeat(const void* place, size_t size) {
    constexpr uint64_t kCostOfAByte = 40;
    repeated_ += size;
    if (repeated_ > file_.size())
      Refuse(place, {"damaged: its inputs or outputs repeat endlessly"});
    decoding_.spend(kCostOfAByte * size);
  }

  void Read(const layout::ValueInfo& from, ValueInfoProto& to) {
    to.set_name(View(from.name()));
    COPY_TEXT(to, from, doc_string);
    if (from.type() != nullptr) ReadField("type", -1, *from.type(), *to.mutable_type());
  }

  void Read(const layout::Type& from, TypeProto& to) {
    COPY_TEXT(to, from, denotation);
    if (const layout::TensorType* tensor = from.value_as_TensorType()) {
      TypeProto::Tensor& type = *to.mutable_tensor_type();
      type.set_elem_type(tensor->elem_type());
      if (const layout::Shape* shape = tensor->shape()) {
        ReadList("dim", shape->dim(), *type.mutable_shape()->mutable_dim());
      }
    } else if (const layout::SequenceType* sequence = from.value_as_SequenceType();
               sequence != nullptr && sequence->elem_type() != nullptr) {
      Read(*sequence->elem_type(), *to.mutable_sequence_type()->mutable_elem_type());
    } else if (const layout::MapType* map = from.value_as_MapType();
               map != nullptr && map->value_type() != nullptr) {
      to.mutable_map_type()->set_key_type(map->key_type());
      Read(*map->value_type(), *to.mutable_map_type()->mutable_value_type());
    } else {
      Refuse(&from, {"damaged: a type is not a whole tensor, sequence or map"});
    }
  }

  static void Read(const layout::Dimension& from, TensorShapeProto::Dimension& to) {
    COPY_TEXT(to, from, denotation);
    const layout::DimensionValue* value = from.value();
    if (value == nullptr) return;
    if (value->kind() == layout::DimensionKind::Value) to.set_dim_value(value->dim_value());
    if (value->kind() == layout::DimensionKind::Param) to.set_dim_param(View(value->dim_param()));
  }

  void Read(const layout::Tensor& from, TensorProto& to) {
    if (from.external_offset() >= 0) {
      Refuse(&from, {"its data is in another file, as only a training checkpoint's may be"});
    }
    COPY_TEXT(to, from, name);
    COPY_TEXT(to, from, doc_string);
    CopyNumbers(from.dims(), *to.mutable_dims());
    to.set_data_type(from.data_type());
    CopyStrings(from.string_data(), *to.mutable_string_data());
    if (const fb::Vector<uint8_t>* bytes = from.raw_data()) {
      decoding_.store(to, decoding_.input.substr(OffsetOf(bytes->Data()), bytes->size()));
    }
  }

  void Read(const layout::SparseTensor& from, SparseTensorProto& to) {
    if (from.values() == nullptr || from.indices() == nullptr) {
      Refuse(&from, {"damaged: a sparse tensor lacks its values or indices"});
    }
    ReadField("values", -1, *from.values(), *to.mutable_values());
    ReadField("indices", -1, *from.indices(), *to.mutable_indices());
    CopyNumbers(from.dims(), *to.mutable_dims());
  }

  void Read(const layout::Node& from, NodeProto& to) {
    COPY_TEXT(to, from, name);
    COPY_TEXT(to, from, doc_string);
    COPY_TEXT(to, from, domain);
    to.set_op_type(View(from.op_type()));
    if (from.kind() != 0) {
      Refuse(&from,
             {ops::Describe(to), " was compiled by an execution provider, and has no ONNX form"});
    }
    CopyStrings(from.input(), *to.mutable_input());
    CopyStrings(from.output(), *to.mutable_output());
    ReadList("attribute", from.attribute(), *to.mutable_attribute());
  }

  void Read(const layout::Attribute& from, AttributeProto& to) {
    to.set_name(View(from.name()));
    COPY_TEXT(to, from, doc_string);
    const int32_t type = from.type();
    if (type == AttributeProto::FLOAT) {
      to.set_f(from.f());
    } else if (type == AttributeProto::INT) {
      to.set_i(from.i());
    } else if (type == AttributeProto::STRING) {
      to.set_s(View(from.s()));
    } else if (type == AttributeProto::TENSOR && from.t() != nullptr) {
      ReadField("t", -1, *from.t(), *to.mutable_t());
    } else if (type == AttributeProto::GRAPH && from.g() != nullptr) {
      to.mutable_g()->set_name(to.name());
      ReadField("g", -1, *from.g(), *to.mutable_g());
    } else if (type == AttributeProto::FLOATS) {
      CopyNumbers(from.floats(), *to.mutable_floats());
    } else if (type == AttributeProto::INTS) {
      CopyNumbers(from.ints(), *to.mutable_ints());
    } else if (type == AttributeProto::STRINGS) {
      CopyStrings(from.strings(), *to.mutable_strings());
    } else if (type == AttributeProto::TENSORS) {
      ReadList("tensors", from.tensors(), *to.mutable_tensors());
    } else {
      Refuse(&from,
             {"damaged: attribute ", utils::Quoted(to.name()), " has no value of type ", type});
    }
    to.set_type(static_cast<AttributeProto::AttributeType>(type));
  }

  const wire::Decoding& decoding_;
  std::string_view file_;
  uint64_t repeated_ = 0;
};

#undef COPY_TEXT

}  // namespace

void Decode(const wire::Decoding& decoding, ModelProto& fresh) {
  std::string_view file = decoding.input;
  if (file.size() > kLargestFile)
    decoding.fail("damaged: an .ort file ends before 2 GiB", kLargestFile, "");
  utils::ByteSpan aligned;
  if (reinterpret_cast<uintptr_t>(file.data()) % alignof(int64_t) != 0) {
    decoding.spend(file.size());
    aligned = utils::ByteSpan::Allocate(file.size());
    std::memcpy(aligned.mutable_data(), file.data(), file.size());
    file = aligned.view();
  }
  try {
    decoding.spend(Verify(file, decoding.options));
    Decoder(decoding, file).ReadFile(fresh);
  } catch (const Damage& damage) {
    decoding.fail(damage.cause, damage.offset, damage.path);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
