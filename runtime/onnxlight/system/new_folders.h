#pragma once

#include <string>
#include <vector>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Makes a folder and its parents. At its end, removes those of them that are empty.
class ONNX_LIGHT_PROTO_API NewFolders {
 public:
  explicit NewFolders(const std::string& path);
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;
  ~NewFolders();

  // Waits until they are on the disk.
  void Sync() const;

 private:
  std::vector<std::string> made_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
