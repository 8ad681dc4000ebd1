// The calls of a Saver whose model is written together with other files. A static program that
// only calls SaveModel does not link them.
#include "onnxlight/model/saver.h"

namespace ONNX_LIGHT_NAMESPACE::external {

void Saver::AddCompanion(std::string_view location, utils::ByteSpan content) {
  const std::string& destination = output_.Destination(location);
  output_.Reserve(destination);
  companions_[destination] = std::move(content);
}

std::optional<std::vector<std::string>> Saver::SaveWithin(wire::FileTransaction& transaction) {
  if (!Decide({})) return std::nullopt;
  Write(transaction);
  std::vector<std::string> locations;
  locations.reserve(files_.size());
  for (const PlannedFile& file : files_) locations.push_back(file.location);
  return locations;
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
