// The two ways in which a FileTransaction gives files their new content.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "onnxlight/system/file_transaction.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// One that is destroyed without a Commit that succeeded undoes its work.
class SaveMethod {
 public:
  using Staged = FileTransaction::Staged;

  virtual ~SaveMethod() = default;

  // Takes a file on, and sets where it is written. The first is the main file.
  virtual void Add(Staged& file) = 0;
  virtual os::File Open(const Staged& file) = 0;
  // Whether Open created the file, which then needs the rights of its precedent.
  virtual bool Creates(const Staged& file) const = 0;
  virtual void Commit() = 0;
};

// Writes temporaries, and renames them.
std::unique_ptr<SaveMethod> SaveByRenaming(bool sync);
// Writes into the files themselves.
std::unique_ptr<SaveMethod> SaveInPlace(bool sync);

// Makes the folders on the way from `base` to the file at `location`, for files like `model`, and
// appends those that are new to `made`.
void MakeFoldersTo(const std::string& base, const std::string& location, const os::FileInfo& model,
                   std::vector<std::string>& made);
// Removes those that are empty, the last first.
void RemoveFolders(const std::vector<std::string>& folders) noexcept;

}  // namespace ONNX_LIGHT_NAMESPACE::wire
