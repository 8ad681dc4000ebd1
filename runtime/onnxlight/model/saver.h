// The work behind SaveModel and SerializeToFile. Internal to onnxlight.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/model/output_folder.h"
#include "onnxlight/wire/serializer.h"
#include "onnxlight/wire/substitutes.h"

namespace ONNX_LIGHT_NAMESPACE::external {

// One save of a message that can hold tensors. It first decides all, on substitutes of the tensors,
// and changes no file; then it writes. The arguments of the constructor must outlive it.
class ONNX_LIGHT_PROTO_API Saver {
 public:
  enum Promise : uint8_t {
    kMessage,  // SerializeToFile: a reference to data that cannot be found is written as it is.
    kModel,    // SaveModel: what is written can be loaded, here and by other readers.
  };

  Saver(const Message& message, const std::string& path, const SerializeOptions& options,
        Promise promise);
  ~Saver();

  // Makes a file that the model names in another way than as external data a part of the save.
  void AddCompanion(std::string_view location, utils::ByteSpan content);

  // As SaveModel.
  bool Save(std::string_view external_location);
  // The same in ONNX's own format, as a part of the caller's transaction for the same path. Returns
  // the locations of the data files, or nothing past the size limit.
  std::optional<std::vector<std::string>> SaveWithin(wire::FileTransaction& transaction);

 private:
  // The tensor as it will be written.
  tensors::TensorView Current(const Message* tensor) const {
    return tensors::TensorView(substitutes_.Resolve(*tensor));
  }
  tensors::TensorView Edit(const Message* tensor) {
    return tensors::TensorView(substitutes_.Edit(*tensor));
  }

  // Returns false past the size limit.
  bool Decide(std::string_view external_location);
  void Write(wire::FileTransaction& transaction);
  bool SaveWithCodec();

  // The steps of Decide, in their order.
  void RefuseSkipped() const;
  void FindUnloaded(bool may_stay);
  OutputFolder::Naming NamingOfFiles() const;
  void ChooseDestinations();
  void MoveOutWhileTooLarge();

  bool KeepsMarks() const { return options_.use_external_data_location && !is_stream_; }
  bool IsLargeRaw(const tensors::TensorView& tensor) const;
  bool IsLargeTyped(const tensors::TensorView& tensor) const;
  bool IsTooLarge() const;
  void MoveOut(const Message* tensor, const std::string& location);
  void MeasureMessage() { serializer_.emplace(message_, &options_, &substitutes_); }
  void WriteCompanions(wire::FileTransaction& transaction) const;

  const Message& message_;
  const std::string& path_;
  const SerializeOptions& options_;
  const Promise promise_;
  const bool is_stream_;
  std::vector<const Message*> tensors_;
  LocationMap<utils::ByteSpan> companions_;

  // What Decide settles.
  OutputFolder output_;
  std::string location_;      // The caller's, as a destination; or empty.
  std::string source_model_;  // Where unloaded tensors came from, if that is known.
  wire::Substitutes substitutes_;
  std::vector<Outgoing> outgoing_;
  std::vector<PlannedFile> files_;
  std::optional<wire::Serializer> serializer_;
  SerializeSizeResult size_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::external
