#include "onnxlight/model/location.h"

#include <algorithm>

#include "onnxlight/system/file_error.h"
#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::external {
namespace {

namespace os = wire::os;

[[noreturn]] void RefuseLocation(std::string_view location, const char* cause) {
  wire::Fail(wire::kBadModel, {"the location ", utils::Quoted(location), " ", cause});
}

std::string WithSlash(const std::string& folder) {
  return folder.ends_with('/') ? folder : folder + "/";
}

}  // namespace

std::string NormalLocation(std::string_view location) {
  constexpr std::string_view kSeparators = "/\\";
  if (location.find('\0') != std::string_view::npos) RefuseLocation(location, "has a NUL byte");
  const bool has_drive = location.size() > 2 && location[1] == ':' &&
                         kSeparators.find(location[2]) != std::string_view::npos;
  if (has_drive || location.find_first_of(kSeparators) == 0) {
    RefuseLocation(location,
                   "is absolute, but must be relative and not outside the model's folder");
  }
  std::string normal;
  for (size_t start = 0, end = 0; start < location.size(); start = end + 1) {
    end = std::min(location.find_first_of(kSeparators, start), location.size());
    const std::string_view part = location.substr(start, end - start);
    if (part == "..") {
      if (normal.empty()) RefuseLocation(location, "is outside the model's folder");
      normal.resize(normal.rfind('/'));
    } else if (!part.empty() && part != ".") {
      if (const char* cause = os::WhyNotAName(part)) RefuseLocation(location, cause);
      normal.append("/").append(part);
    }
  }
  if (normal.empty()) RefuseLocation(location, "is empty, or names a folder");
  return normal.substr(1);
}

DataFolder::DataFolder(const std::string& folder) {
  const std::string real = os::RealPath(folder.empty() ? "." : folder);
  if (real.empty()) wire::FailInFile(folder, {"no such folder"});
  folder_ = WithSlash(real);
}

DataFolder DataFolder::OfModel(const std::string& model_path) {
  const std::string real = os::RealPath(model_path);
  // /dev/stdin has no folder of its own: that of the file behind it serves, or else the current
  // one.
  if (os::NamesDescriptor(model_path)) {
    return DataFolder(os::Stat(real).kind == os::FileInfo::kRegular ? os::FolderOf(real) : ".");
  }
  DataFolder result(os::FolderOf(model_path));
  if (!real.empty()) result.second_folder_ = WithSlash(os::FolderOf(real));
  return result;
}

bool DataFolder::IsInside(const std::string& real_path) const {
  return real_path.starts_with(folder_) ||
         (!second_folder_.empty() && real_path.starts_with(second_folder_));
}

std::string DataFolder::Resolve(const std::string& location) const {
  std::string real = os::RealPath(PathOf(location));
  // A link to a model that has its data beside it.
  if (real.empty() && !second_folder_.empty()) real = os::RealPath(second_folder_ + location);
  if (!real.empty() && !IsInside(real)) {
    RefuseLocation(location, "leads outside the model's folder through a symbolic link");
  }
  return real;
}

bool DataFolder::Holds(const std::string& location) const {
  return IsInside(os::RealPath(PathOf(location)));
}

std::string DataFolder::ForWriting(const std::string& location) const {
  for (size_t slash = location.rfind('/'); slash != std::string::npos;
       slash = location.rfind('/', slash - 1)) {
    const std::string path = PathOf(location.substr(0, slash));
    if (os::StatLink(path).kind == os::FileInfo::kMissing) continue;
    const std::string real = os::RealPath(path);
    if (real.empty() || !WithSlash(real).starts_with(folder_)) {
      RefuseLocation(location, "leads outside the output's folder through a symbolic link");
    }
    return WithSlash(real).substr(folder_.size()) + location.substr(slash + 1);
  }
  return location;
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
