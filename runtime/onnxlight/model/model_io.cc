#include "onnxlight/model/model_io.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "onnxlight/model/foreign_file.h"
#include "onnxlight/model/loader.h"
#include "onnxlight/model/origin.h"
#include "onnxlight/model/saver.h"
#include "onnxlight/system/file_error.h"
#include "onnxlight/wire/parse.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace external {
namespace {

using tensors::TensorView;

bool IsTiny(const TensorView& tensor, int64_t threshold) {
  const tensors::Entries entries = tensor.external_data();
  std::optional<uint64_t> stated = NumberOf(entries, "length");
  if (!stated) stated = NumberOf(entries, "size");
  return stated && std::cmp_less(*stated, threshold) &&
         std::cmp_less(tensor.RawSize().value_or(0), threshold);
}

void LoadTinyTensors(const std::vector<TensorView>& marked, wire::Snapshot& files,
                     const ParseOptions& options) {
  if (marked.empty() || options.tiny_external_data_threshold <= 0) return;
  const std::string& path = files.main().path();
  ParseOptions copying = options;
  copying.no_copy = false;
  copying.progress_callback = nullptr;
  Loader loader(path, copying, files);
  const DataFolder folder = DataFolder::OfModel(path);
  std::vector<TensorView> tiny;
  for (const TensorView& tensor : marked) {
    WithContext(path, tensor, [&] {
      if (IsTiny(tensor, options.tiny_external_data_threshold)) tiny.push_back(tensor);
    });
  }
  for (const TensorView& tensor : tiny) loader.Add(tensor, folder);
  loader.Load();
  for (const TensorView& tensor : tiny) tensor.RemoveMark();
}

// Returns the tensors that are still to be loaded.
std::vector<TensorView> AfterParse(Message& message, wire::Snapshot& files,
                                   const ParseOptions& options) {
  std::vector<TensorView> marked = MarkedTensors(message);
  LoadTinyTensors(marked, files, options);
  std::erase_if(marked, [](const TensorView& tensor) { return !tensor.is_marked_external(); });
  return marked;
}

void RemoveMarks(const Message& message, const SerializeOptions& options,
                 wire::Substitutes& substitutes) {
  if (options.use_external_data_location) return;
  for (const TensorView& tensor : MarkedTensors(message)) {
    if (!tensor.is_unloaded()) TensorView(substitutes.Edit(tensor.message())).RemoveMark();
  }
}

// Any bytes that happen to parse are a valid message, and so is an empty file.
void CheckIsModel(const Message& model, const std::string& path) {
  constexpr uint32_t kGraph = 7;
  constexpr uint32_t kOpsetImport = 8;
  for (const uint32_t number : {kGraph, kOpsetImport}) {
    const wire::FieldEntry* field = model._type().Find(number);
    if (field != nullptr && wire::CountValues(model, *field) != 0) return;
  }
  std::string cause = IdentifyForeign(path);
  if (cause.empty()) {
    cause = model.ByteSizeLong() == 0
                ? "not an ONNX model: the input is empty"
                : "it has no graph: it is truncated, or not an ONNX model but another message";
  }
  wire::FailInFile(wire::kBadModel, path, {cause});
}

void ReadModel(Message& fresh, wire::Snapshot& files, const ParseOptions& options) {
  const std::string& path = files.main().path();
  wire::ParseFileOnly(fresh, files.main(), options);
  CheckIsModel(fresh, path);
  const std::vector<TensorView> marked = AfterParse(fresh, files, options);
  if (options.skip_raw_data || !options.load_external_data) {
    Origin::Record(marked, files);
  } else if (!marked.empty()) {
    const DataFolder folder = DataFolder::OfModel(path);
    Loader loader(path, options, files);
    for (const TensorView& tensor : marked) loader.Add(tensor, folder);
    loader.Load();
  }
}

[[noreturn]] void EndProgram(const char* cause) {
  static_cast<void>(std::fputs(cause, stderr));
  std::abort();
}

}  // namespace

const wire::FileHooks kFileHooks = {
    [](Message& message, wire::Snapshot& files, const ParseOptions& options) {
      Origin::Record(AfterParse(message, files, options), files);
    },
    IdentifyForeign,
    RemoveMarks,
    [](const Message& message, const std::string& path, const SerializeOptions& options) {
      return Saver(message, path, options, Saver::kMessage).Save({});
    },
};

bool ClaimOnnxClasses(const char* fingerprint) noexcept {
  static const uint64_t kFirst = std::strtoull(fingerprint, nullptr, 16);
  if (kFirst == std::strtoull(fingerprint, nullptr, 16)) return true;
  EndProgram("onnxlight: this program holds two different sets of ONNX classes; link only one\n");
}

bool CheckOnnxClasses(const char* (*linked)(), const char* compiled) noexcept {
  if (std::strcmp(linked(), compiled) == 0) return true;
  EndProgram(
      "onnxlight: code for two different sets of ONNX classes is mixed. A program or library may "
      "hold only one set. Link a shared library that has a set of its own with "
      "-Wl,-Bsymbolic-functions, as onnxlight's CMake targets and pkg-config files do\n");
}

}  // namespace external

void LoadModel(ModelProto& model, const utils::PathRef& path, const ParseOptions& options) {
  auto& target = reinterpret_cast<Message&>(model);
  wire::CheckOptions(options);
  std::unique_ptr<Message> fresh;
  wire::Snapshot::Read(path.str(), [&](wire::Snapshot& files) {
    fresh.reset(target.New());
    external::ReadModel(*fresh, files, options);
  });
  wire::Internals::Swap(target, *fresh);
  wire::FinishPayloads(target, options);
}

bool SaveModel(const ModelProto& model, const utils::PathRef& path, const SerializeOptions& options,
               std::string_view external_location) {
  return external::Saver(reinterpret_cast<const Message&>(model), path.str(), options,
                         external::Saver::kModel)
      .Save(external_location);
}

}  // namespace ONNX_LIGHT_NAMESPACE
