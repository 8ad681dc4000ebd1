// Loading and saving, and the text and JSON forms of messages.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "native/bindings.h"
#include "native/long_work.h"
#include "onnxlight/json/json_format.h"
#include "onnxlight/ort/ort.h"
#include "onnxlight/text/text_format.h"
#include "onnxlight/wire/write_streams.h"
#include "onnxlight/workbench/model_file.h"
#include "onnxlight/workbench/model_text.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

// Keyword arguments, which are taken out one by one, so that what is left is misspelt.
class Keywords {
 public:
  explicit Keywords(const nb::dict& given)
      : left_(nb::steal<nb::dict>(Checked(PyDict_Copy(given.ptr())))) {}

  nb::object Take(const char* name) { return left_.attr("pop")(name, nb::none()); }
  template <class T>
  void Read(const char* name, T& option) {
    const nb::object value = Take(name);
    if (value.is_none() || nb::try_cast(value, option)) return;
    Raise(PyExc_TypeError, "the option %s cannot be %R", name, value.ptr());
  }
  void RefuseTheRest() const {
    if (!left_.empty()) Raise(PyExc_TypeError, "unknown options: %R", left_.keys().ptr());
  }

 private:
  nb::dict left_;
};

void ReadTransferOptions(Keywords& keywords, wire::TransferOptions& options) {
  options.num_threads = -1;
  keywords.Read("num_threads", options.num_threads);
  keywords.Read("raw_data_threshold", options.raw_data_threshold);
  keywords.Read("alignment", options.alignment);
  keywords.Read("skip_raw_data", options.skip_raw_data);
  keywords.Read("min_parallel_block_size", options.min_parallel_block_size);
  if (keywords.Take("_ort").is(nb::bool_(true))) {
    ort::RegisterFormat();
    options.format = SerializeFormat::kOrtFlatbuffers;
  }
  // The library copies the options without the lock, so these may hold no counted reference.
  const std::shared_ptr<const void> progress = Hold(keywords.Take("progress_callback").ptr());
  options.progress_callback = [progress, poll = SignalPoll()](uint64_t done,
                                                              uint64_t total) mutable {
    poll();
    if (HeldBy(progress) == Py_None) return;
    using Count = unsigned long long;  // NOLINT(google-runtime-int): what "K" takes
    CallPython([&] {
      const Ref result(PyObject_CallFunction(HeldBy(progress), "KK", Count{done}, Count{total}));
    });
  };
}

FileLoadMode LoadModeNamed(const std::string& name) {
  if (name == "auto") return FileLoadMode::kAuto;
  if (name == "mmap") return FileLoadMode::kMmap;
  if (name == "stream") return FileLoadMode::kFileStream;
  Raise(PyExc_ValueError, R"(file_load_mode must be "auto", "mmap" or "stream")");
}

ParseOptions ParseOptionsOf(const nb::dict& given) {
  Keywords keywords(given);
  ParseOptions options;
  ReadTransferOptions(keywords, options);
  options.max_recursion_depth = 100;  // As protobuf, and so onnx.load.
  keywords.Read("max_recursion_depth", options.max_recursion_depth);
  keywords.Read("no_copy", options.no_copy);
  keywords.Read("load_external_data", options.load_external_data);
  keywords.Read("touch_raw_data_pages", options._touch_raw_data_pages);
  keywords.Read("tiny_external_data_threshold", options.tiny_external_data_threshold);
  keywords.Read("max_tensor_size_bytes", options.max_tensor_size_bytes);
  keywords.Read("max_memory_bytes", options.max_memory_bytes);
  std::string mode = "auto";
  keywords.Read("file_load_mode", mode);
  options.file_load_mode = LoadModeNamed(mode);
  keywords.RefuseTheRest();
  return options;
}

