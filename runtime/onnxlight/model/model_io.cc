#include "onnxlight/model/model_io.h"

#include <cstdio>
#include <cstdlib>

#include "onnxlight/model/foreign_file.h"
#include "onnxlight/model/loader.h"
#include "onnxlight/model/origin.h"
#include "onnxlight/model/saver.h"
#include "onnxlight/wire/parse.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace external {
namespace {

using tensors::TensorView;

std::vector<TensorView> MarkedTensors(const Message& message) {
  std::vector<TensorView> marked;
  wire::ForEachTensor(message, [&](Message& tensor) {
    if (const TensorView view(tensor); view.is_marked_external()) marked.push_back(view);
  });
  return marked;
}

bool IsTiny(const TensorView& tensor, int64_t threshold) {
  const tensors::Entries entries = tensor.external_data();
  std::optional<uint64_t> stated = NumberOf(entries, "length");
  if (!stated) stated = NumberOf(entries, "size");
  return stated && std::cmp_less(*stated, threshold) &&
         std::cmp_less(tensor.RawSize().value_or(0), threshold);
}

void LoadTinyTensors(const std::vector<TensorView>& marked, const std::string& path,
                     const ParseOptions& options) {
  if (marked.empty() || options.tiny_external_data_threshold <= 0) return;
  ParseOptions copying = options;
  copying.no_copy = false;
  copying.progress_callback = nullptr;
  Loader loader(path, copying);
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
std::vector<TensorView> AfterParse(Message& message, const std::string& path,
                                   const ParseOptions& options) {
  std::vector<TensorView> marked = MarkedTensors(message);
  LoadTinyTensors(marked, path, options);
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
  const std::string foreign = IdentifyForeign(path);
  wire::Fail({utils::Printable(path), ": ",
              !foreign.empty() ? foreign
              : model.ByteSizeLong() == 0
                  ? "not an ONNX model: the input is empty"
                  : "it has no graph: it is truncated, or not an ONNX model but another message"});
}

template <class Source>
void LoadMarked(const std::vector<TensorView>& marked, const Source& source,
                const std::string& model_name, const ParseOptions& options) {
  Loader loader(model_name, options);
  for (const TensorView& tensor : marked) loader.Add(tensor, source);
  loader.Load();
}

template <class Source>
void LoadAndFinish(const std::vector<TensorView>& marked, const Source& source,
                   const ParseOptions& options) {
  wire::CheckOptions(options);
  if (options.skip_raw_data) return;
  LoadMarked(marked, source, "", options);
  for (const TensorView& tensor : marked) wire::FinishPayloads(tensor.message(), options);
}

}  // namespace

const wire::FileHooks kFileHooks = {
    [](Message& message, const std::string& path, const ParseOptions& options) {
      Origin::Record(AfterParse(message, path, options), path);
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
  static_cast<void>(std::fputs(
      "onnxlight: this program holds two different sets of ONNX classes; link only one\n", stderr));
  std::abort();
}

}  // namespace external

void LoadModel(ModelProto& model, const utils::PathRef& path, const ParseOptions& options) {
  auto& target = reinterpret_cast<Message&>(model);
  const std::unique_ptr<Message> fresh(target.New());
  wire::ParseFileOnly(*fresh, path.str(), options);
  external::CheckIsModel(*fresh, path.str());
  const std::vector<tensors::TensorView> marked = external::AfterParse(*fresh, path.str(), options);
  if (options.skip_raw_data || !options.load_external_data) {
    external::Origin::Record(marked, path.str());
  } else if (!marked.empty()) {
    external::LoadMarked(marked, external::DataFolder::OfModel(path.str()), path.str(), options);
  }
  wire::Internals::Swap(target, *fresh);
  wire::FinishPayloads(target, options);
}

void LoadExternalData(ModelProto& model, const utils::PathRef& dir, const ParseOptions& options) {
  namespace os = wire::os;
  const std::vector<tensors::TensorView> marked =
      external::MarkedTensors(reinterpret_cast<Message&>(model));
  if (marked.empty()) return;
  external::DataFolder folder(dir.str());
  const external::Origin* checked = nullptr;
  for (const tensors::TensorView& tensor : marked) {
    const external::Origin* origin = external::Origin::Of(tensor);
    if (origin == nullptr || origin == checked || origin->folder.PathOf("") != folder.PathOf("")) {
      continue;
    }
    // The model's own folder: it knows where the model's link led, and what was there.
    folder = origin->folder;
    checked = origin;
    if (!origin->model_file.IsSameVersion(os::Stat(origin->model_path))) {
      external::WithContext(origin->model_path, tensor, [&] { origin->CheckDataUnchanged(); });
    }
  }
  external::LoadAndFinish(marked, folder, options);
}

void LoadExternalData(ModelProto& model, const ExternalDataSource& source,
                      const ParseOptions& options) {
  external::LoadAndFinish(external::MarkedTensors(reinterpret_cast<Message&>(model)), source,
                          options);
}

bool SaveModel(const ModelProto& model, const utils::PathRef& path, const SerializeOptions& options,
               std::string_view external_location) {
  return external::Saver(reinterpret_cast<const Message&>(model), path.str(), options,
                         external::Saver::kModel)
      .Save(external_location);
}

void InlineExternalData(ModelProto& model) {
  for (const tensors::TensorView& tensor :
       external::MarkedTensors(reinterpret_cast<Message&>(model))) {
    if (!tensor.is_unloaded()) tensor.RemoveMark();
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE
