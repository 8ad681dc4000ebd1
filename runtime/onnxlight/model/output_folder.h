// Chooses the names of the data files that a save writes. Internal to onnxlight.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/model/data_layout.h"
#include "onnxlight/model/location.h"

namespace ONNX_LIGHT_NAMESPACE::external {

// The folder into which a model is saved: which names its data files may have there.
class OutputFolder {
 public:
  // Where the names of the data files come from, which decides what a save may replace.
  enum class Naming : uint8_t {
    kCaller,   // The argument of SaveModel. A clash with another model is an error.
    kProgram,  // Marks that the program set. A clash with another model gives another name.
    kLoaded,   // Marks that came with a model. So does any file that the old model did not use.
  };

  // It looks at the disk only when it is asked something. `model_path` must outlive it.
  explicit OutputFolder(const std::string& model_path) : model_path_(model_path) {}

  const DataFolder& folder();
  // The one spelling of a location here. Throws if it escapes, or is the model's own.
  const std::string& Destination(std::string_view location);
  // That of the location which the tensor's mark names.
  const std::string& DestinationOf(const tensors::TensorView& tensor);

  // Sets a destination apart for a file that is not laid out by this save.
  void Reserve(const std::string& destination) { reserved_.insert(destination); }
  bool IsReserved(const std::string& destination) const { return reserved_.contains(destination); }
  // FILE.data, or FILE.N.data where that is reserved or `taken`.
  std::string FreeName(const LocationSet& taken = {}) const;

  // Places the payloads in files, and writes those places into their tensors.
  std::vector<PlannedFile> Plan(const std::vector<Outgoing>& payloads,
                                const SerializeOptions& options) const;
  // Of the files that are not this model's to replace, drops those whose content is there already,
  // and renames the others. `source_model` is a further model to spare, or empty.
  void SpareOtherFiles(std::vector<PlannedFile>& files, Naming naming,
                       const std::string& source_model, const wire::MessageTable& model_type);
  // Throws if the model would take the place of a data file that another model here needs.
  void RefuseToReplaceData(const wire::MessageTable& model_type) const;

 private:
  LocationSet NamesNotToUse() const;

  const std::string& model_path_;
  std::optional<DataFolder> folder_;
  std::map<std::string, std::string, std::less<>> destinations_;
  LocationSet reserved_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::external
