#include "onnxlight/workbench/hosted/model_source.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "onnxlight/core/exchange.h"
#include "onnxlight/model/origin.h"
#include "onnxlight/ops/attributes.h"
#include "onnxlight/passes/passes.h"
#include "onnxlight/system/os.h"
#include "onnxlight/workbench/hosted/error_class.h"
#include "onnxlight/workbench/hosted/owned_values.h"
#include "onnxlight/workbench/model_file.h"

#ifdef ONNXLIGHT_WITH_ORT
#include "onnxlight/ort/ort.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using core::runtime::Shape;
using core::runtime::Tensor;

constexpr std::string_view kDataFolderKey = "session.model_external_initializers_file_folder_path";

// The config entry `key` outranks what the name or the bytes suggest.
SerializeFormat ChooseFormat(const SessionSettings& settings, std::string_view key,
                             bool looks_like_ort) {
  const std::string_view named = ConfigValue(settings.config, key);
  if (named.empty() ? !looks_like_ort : named != "ORT") return SerializeFormat::kOnnx;
#ifdef ONNXLIGHT_WITH_ORT
  ort::RegisterFormat();
  return SerializeFormat::kOrtFlatbuffers;
#else
  Refuse(ErrorClass::kNotImplemented, {"this build has no onnxlight::ort, which .ort models need"});
#endif
}

ParseOptions HostedParseOptions(const SessionSettings& settings, bool looks_like_ort) {
  ParseOptions options;
  options.max_recursion_depth = 100;  // libprotobuf's limit, and so onnxruntime's.
  options.format = ChooseFormat(settings, "session.load_model_format", looks_like_ort);
  return options;
}

[[noreturn]] void RefuseUnreadable(const std::exception& error, const ParseOptions& options) {
  ErrorClass error_class = ErrorClass::kFail;
  if (options.format == SerializeFormat::kOnnx && wire::BlameOf(error) == wire::kBadModel) {
    const bool is_malformed = dynamic_cast<const utils::ParseError*>(&error) != nullptr;
    error_class = is_malformed ? ErrorClass::kInvalidProtobuf : ErrorClass::kInvalidArgument;
  }
  Refuse(error_class, {error.what()});
}

void ReadModelAlone(const std::string& path, const ParseOptions& options) {
  try {
    LoadModel(path, options);
  } catch (const std::runtime_error& error) {
    RefuseUnreadable(error, options);
  }
}

void ReplaceInitializer(TensorProto& initializer, const std::string& name, const Tensor& tensor) {
  const Shape shape(std::vector<int64_t>(initializer.dims().begin(), initializer.dims().end()));
  if (initializer.data_type() != tensor.type() || shape != tensor.shape()) {
    Refuse(ErrorClass::kFail,
           {"initializer ", utils::Quoted(name), " is ", tensors::NameOf(initializer.data_type()),
            shape.ToString(), ", and its replacement is ", tensor.Describe()});
  }
  initializer = ToProto(tensor, name);
}

void PlaceExternalInitializers(GraphProto& graph, NamedTensors unplaced) {
  for (TensorProto& initializer : *graph.mutable_initializer()) {
    const auto found = unplaced.find(initializer.name());
    if (found == unplaced.end() || initializer.data_location() != TensorProto::EXTERNAL) continue;
    ReplaceInitializer(initializer, found->first, CopyOf(found->second));
    unplaced.erase(found);
  }
  if (unplaced.empty()) return;
  Refuse(ErrorClass::kFail, {"the model has no initializer ",
                             utils::Quoted(unplaced.begin()->first), " with external data"});
}

[[noreturn]] void RefuseSparseInitializer(const std::string& name) {
  Refuse(ErrorClass::kNotImplemented,
         {"onnxlight cannot replace the sparse initializer ", utils::Quoted(name)});
}

void ReplaceConstant(NodeProto& node, const NamedTensors& shared) {
  if (node.output_size() != 1 || node.attribute_size() != 1) return;
  const auto found = shared.find(node.output(0));
  if (found == shared.end()) return;
  AttributeProto& attribute = *node.mutable_attribute(0);
  if (attribute.has_sparse_tensor()) RefuseSparseInitializer(found->first);
  std::optional<TensorProto> value = ops::ConstantTensor(attribute);
  if (!value) return;  // The session says what is wrong with the node.
  ReplaceInitializer(*value, found->first, found->second);
  attribute.Clear();
  attribute.set_name("value");
  attribute.set_type(AttributeProto::TENSOR);
  *attribute.mutable_t() = std::move(*value);
}