SerializeOptions SerializeOptionsOf(const nb::dict& given) {
  Keywords keywords(given);
  SerializeOptions options;
  ReadTransferOptions(keywords, options);
  keywords.Read("use_external_data_location", options.use_external_data_location);
  keywords.Read("max_serialized_size_bytes", options.max_serialized_size_bytes);
  keywords.Read("max_external_file_size", options.max_external_file_size);
  keywords.Read("inline_alignment", options.inline_alignment);
  keywords.Read("allow_large_model_file", options.allow_large_model_file);
  keywords.Read("fsync", options.fsync);
  keywords.Read("in_place", options.in_place);
  const nb::object source = keywords.Take("external_data_source");
  if (!source.is_none()) options.external_data_source = PathOf(source);
  keywords.RefuseTheRest();
  return options;
}

void RequireFit(bool fits, const SerializeOptions& options) {
  if (fits) return;
  wire::Fail(wire::kBadInput, {"the model is larger than max_serialized_size_bytes, ",
                               options.max_serialized_size_bytes});
}

nb::object Load(nb::handle path, bool is_text, const nb::dict& given) {
  const std::string name = PathOf(path);
  const ParseOptions options = ParseOptionsOf(given);
  ModelProto model;
  WithoutLock([&] {
    model = is_text ? workbench::ReadModelFile(name, options) : LoadModel(name, options);
  });
  return ToPython(std::move(model));
}

// Fills a new message of the class, without the lock.
template <class Parse>
nb::object Parsed(nb::handle type, const Parse& parse) {
  const Class& of = *AsMessage(type().ptr()).of;
  std::unique_ptr<Message> message(of.descriptor->_prototype().New());
  WithoutLock([&] { parse(*message); });
  return nb::steal(NewRoot(of, std::move(message)));
}

nb::object ParseFile(nb::handle type, nb::handle path, const nb::dict& given) {
  const std::string name = PathOf(path);
  const ParseOptions options = ParseOptionsOf(given);
  return Parsed(type, [&](Message& message) { message.ParseFromFile(name, options); });
}

nb::object ParseBytes(nb::handle type, const nb::bytes& bytes, const nb::dict& given) {
  const ParseOptions options = ParseOptionsOf(given);
  utils::StringStream stream(std::string_view(bytes.c_str(), bytes.size()), Hold(bytes.ptr()));
  return Parsed(type, [&](Message& message) { message.ParseFromStream(stream, options); });
}

nb::object ParseText(nb::handle type, const nb::bytes& input, const nb::dict& given) {
  Keywords keywords(given);
  text::ReadOptions options;
  keywords.Read("allow_unknown_field", options.allow_unknown_fields);
  keywords.Read("allow_unknown_extension", options.allow_unknown_extensions);
  keywords.Read("allow_field_number", options.allow_field_numbers);
  keywords.Read("allow_overwrite", options.allow_overwrite);
  keywords.Read("max_recursion_depth", options.max_depth);
  const std::string_view view(input.c_str(), input.size());
  return Parsed(type, [&](Message& message) { text::Merge(view, message, options); });
}

nb::object ParseJson(nb::handle type, const nb::bytes& input, bool ignore_unknown, int depth) {
  const json_format::ParseOptions options = {.allow_legacy_nonconformant_behavior = false,
                                             .ignore_unknown_fields = ignore_unknown,
                                             .max_depth = depth};
  const std::string_view view(input.c_str(), input.size());
  return Parsed(type, [&](Message& message) { json_format::Parse(view, message, options); });
}

nb::object LoadData(nb::handle message, nb::handle folder, const nb::dict& given) {
  const std::string name = PathOf(folder);
  const ParseOptions options = ParseOptionsOf(given);
  auto model = CopyOf<ModelProto>(message);
  WithoutLock([&] { LoadExternalData(model, name, options); });
  return ToPython(std::move(model));
}

// In place only where no object can stand for the entries of a mark, which it frees.
void InlineData(nb::handle message) {
  MessageObject& object = AsMessage(message.ptr(), ClassOf(ModelProto::default_instance()));
  if (object.first_child == nullptr)
    return InlineExternalData(static_cast<ModelProto&>(Writable(object)));
  auto model = CopyOf<ModelProto>(message);
  InlineExternalData(model);
  Replace(object, model);
}

