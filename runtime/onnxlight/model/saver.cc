#include "onnxlight/model/saver.h"

#include <algorithm>

#include "onnxlight/model/loader.h"
#include "onnxlight/model/neighbours.h"
#include "onnxlight/model/origin.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/wire/format_codec.h"
#include "onnxlight/wire/serializer.h"

namespace ONNX_LIGHT_NAMESPACE::external {
namespace {

namespace os = wire::os;
using tensors::TensorView;
using wire::Fail;

// libprotobuf refuses a field that comes within 16 bytes of 2 GiB.
constexpr uint64_t kLargestPortableFile = INT32_MAX - 16;

// A payload that contradicts its shape could not be loaded from a data file.
bool FitsShape(const TensorView& tensor) {
  try {
    const size_t size = tensor.raw_data().size();
    return tensor.data_type() != tensors::kString && tensor.RawSize().value_or(size) == size;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

}  // namespace

Saver::Saver(const Message& message, const std::string& path, const SerializeOptions& options,
             Promise promise)
    : message_(message), path_(path), options_(options), promise_(promise) {
  wire::CheckSerializeOptions(options);
  wire::ForEachTensor(message, [&](Message& tensor) { tensors_.push_back(&tensor); });
}

const DataFolder& Saver::Folder() {
  return folder_ ? *folder_ : folder_.emplace(os::FolderOf(path_));
}

const std::string& Saver::Destination(std::string_view location) {
  if (const auto known = destinations_.find(location); known != destinations_.end()) {
    return known->second;
  }
  std::string spelling = Folder().ForWriting(NormalLocation(location));
  if (spelling == os::NameOf(path_)) {
    Fail({"the location ", utils::Quoted(location), " would overwrite the model itself"});
  }
  return destinations_.emplace(location, std::move(spelling)).first->second;
}

const std::string& Saver::MarkedDestination(const TensorView& tensor) {
  const std::string* destination = nullptr;
  WithContext(path_, tensor,
              [&] { destination = &Destination(EntryOf(tensor.external_data(), "location")); });
  return *destination;
}

void Saver::RefuseSkipped() const {
  for (const Message* tensor : tensors_) {
    const TensorView view(*tensor);
    if (wire::SkippedSize(view.raw_data()) != 0 && !view.is_marked_external() &&
        !view.has_typed_values()) {
      Fail({utils::Printable(path_), ": ", view.Describe(),
            " was parsed with skip_raw_data, so saving would lose its data"});
    }
  }
}

void Saver::FetchUnloaded(bool may_stay) {
  std::set<std::string> rewritten;
  for (const Message* tensor : tensors_) {
    const TensorView view(*tensor);
    if (may_stay && view.is_marked_external() && !view.is_unloaded()) {
      rewritten.insert(MarkedDestination(view));
    }
    if (const Origin* origin = Origin::Of(view)) source_model_ = origin->model_path;
  }
  const std::string& model_name = source_model_.empty() ? path_ : source_model_;
  ParseOptions mapping = wire::DefaultParseOptions();
  mapping.no_copy = true;
  Loader fetched(model_name, mapping);
  Loader left(model_name, mapping);
  std::optional<DataFolder> given;
  if (!options_.external_data_source.empty()) given.emplace(options_.external_data_source.str());
  const Origin* checked = nullptr;
  enum Fate : uint8_t { kFetch, kStay, kDangle };
  std::map<std::string, Fate> fates;  // By the path of the data file.

  for (const Message* tensor : tensors_) {
    const TensorView view(*tensor);
    if (!view.is_unloaded()) continue;
    const Origin* origin = given ? nullptr : Origin::Of(view);
    const DataFolder& source = given ? *given : origin != nullptr ? origin->folder : Folder();
    Fate fate = kFetch;
    WithContext(model_name, view, [&] {
      const std::string location = NormalLocation(EntryOf(view.external_data(), "location"));
      const auto [known, is_new] = fates.try_emplace(source.PathOf(location), kFetch);
      if (origin != nullptr && origin != std::exchange(checked, origin) &&
          source.Resolve(location) == origin->data_path) {
        origin->CheckDataUnchanged();
      }
      if (is_new) {
        const std::string real = source.Resolve(location);
        if (may_stay && !rewritten.contains(Destination(location))) {
          const bool in_place = Folder().Holds(location) &&
                                os::Stat(real).IsSameFile(os::Stat(Folder().PathOf(location)));
          known->second = in_place                               ? kStay
                          : real.empty() && promise_ == kMessage ? kDangle
                                                                 : kFetch;
          if (known->second != kFetch) staying_.insert(Destination(location));
        }
      }
      fate = known->second;
    });
    if (fate == kFetch) fetched.Add(Edit(tensor), source);
    if (fate == kStay && promise_ == kModel) left.Add(view, source);
    if (fate == kStay && view.has_raw_data()) Edit(tensor).ClearValues();
  }
  left.CheckRanges();
  fetched.Load();
}

void Saver::MoveOut(const Message* tensor, const std::string& location) {
  const TensorView view = Edit(tensor);
  utils::ByteSpan bytes = view.raw_data().Share();
  if (!view.has_raw_data() || !FitsShape(view)) {
    WithContext(path_, view,
                [&] { bytes = tensors::RawBytes(wire::AsTensorProto(view.message())); });
  }
  view.ClearValues();
  view.MarkExternal(view.is_marked_external() ? view.external_data() : tensors::Entries());
  outgoing_.push_back({view, std::move(bytes), location});
}

bool Saver::IsLargeRaw(const TensorView& tensor) const {
  return tensor.has_raw_data() && options_.Reaches(tensor.raw_data().size()) && FitsShape(tensor);
}

void Saver::MoveOutLarge(const std::string& location, bool typed_too) {
  for (const Message* tensor : tensors_) {
    const TensorView view = Current(tensor);
    if (view.is_marked_external()) continue;
    const bool typed = typed_too && !view.has_raw_data() && view.has_typed_values() &&
                       view.data_type() != tensors::kString &&
                       options_.Reaches(view.message().ByteSizeLong());
    if (IsLargeRaw(view) || typed) MoveOut(tensor, location);
  }
}

void Saver::ChooseDestinations(const std::string& location, bool keeps_marks) {
  for (const Message* tensor : tensors_) {
    const TensorView view = Current(tensor);
    if (view.is_unloaded()) continue;
    if (view.is_marked_external() && keeps_marks) {
      const std::string& destination = location.empty() ? MarkedDestination(view) : location;
      // Tensors of different models may name one location, of which only some stay.
      MoveOut(tensor, staying_.contains(destination) ? FreeName() : destination);
      continue;
    }
    if (view.is_marked_external()) Edit(tensor).RemoveMark();
    if (!location.empty() && IsLargeRaw(Current(tensor))) MoveOut(tensor, location);
  }
}

std::string Saver::FreeName() const {
  const std::string model_name = os::NameOf(path_);
  std::string name = model_name + ".data";
  for (int number = 1; staying_.contains(name) || taken_.contains(name); ++number) {
    name = wire::Concat({model_name, ".", number, ".data"});
  }
  return name;
}

void Saver::Plan() {
  taken_ = staying_;
  taken_.insert(os::NameOf(path_));
  files_ = LayOut(outgoing_, options_, taken_);
  for (const PlannedFile& file : files_) file.MarkTensors();
}

void Saver::SpareOtherFiles(bool may_rename) {
  std::optional<FolderUse> use;
  std::vector<PlannedFile> to_write;
  for (PlannedFile& file : files_) {
    const std::string target = Folder().PathOf(file.location);
    if (os::Stat(target).kind == os::FileInfo::kRegular) {
      if (!use) use.emplace(path_, source_model_, message_._type());
      const auto user = use->by_others.find(file.location);
      // A name that came with the model is no licence to replace a file that has nothing to do with
      // it.
      const bool is_strangers =
          may_rename && names_are_inherited_ && !use->by_replaced_model.contains(file.location);
      if (user != use->by_others.end() || is_strangers) {
        if (Folder().Holds(file.location) && file.Matches(target)) continue;
        if (!may_rename) {
          Fail({utils::Printable(path_), ": the data file ", utils::Quoted(file.location),
                " belongs to ", utils::Quoted(user->second),
                ", which new content would ruin; choose another location"});
        }
        taken_.erase(file.location);
        for (const auto& used : use->by_others) taken_.insert(used.first);
        file.location = FreeName();
        taken_.insert(file.location);
        file.MarkTensors();
      }
    }
    to_write.push_back(std::move(file));
  }
  files_ = std::move(to_write);
}

bool Saver::SaveWithCodec(std::string_view external_location) {
  if (!external_location.empty()) {
    Fail({utils::Printable(path_), ": the .ort format has no external data"});
  }
  if (!options_.skip_raw_data) FetchUnloaded(false);
  substitutes_.RunCallback(message_, options_);
  std::optional<utils::FileWriteStream> stream;
  const auto open = [&]() -> auto& { return stream.emplace(path_, options_.fsync); };
  const bool fits = wire::WriteWithCodec(message_, substitutes_, options_, path_, open);
  if (stream) stream->Close();
  return fits;
}

bool Saver::Save(std::string_view external_location) {
  if (options_.format != SerializeFormat::kOnnx) return SaveWithCodec(external_location);
  const bool is_stream = wire::FileTransaction::IsPipeOrDevice(path_);
  if (is_stream && !external_location.empty()) {
    Fail({utils::Printable(path_), ": a pipe or device can have no external data beside it"});
  }
  const std::string location = external_location.empty() ? "" : Destination(external_location);
  const bool keeps_marks = options_.use_external_data_location && !is_stream;
  if (!options_.skip_raw_data) {
    if (promise_ == kModel) RefuseSkipped();
    FetchUnloaded(keeps_marks && location.empty() && !options_.raw_data_callback &&
                  options_.alignment <= 1 && options_.max_external_file_size <= 0);
  } else {
    for (const Message* tensor : tensors_) {
      if (Current(tensor).is_marked_external()) Edit(tensor).ClearValues();
    }
  }
  names_are_inherited_ = std::ranges::any_of(tensors_, [&](const Message* tensor) {
    const wire::ByteBlock* block = wire::ByteBlock::Of(Current(tensor).raw_data());
    return block != nullptr && block->from_data_file;
  });
  substitutes_.RunCallback(message_, options_);
  if (!options_.skip_raw_data) ChooseDestinations(location, keeps_marks);
  Plan();

  std::optional<wire::Serializer> serializer(std::in_place, message_, &options_, &substitutes_);
  const auto too_large = [&] {
    return promise_ == kModel && !options_.allow_large_model_file &&
           serializer->size() > kLargestPortableFile;
  };
  for (const bool typed_too : {false, true}) {
    if (!too_large() || is_stream || options_.skip_raw_data) break;
    taken_.clear();
    MoveOutLarge(location.empty() ? FreeName() : location, typed_too);
    Plan();
    serializer.emplace(message_, &options_, &substitutes_);
  }
  uint64_t data_size = 0;
  for (const PlannedFile& file : files_) data_size += file.size;
  if (!files_.empty()) {
    SpareOtherFiles(location.empty());
    serializer.emplace(message_, &options_, &substitutes_);
  }
  if (too_large()) {
    Fail({utils::Printable(path_), ": the model file would have ", serializer->size(),
          " bytes, and other readers refuse over 2 GB; allow_large_model_file writes it even so"});
  }
  const SerializeSizeResult size{static_cast<int64_t>(serializer->size()),
                                 static_cast<int64_t>(data_size)};
  if (!EnforceMaxSerializedSize(size, options_, path_.c_str())) return false;

  wire::FileTransaction transaction(path_, options_.fsync);
  wire::Transfer transfer(options_);
  transfer.Expect(static_cast<uint64_t>(size.size()));
  WriteDataFiles(files_, transaction, options_, transfer);
  utils::FileWriteStream stream(transaction, transaction.main());
  serializer->WriteTo(stream, &transfer);
  stream.Close();
  transfer.Finish();
  transaction.Commit();
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