// As in onnxruntime, this reaches into subgraphs, and a Constant node counts as an initializer.
void PlaceSharedInitializers(GraphProto& graph, const NamedTensors& shared) {
  for (TensorProto& initializer : *graph.mutable_initializer()) {
    const auto found = shared.find(initializer.name());
    if (found != shared.end()) ReplaceInitializer(initializer, found->first, found->second);
  }
  for (const SparseTensorProto& sparse : graph.sparse_initializer()) {
    if (shared.contains(sparse.values().name())) RefuseSparseInitializer(sparse.values().name());
  }
  for (NodeProto& node : *graph.mutable_node()) {
    if (node.op_type() == "Constant" && ir::NormalDomain(node.domain()).empty())
      ReplaceConstant(node, shared);
    for (AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) PlaceSharedInitializers(*attribute.mutable_g(), shared);
    }
  }
}

// Some exporters write -1 for an axis of any size. To onnxruntime's callers it has no size.
void ForgetNegativeSizes(utils::RepeatedPtrField<ValueInfoProto>& ports) {
  for (ValueInfoProto& port : ports) {
    if (!port.type().tensor_type().has_shape()) continue;
    for (auto& dimension :
         *port.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim()) {
      if (dimension.dim_value() < 0) dimension.clear_dim_value();
    }
  }
}

void OverrideDimension(const ValueInfoProto& input, TensorShapeProto::Dimension& dimension,
                       const DimensionOverride& wanted) {
  if (dimension.has_dim_value() && dimension.dim_value() != wanted.size) {
    Refuse(ErrorClass::kInvalidArgument,
           {"input ", utils::Quoted(input.name()), ": the axis ", utils::Quoted(wanted.key),
            " has the size ", dimension.dim_value(), ", and cannot be given ", wanted.size});
  }
  dimension.set_dim_value(wanted.size);
}

void OverrideDimensions(GraphProto& graph, const std::vector<DimensionOverride>& overrides) {
  if (overrides.empty()) return;
  for (ValueInfoProto& input : *graph.mutable_input()) {
    if (!input.type().tensor_type().has_shape()) continue;
    for (auto& dimension :
         *input.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim()) {
      // The last one that was given counts.
      const auto found = std::find_if(overrides.rbegin(), overrides.rend(), [&](const auto& each) {
        if (each.key.empty()) return false;
        if (each.is_denotation) return absl::EqualsIgnoreCase(each.key, dimension.denotation());
        return each.key == dimension.dim_param();
      });
      if (found != overrides.rend()) OverrideDimension(input, dimension, *found);
    }
  }
}

void LoadDataOfHostedModel(ModelProto& model, const std::string& folder,
                           const SessionSettings& settings) {
  if (settings.external_files.empty()) {
    const std::string_view named = ConfigValue(settings.config, kDataFolderKey);
    return LoadExternalData(model, named.empty() ? std::string_view(folder) : named,
                            MappingOptions());
  }
  const auto normal = [](const std::string& location) {
    return std::filesystem::path(std::u8string(location.begin(), location.end()))
        .lexically_normal();
  };
  LoadExternalData(model, [&](const std::string& location) {
    for (const auto& [name, content] : settings.external_files) {
      if (normal(name) == normal(location))
        return utils::ByteSpan::Borrow(content.data(), content.size());
    }
    wire::Fail({utils::Quoted(location), " is not among the files in memory"});
  });
}

bool ReplacesData(const SessionSettings& settings) {
  return !settings.external_initializers.empty() || !settings.external_files.empty() ||
         !ConfigValue(settings.config, kDataFolderKey).empty();
}

void ApplySettings(ModelProto& model, const SessionSettings& settings) {
  if (!model.has_graph()) {
    Refuse(ErrorClass::kInvalidArgument, {"the model has no graph; it is empty or truncated"});
  }
  GraphProto& graph = *model.mutable_graph();
  PlaceExternalInitializers(graph, settings.external_initializers);
  if (!settings.shared_initializers.empty())
    PlaceSharedInitializers(graph, settings.shared_initializers);
  ForgetNegativeSizes(*graph.mutable_input());
  ForgetNegativeSizes(*graph.mutable_output());
  OverrideDimensions(graph, settings.dimensions);
}

}  // namespace

ModelProto HostedModelOfFile(const std::string& path, const SessionSettings& settings) {
  ParseOptions options = HostedParseOptions(settings, ExtensionOf(path) == ".ort");
  if (wire::os::Stat(path).kind == wire::os::FileInfo::kMissing) {
    const bool is_onnx = options.format == SerializeFormat::kOnnx;  // onnxruntime tells them apart.
    Refuse(is_onnx ? ErrorClass::kNoSuchFile : ErrorClass::kInvalidArgument,
           {utils::Printable(path), ": there is no such file"});
  }
  options.no_copy = true;
  options.load_external_data = !ReplacesData(settings);
  ModelProto model;
  try {
    LoadModel(model, path, options);
  } catch (const std::runtime_error& error) {
    // Tells a fault of the model's own file from one of its data.
    options.load_external_data = false;
    ReadModelAlone(path, options);
    Refuse(ErrorClass::kFail, {error.what()});
  }
  if (options.format != SerializeFormat::kOnnx)
    model.mutable_graph()->clear_name();  // The file has none.
  try {
    ApplySettings(model, settings);
    if (!options.load_external_data)
      LoadDataOfHostedModel(model, wire::os::FolderOf(path), settings);
  } catch (const std::runtime_error& error) {
    Refuse(GivenClassOf(error, ErrorClass::kFail), {utils::Printable(path), ": ", error.what()});
  }
  return model;
}

ModelProto HostedModelOfBytes(std::string_view bytes, const SessionSettings& settings) {
  const bool has_ort_mark = bytes.size() >= 8 && bytes.substr(4, 4) == "ORTM";
  ParseOptions options = HostedParseOptions(settings, has_ort_mark);
  options.alignment = 16;  // Or the session would copy the weights again.
  ModelProto model;
  try {
    model.ParseFromString(bytes, options);
  } catch (const std::runtime_error& error) {
    RefuseUnreadable(error, options);
  }
  if (options.format != SerializeFormat::kOnnx) model.mutable_graph()->clear_name();
  return HostedModelOf(std::move(model), settings);
}

ModelProto HostedModelOf(ModelProto model, const SessionSettings& settings) {
  InlineExternalData(model);  // What the caller has loaded is not read again.
  ApplySettings(model, settings);
  try {
    // A model that was parsed from a file has its data there, and the current folder may have
    // another's under the same name.
    if (settings.external_files.empty() && ConfigValue(settings.config, kDataFolderKey).empty()) {
      external::LoadFromOrigins(model, MappingOptions());
      InlineExternalData(model);
    }
    LoadDataOfHostedModel(model, ".", settings);
  } catch (const std::runtime_error& error) {
    Refuse(ErrorClass::kFail, {error.what()});
  }
  return model;
}

void SaveOptimizedModel(ModelProto model, const SessionSettings& settings) {
  InlineExternalData(model);
  if (settings.optimization_level != 0) {
    ir::Model editable = ir::decode_model(std::move(model));
    passes::OptimizeWithoutShapes(editable);
    model = ir::encode_model_proto(editable);
  }
  const std::string& path = settings.optimized_model_path;
  SerializeOptions options;
  options.format = ChooseFormat(settings, "session.save_model_format", ExtensionOf(path) == ".ort");
  std::string_view location;
  if (options.format == SerializeFormat::kOnnx) {
    location =
        ConfigValue(settings.config, "session.optimized_model_external_initializers_file_name");
    const std::string least(ConfigValue(
        settings.config, "session.optimized_model_external_initializers_min_size_in_bytes"));
    if (!absl::SimpleAtoi(least.empty() ? "1024" : least, &options.raw_data_threshold)) {
      Refuse(ErrorClass::kInvalidArgument,
             {"the least size of external initializers is no number: ", utils::Quoted(least)});
    }
  }
  SaveModel(model, path, options, location);
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