void Save(nb::handle message, nb::handle path, nb::handle location, const nb::dict& given) {
  const std::string name = PathOf(path);
  const std::string data_name = PathOf(location);
  const SerializeOptions options = SerializeOptionsOf(given);
  const auto model = CopyOf<ModelProto>(message);
  WithoutLock([&] { RequireFit(SaveModel(model, name, options, data_name), options); });
}

nb::object Serialize(nb::handle message, const nb::dict& given) {
  const SerializeOptions options = SerializeOptionsOf(given);
  auto model = CopyOf<ModelProto>(message);
  std::string bytes;
  WithoutLock([&] {
    InlineExternalData(model);
    RequireFit(model.SerializeToString(&bytes, options), options);
  });
  return nb::steal(NewBytes(bytes));
}

// One file, all or nothing, of bytes or of a message just as it is.
void WriteFile(nb::handle content, nb::handle path, const nb::dict& given) {
  const std::string name = PathOf(path);
  const SerializeOptions options = SerializeOptionsOf(given);
  std::unique_ptr<Message> message;
  std::string_view bytes;
  if (PyBytes_Check(content.ptr())) {
    bytes = Buffer(content.ptr()).bytes();
  } else {
    message = CopyFor(0, *AsMessage(content.ptr()).message);
  }
  WithoutLock([&] {
    utils::FileWriteStream file(name, options.fsync, options.in_place);
    if (message != nullptr) RequireFit(message->SerializeToStream(file, options), options);
    if (!bytes.empty()) file.Write(bytes.data(), bytes.size());
    file.Close();
  });
}

nb::object WholeText(nb::handle message, bool as_json) {
  auto model = CopyOf<ModelProto>(message);
  std::string content;
  WithoutLock([&] {
    InlineExternalData(model);
    content =
        as_json ? workbench::WholeJson(model, kDeepest) : workbench::WholeText(model, kDeepest);
  });
  return nb::steal(NewBytes(content));
}

nb::object PrintText(nb::handle message, const nb::dict& given) {
  Keywords keywords(given);
  text::PrintOptions options;
  keywords.Read("as_utf8", options.keep_utf8);
  keywords.Read("as_one_line", options.single_line);
  keywords.Read("use_short_repeated_primitives", options.short_repeated);
  keywords.Read("use_index_order", options.schema_order);
  keywords.Read("use_field_number", options.field_numbers);
  keywords.Read("hide_unknown_fields", options.hide_unknown_fields);
  return TextOf(text::ToString(*AsMessage(message.ptr()).message, options));
}

nb::object PrintJson(nb::handle message, const nb::dict& given) {
  Keywords keywords(given);
  json_format::PrintOptions options = {.allow_legacy_nonconformant_behavior = false};
  keywords.Read("always_print_fields_with_no_presence",
                options.always_print_fields_with_no_presence);
  keywords.Read("use_integers_for_enums", options.always_print_enums_as_ints);
  keywords.Read("preserving_proto_field_name", options.preserve_proto_field_names);
  keywords.Read("unquote_int64_if_possible", options.unquote_int64_if_possible);
  return TextOf(json_format::ToString(*AsMessage(message.ptr()).message, options));
}

const char* FormatOf(nb::handle path) {
  const std::string name = PathOf(path);
  if (workbench::IsTextFile(name)) return "textproto";
  if (workbench::IsJsonFile(name)) return "json";
  return workbench::FormatOf(name) == SerializeFormat::kOnnx ? "protobuf" : "ort";
}

}  // namespace

void AddFiles(nb::module_& module) {
  module.def("format_of", FormatOf);
  module.def("load", Load);
  module.def("parse_file", ParseFile);
  module.def("parse_bytes", ParseBytes);
  module.def("parse_text", ParseText);
  module.def("parse_json", ParseJson);
  module.def("load_data", LoadData);
  module.def("inline_data", InlineData);
  module.def("save", Save);
  module.def("serialize", Serialize);
  module.def("write_file", WriteFile);
  module.def("whole_text", WholeText);
  module.def("print_text", PrintText);
  module.def("print_json", PrintJson);
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
