// The rules for the paths that a model names. A model must not reach outside its folder. Internal
// to onnxlight.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::external {

// Gives a location with '/' as its separator and with no "." or "..". Throws if it is absolute, or
// climbs out of its folder, or if this system would take it for something else than a file's name.
ONNX_LIGHT_PROTO_API std::string NormalLocation(std::string_view location);

// In these, two spellings of one file count as one.
using LocationSet = std::set<std::string, wire::os::NameOrder>;
template <class Value>
using LocationMap = std::map<std::string, Value, wire::os::NameOrder>;

// The folder in which locations are looked up.
class ONNX_LIGHT_PROTO_API DataFolder {
 public:
  explicit DataFolder(const std::string& folder);
  // The folder of a model file. If that is a link, as in a Hugging Face cache, its data may also
  // lie under the folder of the real file.
  static DataFolder OfModel(const std::string& model_path);

  // These take a NormalLocation.
  std::string PathOf(const std::string& location) const { return folder_ + location; }
  // The real path of a file to read; empty if it is missing. Throws if links lead outside.
  std::string Resolve(const std::string& location) const;
  // Whether the file exists and, with links followed, lies inside.
  bool Holds(const std::string& location) const;
  // The location at which to write, with the links among its folders resolved, so that one file has
  // one spelling. Throws if they lead outside.
  std::string ForWriting(const std::string& location) const;

 private:
  bool IsInside(const std::string& real_path) const;

  // Real paths that end in '/'. The second may be empty.
  std::string folder_;
  std::string second_folder_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::external
