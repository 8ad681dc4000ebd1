#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/model/data_layout.h"
#include "onnxlight/model/location.h"
#include "onnxlight/wire/substitutes.h"

namespace ONNX_LIGHT_NAMESPACE::external {

// One save of a message that can hold tensors: decides where each payload goes, then writes.
class Saver {
 public:
  enum Promise : uint8_t {
    kMessage,  // SerializeToFile: a reference to data that cannot be found is written as it is.
    kModel,    // SaveModel: what is written can be loaded, here and by other readers.
  };

  Saver(const Message& message, const std::string& path, const SerializeOptions& options,
        Promise promise);

  bool Save(std::string_view external_location);

 private:
  // The tensor as it will be written.
  tensors::TensorView Current(const Message* tensor) const {
    return tensors::TensorView(substitutes_.Resolve(*tensor));
  }
  tensors::TensorView Edit(const Message* tensor) {
    return tensors::TensorView(substitutes_.Edit(*tensor));
  }
  const DataFolder& Folder();
  // The one spelling of a location in the output folder. Throws if it escapes or is the model's.
  const std::string& Destination(std::string_view location);
  const std::string& MarkedDestination(const tensors::TensorView& tensor);

  void RefuseSkipped() const;
  // Maps the data of tensors that were never loaded, unless it can stay where it is.
  void FetchUnloaded(bool may_stay);
  void MoveOut(const Message* tensor, const std::string& location);
  bool IsLargeRaw(const tensors::TensorView& tensor) const;
  void MoveOutLarge(const std::string& location, bool typed_too);
  void ChooseDestinations(const std::string& location, bool keeps_marks);
  void Plan();
  // Leaves alone the files that are not this model's to replace.
  void SpareOtherFiles(bool may_rename);
  // FILE.data, or FILE.N.data where that is in use.
  std::string FreeName() const;
  bool SaveWithCodec(std::string_view external_location);

  const Message& message_;
  const std::string& path_;
  const SerializeOptions& options_;
  Promise promise_;
  std::vector<const Message*> tensors_;
  wire::Substitutes substitutes_;
  std::optional<DataFolder> folder_;
  std::map<std::string, std::string, std::less<>> destinations_;
  std::string source_model_;
  bool names_are_inherited_ = false;
  std::set<std::string> staying_;  // Locations that the new model uses as they are.
  std::set<std::string> taken_;
  std::vector<Outgoing> outgoing_;
  std::vector<PlannedFile> files_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::external
