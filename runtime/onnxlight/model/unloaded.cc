#include "onnxlight/model/unloaded.h"

#include "onnxlight/model/loader.h"
#include "onnxlight/model/origin.h"

namespace ONNX_LIGHT_NAMESPACE::external {
namespace {

enum class Fate : uint8_t {
  kCopy,
  kStay,
  kDangle,  // The file is missing, and the reference is written as it is.
};

// Decides once for each data file, since its tensors stay or go together.
class Fates {
 public:
  Fates(const UnloadedRules& rules, OutputFolder& output) : rules_(rules), output_(output) {}

  // The file of this loaded tensor is written anew, so nothing can stay in it.
  void NoteLoaded(const tensors::TensorView& tensor) {
    if (rules_.may_stay) rewritten_.insert(output_.DestinationOf(tensor));
  }

  Fate Of(const DataFolder& source, const std::string& location) {
    std::string path = source.PathOf(location);
    if (const auto known = fates_.find(path); known != fates_.end()) return known->second;
    const Fate fate = Decide(source.Resolve(location), location);
    if (fate != Fate::kCopy) output_.Reserve(output_.Destination(location));
    return fates_[std::move(path)] = fate;
  }

 private:
  Fate Decide(const std::string& real_path, const std::string& location) {
    if (!rules_.may_stay || rewritten_.contains(output_.Destination(location))) return Fate::kCopy;
    if (real_path.empty()) return rules_.must_exist ? Fate::kCopy : Fate::kDangle;
    const DataFolder& folder = output_.folder();
    const bool is_there = folder.Holds(location) && wire::os::Stat(real_path).IsSameFile(
                                                        wire::os::Stat(folder.PathOf(location)));
    return is_there ? Fate::kStay : Fate::kCopy;
  }

  const UnloadedRules& rules_;
  OutputFolder& output_;
  LocationSet rewritten_;
  std::map<std::string, Fate> fates_;  // By the path of the data file.
};

}  // namespace

void SettleUnloaded(const std::vector<const Message*>& tensors, const UnloadedRules& rules,
                    const std::string& model_name, OutputFolder& output,
                    wire::Substitutes& substitutes) {
  using tensors::TensorView;
  Fates fates(rules, output);
  std::vector<TensorView> unloaded;
  for (const Message* tensor : tensors) {
    const TensorView view(*tensor);
    if (view.is_unloaded()) {
      unloaded.push_back(view);
    } else if (view.is_marked_external()) {
      fates.NoteLoaded(view);
    }
  }
  if (unloaded.empty()) return;

  std::optional<DataFolder> given;
  if (!rules.source_folder.empty()) given.emplace(rules.source_folder);
  const auto source_of = [&](const Origin* origin) -> const DataFolder& {
    if (given) return *given;
    return origin != nullptr ? origin->folder : output.folder();
  };
  ParseOptions mapping;
  mapping.no_copy = true;
  wire::Snapshot files;
  Loader copied(model_name, mapping, files);
  Loader staying(model_name, mapping, files);

  for (const TensorView& tensor : unloaded) {
    const Origin* origin = given ? nullptr : Origin::Of(tensor);
    const DataFolder& source = source_of(origin);
    Fate fate = Fate::kCopy;
    WithContext(model_name, tensor, [&] {
      const std::string location = NormalLocation(EntryOf(tensor.external_data(), "location"));
      fate = fates.Of(source, location);
      if (origin == nullptr) return;
      origin->CheckDataUnchanged(location, DataFileOf(files, source, location).info);
    });
    if (fate == Fate::kCopy) copied.Add(TensorView(substitutes.Edit(tensor.message())), source);
    if (fate != Fate::kStay) continue;
    if (rules.must_exist) staying.Add(tensor, source);
    // Bytes beside a mark are stale, and other readers refuse them.
    if (tensor.has_raw_data()) TensorView(substitutes.Edit(tensor.message())).ClearValues();
  }
  staying.CheckRanges();
  copied.Load();
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
