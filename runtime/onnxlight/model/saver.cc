#include "onnxlight/model/saver.h"

#include <algorithm>

#include "onnxlight/model/origin.h"
#include "onnxlight/model/reference.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/model/unloaded.h"
#include "onnxlight/system/file_error.h"
#include "onnxlight/wire/format_codec.h"

namespace ONNX_LIGHT_NAMESPACE::external {
namespace {

using tensors::TensorView;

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

bool ChangesDataFiles(const SerializeOptions& options) {
  return options.raw_data_callback || options.alignment > 1 || options.max_external_file_size > 0;
}

}  // namespace

Saver::Saver(const Message& message, const std::string& path, const SerializeOptions& options,
             Promise promise)
    : message_(message),
      path_(path),
      options_(options),
      promise_(promise),
      is_stream_(wire::FileTransaction::IsPipeOrDevice(path)),
      output_(path) {
  wire::CheckSerializeOptions(options);
  wire::ForEachTensor(message, [&](Message& tensor) { tensors_.push_back(&tensor); });
}

Saver::~Saver() = default;

bool Saver::Save(std::string_view external_location) {
  const bool has_codec = options_.format != SerializeFormat::kOnnx;
  if (!external_location.empty()) {
    if (has_codec) wire::FailInFile(path_, {"the .ort format has no external data"});
    if (is_stream_)
      wire::FailInFile(path_, {"a pipe or device can have no external data beside it"});
  }
  if (promise_ == kModel && !is_stream_) output_.RefuseToReplaceData(message_._type());
  if (has_codec) return SaveWithCodec();
  if (!Decide(external_location)) return false;
  wire::FileTransaction transaction(path_, options_.fsync, options_.in_place);
  Write(transaction);
  transaction.Commit();
  return true;
}

bool Saver::Decide(std::string_view external_location) {
  if (!external_location.empty()) location_ = output_.Destination(external_location);
  if (companions_.contains(location_)) {
    wire::FailInFile(path_,
                     {"the model needs ", utils::Quoted(location_),
                      " for another purpose than its external data; choose another location"});
  }
  if (options_.skip_raw_data) {
    // No data file is written, and the marks stay as they are.
    for (const Message* tensor : tensors_) {
      if (Current(tensor).is_marked_external()) Edit(tensor).ClearValues();
    }
    substitutes_.RunCallback(message_, options_);
    MeasureMessage();
  } else {
    if (promise_ == kModel) RefuseSkipped();
    const bool keeps_data_files = KeepsMarks() && location_.empty() && !ChangesDataFiles(options_);
    FindUnloaded(/*may_stay=*/keeps_data_files);
    // Asked before the callback, whose new payloads no longer tell where they came from.
    const OutputFolder::Naming naming = NamingOfFiles();
    substitutes_.RunCallback(message_, options_);
    ChooseDestinations();
    MoveOutWhileTooLarge();
    for (const PlannedFile& file : files_) {
      size_.external_data_size += static_cast<int64_t>(file.size);
    }
    if (!files_.empty()) {
      output_.SpareOtherFiles(files_, naming, source_model_, message_._type());
      MeasureMessage();  // A data file may have got another name.
    }
  }
  if (IsTooLarge()) {
    wire::FailInFile(
        path_,
        {"the model file would have ", serializer_->size(),
         " bytes, and other readers refuse over 2 GB; allow_large_model_file writes it even so"});
  }
  size_.proto_size = static_cast<int64_t>(serializer_->size());
  return EnforceMaxSerializedSize(size_, options_, path_.c_str());
}

void Saver::Write(wire::FileTransaction& transaction) {
  wire::Transfer transfer(options_);
  transfer.Expect(static_cast<uint64_t>(size_.size()));
  WriteCompanions(transaction);
  WriteDataFiles(files_, transaction, options_, transfer);
  utils::FileWriteStream stream(transaction, transaction.main());
  serializer_->WriteTo(stream, &transfer);
  stream.Close();
  transfer.Finish();
}

bool Saver::SaveWithCodec() {
  if (!options_.skip_raw_data) FindUnloaded(/*may_stay=*/false);
  substitutes_.RunCallback(message_, options_);
  std::optional<wire::FileTransaction> transaction;
  std::optional<utils::FileWriteStream> stream;
  // The codec calls this only once it has the bytes, so a refusal leaves no file.
  const auto open = [&]() -> utils::BinaryWriteStream& {
    WriteCompanions(transaction.emplace(path_, options_.fsync, options_.in_place));
    return stream.emplace(*transaction, transaction->main());
  };
  if (!wire::WriteWithCodec(message_, substitutes_, options_, path_, open)) return false;
  stream->Close();
  transaction->Commit();
  return true;
}

void Saver::WriteCompanions(wire::FileTransaction& transaction) const {
  for (const auto& [location, content] : companions_) {
    utils::FileWriteStream stream(transaction, transaction.AddDataFile(location));
    stream.Write(content.data(), content.size());
    stream.Close();
  }
}

void Saver::RefuseSkipped() const {
  for (const Message* tensor : tensors_) {
    const TensorView view(*tensor);
    if (wire::SkippedSize(view.raw_data()) != 0 && !view.is_marked_external() &&
        !view.has_typed_values()) {
      wire::FailInFile(path_, {view.Describe(),
                               " was parsed with skip_raw_data, so saving would lose its data"});
    }
  }
}

void Saver::FindUnloaded(bool may_stay) {
  const Origin* last_origin = nullptr;
  for (const Message* tensor : tensors_) {
    if (const Origin* origin = Origin::Of(TensorView(*tensor))) last_origin = origin;
  }
  if (last_origin != nullptr) source_model_ = last_origin->model_path;
  const std::string& name_in_errors = last_origin != nullptr ? source_model_ : path_;
  const UnloadedRules rules{.may_stay = may_stay,
                            .must_exist = promise_ == kModel,
                            .source_folder = options_.external_data_source.str()};
  SettleUnloaded(tensors_, rules, name_in_errors, output_, substitutes_);
}

OutputFolder::Naming Saver::NamingOfFiles() const {
  if (!location_.empty()) return OutputFolder::Naming::kCaller;
  const bool was_loaded = std::ranges::any_of(tensors_, [&](const Message* tensor) {
    const wire::ByteBlock* block = wire::ByteBlock::Of(Current(tensor).raw_data());
    return block != nullptr && block->from_data_file;
  });
  return was_loaded ? OutputFolder::Naming::kLoaded : OutputFolder::Naming::kProgram;
}

// A tensor goes where its mark says, or else to the caller's location if it is large.
void Saver::ChooseDestinations() {
  for (const Message* tensor : tensors_) {
    const TensorView view = Current(tensor);
    if (view.is_unloaded()) continue;
    if (view.is_marked_external() && KeepsMarks()) {
      const std::string& destination = location_.empty() ? output_.DestinationOf(view) : location_;
      // Tensors of different models may name one location, of which only some stay.
      MoveOut(tensor, output_.IsReserved(destination) ? output_.FreeName() : destination);
      continue;
    }
    if (view.is_marked_external()) Edit(tensor).RemoveMark();
    if (!location_.empty() && IsLargeRaw(Current(tensor))) MoveOut(tensor, location_);
  }
  files_ = output_.Plan(outgoing_, options_);
  MeasureMessage();
}

// Raw payloads go first. Typed ones follow only if that is not enough, since moving converts them.
void Saver::MoveOutWhileTooLarge() {
  for (const auto is_chosen : {&Saver::IsLargeRaw, &Saver::IsLargeTyped}) {
    if (is_stream_ || !IsTooLarge()) return;
    const std::string destination = location_.empty() ? output_.FreeName() : location_;
    for (const Message* tensor : tensors_) {
      const TensorView view = Current(tensor);
      if (!view.is_marked_external() && (this->*is_chosen)(view)) MoveOut(tensor, destination);
    }
    files_ = output_.Plan(outgoing_, options_);
    MeasureMessage();
  }
}

bool Saver::IsLargeRaw(const TensorView& tensor) const {
  return tensor.has_raw_data() && options_.Reaches(tensor.raw_data().size()) && FitsShape(tensor);
}

bool Saver::IsLargeTyped(const TensorView& tensor) const {
  return !tensor.has_raw_data() && tensor.has_typed_values() &&
         tensor.data_type() != tensors::kString &&
         options_.Reaches(tensor.message().ByteSizeLong());
}

bool Saver::IsTooLarge() const {
  return promise_ == kModel && !options_.allow_large_model_file &&
         serializer_->size() > kLargestPortableFile;
}

// Takes the values out of the tensor's substitute. Its entries are set when the files are planned.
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

}  // namespace ONNX_LIGHT_NAMESPACE::external
